import pytest

from tests.support.chat_calls import stored_replies
from tests.support.fake_servers.chat import PRICE, Fault
from venire._util.errors import InputError
from venire.inference.chat_client import ChatClient
from venire.inference.workflow import Workflow, run_workflows
from venire.providers.chat import ChatRequest, user
from venire.specs.chat import ChatModel


@pytest.fixture
def server(fake_chat):
    """A model that repeats what it is told, with a plus sign."""
    fake_chat.respond = lambda request: f"{request.text}+"
    return fake_chat


@pytest.fixture
def client(server, workspace):
    def make(name="one", **options):
        terms = {"model": f"openai/{name}", "price": PRICE, "budget_usd": 10, "concurrency": 1}
        return ChatClient(ChatModel(**server.options | terms | options), workspace)

    return make


def chain(text, *clients):
    """Pass each model the reply of the one before."""
    for chat in clients:
        text = (yield from chat.reply(ChatRequest((user(text),), 16))).text
    return text


def run(texts, *clients):
    workflows = [Workflow.start(chain(text, *clients)) for text in texts]
    with clients[0], clients[-1]:
        stopped = run_workflows(workflows, clients[::-1], "Asking")
    return [workflow.result for workflow in workflows], stopped


def prompts(server):
    return [one.text for one in server.requests]


def test_follow_ups_go_first_and_a_shared_call_is_bought_once(server, client):
    chat = client()
    assert run("aab", chat, chat) == (["a++", "a++", "b++"], None)
    assert (prompts(server), chat.calls) == (["a", "a+", "b", "b+"], 4)


def test_a_stopped_run_is_replayed_from_the_cache_and_resumed(server, client):
    server.script("a+", "a++", "b+", Fault("unpaid"))
    chat = client()
    results, stopped = run("abc", chat, chat)
    assert (results, bool(stopped)) == (["a++", None, None], True)

    chat = client()
    replayed = [Workflow.start(chain(text, chat, chat)) for text in "abc"]
    assert [(one.steps_answered, len(one.waiting)) for one in replayed] == [(2, 0), (1, 1), (0, 1)]
    assert run("abc", chat, chat) == (["a++", "b++", "c++"], None)
    assert prompts(server)[4:] == ["b+", "c", "c+"]


def test_a_step_of_several_calls_waits_for_all_of_them(client):
    first, second = client(), client("two")
    requests = [ChatRequest((user(text),), 16) for text in "ab"]

    def steps():
        yield []
        yield [
            call for chat in (first, second) for one in requests for call in next(chat.reply(one))
        ]
        return [reply.text for chat in (first, second) for reply in stored_replies(chat, requests)]

    workflow = Workflow.start(steps())
    with first, second:
        assert run_workflows([workflow], [first, second], "Asking") is None
    assert (workflow.result, workflow.steps_answered) == (["a+", "b+"] * 2, 1)


def test_two_models_take_turns_and_share_the_budget(server, client, monkeypatch):
    monkeypatch.setattr("venire.inference.workflow._GROUP_SIZE", 2)
    first, second = client(), client("two")
    assert run(["ants", "bees", "cats"], first, second) == (["ants++", "bees++", "cats++"], None)
    assert prompts(server) == ["ants", "bees", "ants+", "bees+", "cats", "cats+"]
    assert second.ledger.spent_usd == pytest.approx(server.billed_usd)
    assert first.spent_usd + second.spent_usd == pytest.approx(server.billed_usd)


def test_only_a_call_that_is_sent_needs_a_price_and_a_budget(server, client):
    run("a", client())
    chat = client(price=None, budget_usd=None)
    assert run("a", chat) == (["a+"], None)
    assert Workflow.start(chain("b", chat)).waiting
    with pytest.raises(InputError, match="no budget"):
        run("b", client(budget_usd=None))
    assert prompts(server) == ["a"]
