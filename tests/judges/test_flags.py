import pytest

from tests.support.cli import run_cli
from tests.support.fake_servers.chat import PRICE, Fault
from venire.judges.flags import ModelFlags
from venire.specs.chat import ChatModel

pytestmark = pytest.mark.slow


def test_every_key_of_a_chat_model_is_a_flag_of_judge():
    assert {"model", *ModelFlags.__annotations__} == set(ChatModel.model_fields)


def test_the_command(small, fake_chat):
    command = [
        "judge",
        small.folder,
        "--model=openai/seer",
        "--base-url",
        fake_chat.options["base_url"],
    ]
    dry = run_cli(*command, "--price", PRICE, "--dry-run")
    assert (dry.code, fake_chat.requests) == (0, [])
    assert "4 calls to make, 0 cached. About $0.0" in dry.out
    unfunded = run_cli(*command, "--price", PRICE)
    assert (unfunded.code, "About $" in unfunded.out, fake_chat.requests) == (2, True, [])
    assert run_cli(*command, "--price", PRICE, "--budget-usd", 0).code == 3
    fake_chat.script(Fault("refused"))
    assert "1 refused" in run_cli(*command, "--price=free").out
    result = run_cli(*command, "--price=free", "--language=en", "--language=zh", "--json")
    assert [tally["condition"] for tally in result.json["tallies"]] == ["neutral:en", "neutral:zh"]
    assert "4 calls to make, 4 cached" in result.err


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("--limit=0", "where: --limit"),
        ("--origin=uk", "Unknown pool 'uk'"),
        ("--language=fr", "Use one of: en, zh"),
        ("--persona=basic:usa", "Did you mean 'basic:us'"),
        ("--examples=us", "outside the judged split"),
        ("--question=likeing", "Did you mean 'liking'"),
        ("--split=train", "no split 'train'"),
        ("--task=grounding", "no probes to judge"),
        ("--task=rate", "Did you mean 'rating'"),
        ("--preset=paper", "Unknown preset"),
        ("--blank", "is for probes"),
        ("--orders=3", "where: --orders"),
        ("--constrain", "Only a `transformers` model"),
        ("--no-tiles", "no effect"),
        ("--price=cheap", "not a price"),
        ("--budget-usd=-1", "where: --budget-usd"),
        ("--prompts=missing.yaml", "cannot be read"),
    ],
)
def test_a_wrong_flag_is_explained_before_any_call(small, fake_chat, flag, message):
    server = ["--model=openai/seer", "--price=free", "--base-url", fake_chat.options["base_url"]]
    result = run_cli("judge", small.folder, *server, flag)
    assert (result.code, fake_chat.requests) == (2, [])
    assert message in result.err
