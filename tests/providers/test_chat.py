import socket

import pytest
from pydantic import ValidationError

from tests.support.chat_contract import check_contract, name_the_colour, plain
from tests.support.fake_servers.chat import PRICE, Fault, gemini_server, openai_server
from venire._util.errors import InputError
from venire.inference.chat_client import ChatClient
from venire.judges.flags import ModelFlags
from venire.providers.chat import ChatRequest, Turn, user
from venire.specs.chat import ChatModel
from venire.workspace.store import open_workspace

SERVERS = {"gemini": gemini_server, "openai": openai_server}
only_openai = pytest.mark.parametrize("mind", ["openai"], indirect=True)


@pytest.fixture(params=list(SERVERS))
def mind(request, monkeypatch):
    with SERVERS[request.param](monkeypatch) as mind:
        mind.options |= {"model": f"{request.param}/seer", "price": PRICE, "budget_usd": 10}
        yield mind


@pytest.fixture
def workspace(tmp_path):
    with open_workspace(tmp_path / "workspace") as workspace:
        yield workspace


def ask(mind, workspace, count=1, **options):
    image = plain(workspace, "red")
    requests = [ChatRequest((user(image, f"Question {n}"),), 16) for n in range(count)]
    with ChatClient(ChatModel(**mind.options | options), workspace) as chat:
        return chat.ask(requests), chat


def test_contract(mind, tmp_path):
    mind.think = name_the_colour
    spent = check_contract(ChatModel(**mind.options), tmp_path)
    assert spent == pytest.approx(mind.billed_usd)
    assert len(mind.heard) == 2


def test_turns_and_images_arrive_as_they_are(mind, workspace):
    red, blue = plain(workspace, "red"), plain(workspace, "blue", "JPEG")
    turns = user(red, "多好？"), Turn("assistant", ("5",)), user("And this?", blue)
    with ChatClient(ChatModel(**mind.options, thinking_tokens=100), workspace) as chat:
        chat.ask([ChatRequest(turns, 7)])
    (heard,) = mind.heard
    assert heard.turns == [
        ("user", [workspace.get(red.hash), "多好？"]),
        ("assistant", ["5"]),
        ("user", ["And this?", workspace.get(blue.hash)]),
    ]
    assert heard.limit == 107


@pytest.mark.parametrize(
    ("said", "outcome"),
    [
        (Fault("refused"), "refused"),
        (Fault("blocked"), "refused"),
        (Fault("long"), "truncated"),
        (" ", "empty"),
    ],
)
def test_a_reply_without_an_answer_is_an_outcome_and_is_kept(mind, workspace, said, outcome):
    mind.script(said)
    for _ in range(2):
        answers, _ = ask(mind, workspace)
        assert (answers.replies[0].outcome, answers.stopped) == (outcome, None)
    assert len(mind.heard) == 1


@pytest.mark.parametrize(
    ("fault", "charged"), [("429", 1), ("503", 1), ("504", 2), ("cut", 2), ("html", 2), ("hang", 2)]
)
def test_only_the_runner_retries_and_a_lost_call_counts_as_spent(mind, workspace, fault, charged):
    mind.script(Fault(fault))
    answers, chat = ask(mind, workspace, timeout_seconds=1 if fault == "hang" else 60)
    assert answers.replies[0].text == "3"
    assert (len(mind.heard), chat.calls) == (2, charged)
    assert chat.spent_usd >= mind.billed_usd - 1e-12


@pytest.mark.parametrize("fault", ["400", "404", "unpaid"])
def test_a_rejection_stops_the_run_at_no_cost(mind, workspace, fault):
    mind.script(Fault(fault))
    answers, chat = ask(mind, workspace, 3, concurrency=1)
    assert answers.replies == [None] * 3
    assert (len(mind.heard), chat.spent_usd) == (1, 0)
    assert "generator" not in str(answers.stopped)
    assert all(ask(mind, workspace, 3)[0].replies)


def test_the_budget_is_hard_and_cumulative(mind, workspace):
    mind.think = lambda heard: Fault("long")
    answers, _ = ask(mind, workspace, 20, budget_usd=0.2)
    assert "budget" in answers.stopped.what
    assert 0.15 < mind.billed_usd <= 0.2
    paid = len(mind.heard)
    ask(mind, workspace, 20, budget_usd=0.2, model=mind.options["model"] + "-2")
    assert len(mind.heard) == paid
    assert all(ask(mind, workspace, 20)[0].replies)
    assert len(mind.heard) == 20


def test_a_call_that_costs_more_than_its_bound_stops_the_run(mind, workspace):
    mind.image_tokens = 40_000
    answers, chat = ask(mind, workspace, 5, concurrency=1)
    assert "image_tokens" in answers.stopped.fix
    assert [reply is not None for reply in answers.replies] == [True] + [False] * 4
    assert chat.spent_usd == pytest.approx(mind.billed_usd)
    assert ask(mind, workspace, 5, image_tokens=40_000)[0].stopped is None
    assert len(mind.heard) == 5


def test_nothing_is_sent_without_a_price_and_a_budget(mind, workspace):
    with pytest.raises(InputError, match="does not know the price"):
        ask(mind, workspace, price=None)
    with pytest.raises(InputError, match="no budget"):
        ask(mind, workspace, budget_usd=None)
    assert not mind.heard
    assert ask(mind, workspace, price="free", budget_usd=None)[1].spent_usd == 0
    assert ask(mind, workspace, price=None, budget_usd=None)[0].replies[0].text == "3"


def test_reasoning_is_sent_and_asks_anew(mind, workspace):
    ask(mind, workspace)
    ask(mind, workspace, reasoning="low")
    assert ["low" in str(heard.body).lower().split("'") for heard in mind.heard] == [False, True]


@only_openai
def test_another_server_gets_nothing_that_is_meant_for_openai(mind, workspace, monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "secret")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Token: secret\nAuthorization: Bearer secret")
    ask(mind, workspace)
    monkeypatch.setenv("VENIRE_SERVER_KEY", "own-key")
    ask(mind, workspace, 2)
    assert "secret" not in str([heard.headers for heard in mind.heard])
    assert [heard.headers.get("authorization") for heard in mind.heard] == [None, "Bearer own-key"]


@only_openai
def test_openai_itself_gets_its_key_and_no_message_shows_it(mind, workspace, monkeypatch):
    url = mind.options.pop("base_url")
    monkeypatch.setattr("venire.providers.openai.client.OPENAI_URL", url)
    with pytest.raises(InputError, match="no key for OpenAI"):
        ask(mind, workspace)
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret")
    mind.script(Fault("401"))
    stopped = ask(mind, workspace)[0].stopped
    assert mind.heard[0].headers["authorization"] == "Bearer sk-secret"
    assert "max_completion_tokens" in mind.heard[0].body
    assert "OPENAI_API_KEY" in stopped.fix
    assert "sk-secret" not in str(stopped)
    monkeypatch.setenv("OPENAI_BASE_URL", url + "/other")
    with pytest.raises(InputError, match="unclear which server"):
        ask(mind, workspace)


@only_openai
def test_a_wrong_address_is_explained(mind, workspace):
    stopped = ask(mind, workspace, base_url=mind.options["base_url"].removesuffix("/v1"))[0].stopped
    assert "/v1" in stopped.fix
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        answers, chat = ask(mind, workspace, base_url=f"http://127.0.0.1:{unused.getsockname()[1]}")
    assert "cannot be reached" in answers.stopped.what
    assert chat.spent_usd == 0


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"model": "seer"}, "does not name a provider"),
        ({"model": "opnai/seer"}, "Unknown provider"),
        ({"model": "openai/seer", "price": 3}, "not a price"),
        ({"model": "openai/seer", "price": "nan,1"}, "finite"),
        ({"model": "openai/seer", "base_url": "localhost:8000"}, "not a server's address"),
        ({"model": "openai/seer", "base_url": "http://me:pw@localhost"}, "no password"),
        ({"model": "gemini/seer", "base_url": "http://localhost"}, "no effect"),
        ({"model": "transformers/a/b", "price": "free"}, "no effect"),
    ],
)
def test_a_wrong_model_is_refused(keys, message):
    with pytest.raises(ValidationError, match=message):
        ChatModel(**keys)


@pytest.mark.parametrize(
    ("served", "name"),
    [("/home/me/seer/", "seer"), ("../seer", "seer"), ("C:\\me\\seer", "seer"), ("org/seer",) * 2],
)
def test_a_served_folder_is_not_named_by_its_path(workspace, served, name):
    model = ChatModel(model=f"openai/{served}")
    assert ChatClient(model, workspace).name == model.released({})["model"] == f"openai/{name}"


def test_a_folder_is_known_by_its_content_and_never_by_its_path(tmp_path, workspace):
    def chat(folder, weights):
        (tmp_path / folder).mkdir(exist_ok=True)
        (tmp_path / folder / "model.safetensors").write_text(weights)
        return ChatClient(ChatModel(model=f"transformers/{tmp_path / folder}"), workspace)

    first = chat("a", "one")
    assert first.name == "transformers/a"
    assert first.identity == chat("b", "one").identity != chat("a", "two").identity
    with pytest.raises(InputError, match="neither a folder nor a Hub id"):
        ChatClient(ChatModel(model="transformers/../missing"), workspace)


def test_every_key_of_a_chat_model_is_a_flag_of_judge():
    assert {"model", *ModelFlags.__annotations__} == set(ChatModel.model_fields)
