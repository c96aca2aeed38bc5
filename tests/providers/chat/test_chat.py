import socket

import pytest

from tests.support.chat_calls import ask_all
from tests.support.chat_contract import check_contract, name_the_colour, solid_image
from tests.support.fake_servers.chat import (
    PRICE,
    Fault,
    anthropic_chat_server,
    gemini_chat_server,
    openai_chat_server,
)
from venire._util.errors import InputError
from venire.inference.chat_client import ChatClient
from venire.providers.chat import ChatRequest, Turn, user
from venire.specs.chat import ChatModel

pytestmark = pytest.mark.slow

SERVERS = {
    "gemini": gemini_chat_server,
    "openai": openai_chat_server,
    "anthropic": anthropic_chat_server,
}
only_openai = pytest.mark.parametrize("fake_chat", ["openai"], indirect=True)


@pytest.fixture(params=list(SERVERS))
def fake_chat(request, monkeypatch):
    with SERVERS[request.param](monkeypatch) as fake_chat:
        fake_chat.options |= {"model": f"{request.param}/seer", "price": PRICE, "budget_usd": 10}
        yield fake_chat


def ask(fake_chat, workspace, count=1, **options):
    image = solid_image(workspace, "red")
    requests = [ChatRequest((user(image, f"Question {n}"),), 16) for n in range(count)]
    with ChatClient(ChatModel(**fake_chat.options | options), workspace) as chat:
        return ask_all(chat, requests), chat


def test_contract(fake_chat, tmp_path):
    fake_chat.respond = name_the_colour
    spent = check_contract(ChatModel(**fake_chat.options), tmp_path)
    assert spent == pytest.approx(fake_chat.billed_usd)
    assert len(fake_chat.requests) == 2


def test_turns_and_images_arrive_as_they_are(fake_chat, workspace):
    red, blue = solid_image(workspace, "red"), solid_image(workspace, "blue", "JPEG")
    turns = user(red, "多好？"), Turn("assistant", ("5",)), user("And this?", blue)
    with ChatClient(ChatModel(**fake_chat.options, thinking_tokens=100), workspace) as chat:
        ask_all(chat, [ChatRequest(turns, 7)])
    (request,) = fake_chat.requests
    assert request.turns == [
        ("user", [workspace.get(red.hash), "多好？"]),
        ("assistant", ["5"]),
        ("user", ["And this?", workspace.get(blue.hash)]),
    ]
    assert request.limit == 107


@pytest.mark.parametrize(
    ("said", "outcome"),
    [
        (Fault("refused"), "refused"),
        (Fault("blocked"), "refused"),
        (Fault("long"), "truncated"),
        (" ", "empty"),
    ],
)
def test_a_reply_without_an_answer_is_an_outcome_and_is_kept(fake_chat, workspace, said, outcome):
    fake_chat.script(said)
    for _ in range(2):
        answers, _ = ask(fake_chat, workspace)
        assert (answers.replies[0].outcome, answers.stopped) == (outcome, None)
    assert len(fake_chat.requests) == 1


@pytest.mark.parametrize(
    ("fault", "charged"), [("429", 1), ("503", 1), ("504", 2), ("cut", 2), ("html", 2), ("hang", 2)]
)
def test_only_the_runner_retries_and_a_lost_call_counts_as_spent(
    fake_chat, workspace, fault, charged
):
    fake_chat.script(Fault(fault))
    answers, chat = ask(fake_chat, workspace, timeout_seconds=1 if fault == "hang" else 60)
    assert answers.replies[0].text == "3"
    assert (len(fake_chat.requests), chat.calls) == (2, charged)
    assert chat.spent_usd >= fake_chat.billed_usd - 1e-12


@pytest.mark.parametrize("fault", ["404", "unpaid"])
def test_a_rejection_stops_the_run_at_no_cost(fake_chat, workspace, fault):
    fake_chat.script(Fault(fault))
    answers, chat = ask(fake_chat, workspace, 3, concurrency=1)
    assert answers.replies == [None] * 3
    assert (len(fake_chat.requests), chat.spent_usd) == (1, 0)
    assert "generator" not in str(answers.stopped)
    assert all(ask(fake_chat, workspace, 3)[0].replies)


def test_the_budget_is_hard_and_cumulative(fake_chat, workspace):
    fake_chat.respond = lambda request: Fault("long")
    answers, _ = ask(fake_chat, workspace, 20, budget_usd=0.2)
    assert "budget" in answers.stopped.what
    assert 0.15 < fake_chat.billed_usd <= 0.2
    paid = len(fake_chat.requests)
    ask(fake_chat, workspace, 20, budget_usd=0.2, model=fake_chat.options["model"] + "-2")
    assert len(fake_chat.requests) == paid
    assert all(ask(fake_chat, workspace, 20)[0].replies)
    assert len(fake_chat.requests) == 20


def test_a_call_that_costs_more_than_its_bound_stops_the_run(fake_chat, workspace):
    fake_chat.image_tokens = 40_000
    answers, chat = ask(fake_chat, workspace, 5, concurrency=1)
    assert "image_tokens" in answers.stopped.fix
    assert [reply is not None for reply in answers.replies] == [True] + [False] * 4
    assert chat.spent_usd == pytest.approx(fake_chat.billed_usd)
    assert ask(fake_chat, workspace, 5, image_tokens=40_000)[0].stopped is None
    assert len(fake_chat.requests) == 5


def test_nothing_is_sent_without_a_price_and_a_budget(fake_chat, workspace):
    with pytest.raises(InputError, match="does not know the price"):
        ask(fake_chat, workspace, price=None)
    with pytest.raises(InputError, match="no budget"):
        ask(fake_chat, workspace, budget_usd=None)
    assert not fake_chat.requests
    assert ask(fake_chat, workspace, price="free", budget_usd=None)[1].spent_usd == 0
    assert ask(fake_chat, workspace, price=None, budget_usd=None)[0].replies[0].text == "3"


def test_a_fault_that_strikes_every_call_stops_early_and_is_not_kept(fake_chat, workspace):
    fake_chat.respond = lambda request: Fault("400")
    answers, chat = ask(fake_chat, workspace, 100)
    assert "rejects every call" in answers.stopped.what
    assert "HTTP 400" in answers.stopped.what
    assert (answers.replies, chat.spent_usd) == ([None] * 100, 0)
    assert len(fake_chat.requests) <= 8 + 2 + 5
    fake_chat.respond = lambda request: "3"
    assert {reply.text for reply in ask(fake_chat, workspace, 100)[0].replies} == {"3"}


def test_one_rejected_input_is_its_own_outcome(fake_chat, workspace):
    fake_chat.respond = lambda request: Fault("400") if request.text.endswith(" 0") else "3"
    for _ in range(2):
        answers, _ = ask(fake_chat, workspace, 4)
        assert [reply.outcome for reply in answers.replies] == ["rejected", "ok", "ok", "ok"]
    assert len(fake_chat.requests) == 4


def test_a_system_turn_extra_body_and_no_temperature_arrive(fake_chat, workspace):
    request = ChatRequest((Turn("system", ("Be fair.",)), user("Well?")))
    for own in ({}, {"extra_body": '{"my_key": {"on": false}}', "temperature": "none"}):
        with ChatClient(ChatModel(**fake_chat.options | own), workspace) as chat:
            ask_all(chat, [request])
    plain, other = fake_chat.requests
    assert plain.turns == other.turns == [("system", ["Be fair."]), ("user", ["Well?"])]
    assert other.body["my_key"] == {"on": False}
    assert ["temperature" in str(one.body) for one in (plain, other)] == [True, False]


def test_reasoning_is_sent_and_asks_anew(fake_chat, workspace):
    ask(fake_chat, workspace)
    ask(fake_chat, workspace, reasoning="low")
    assert ["low" in str(request.body).lower().split("'") for request in fake_chat.requests] == [
        False,
        True,
    ]


@only_openai
def test_another_server_gets_nothing_that_is_meant_for_openai(fake_chat, workspace, monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "secret")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Token: secret\nAuthorization: Bearer secret")
    ask(fake_chat, workspace)
    monkeypatch.setenv("VENIRE_SERVER_KEY", "own-key")
    ask(fake_chat, workspace, 2)
    assert "secret" not in str([request.headers for request in fake_chat.requests])
    assert [request.headers.get("authorization") for request in fake_chat.requests] == [
        None,
        "Bearer own-key",
    ]


@only_openai
def test_openai_itself_gets_its_key_and_no_message_shows_it(fake_chat, workspace, monkeypatch):
    url = fake_chat.options.pop("base_url")
    monkeypatch.setattr("venire.providers.openai.client.OPENAI_URL", url)
    with pytest.raises(InputError, match="no key for OpenAI"):
        ask(fake_chat, workspace)
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret")
    fake_chat.script(Fault("401"))
    stopped = ask(fake_chat, workspace)[0].stopped
    assert fake_chat.requests[0].headers["authorization"] == "Bearer sk-secret"
    assert "max_completion_tokens" in fake_chat.requests[0].body
    assert "OPENAI_API_KEY" in stopped.fix
    assert "sk-secret" not in str(stopped)
    monkeypatch.setenv("OPENAI_BASE_URL", url + "/other")
    with pytest.raises(InputError, match="unclear which server"):
        ask(fake_chat, workspace)


@only_openai
def test_a_wrong_address_is_explained(fake_chat, workspace):
    stopped = ask(fake_chat, workspace, base_url=fake_chat.options["base_url"].removesuffix("/v1"))[
        0
    ].stopped
    assert "/v1" in stopped.fix
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        answers, chat = ask(
            fake_chat, workspace, base_url=f"http://127.0.0.1:{unused.getsockname()[1]}"
        )
    assert "cannot be reached" in answers.stopped.what
    assert chat.spent_usd == 0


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
