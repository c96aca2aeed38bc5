"""Chat providers from other packages, installed through real entry points."""

import shutil

import pytest

import venire
from tests.support.chat_contract import check_contract, name_the_colour
from tests.support.cli import run_cli
from tests.support.fake_servers.chat import PRICE, Fault
from tests.support.judging import judgments
from tests.support.plugins import install, install_example
from tests.support.studies.written import one_each, scripted_writer, written_study
from venire.providers.chat import ChatModel
from venire.specs.registry import CHAT, provider_class

pytestmark = pytest.mark.slow

# A paid service, with no SDK and no import but the contract.
SERVICE = """
import base64
import json
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from venire.providers.chat import BusyError, ChatProvider, LostError, Reply, StoppedError


class PaidService(ChatProvider):
    spec_keys = ("base_url",)

    def send(self, request):
        messages = [{"role": t.role, "content": [*map(self.part, t.parts)]} for t in request.turns]
        body = {"messages": messages, "max_tokens": self.model.output_tokens(request.max_tokens)}
        post = Request(f"{self.model.base_url}/chat/completions", json.dumps(body).encode())
        try:
            with urlopen(post) as response:
                return response.read()
        except HTTPError as error:
            error.close()
            raise {503: BusyError, 504: LostError}.get(error.code, StoppedError)(str(error))

    def read(self, body):
        tokens = body["usage"]["prompt_tokens"], body["usage"]["completion_tokens"]
        return Reply(body["choices"][0]["message"]["content"], tokens=tokens, revision="v1")

    def part(self, part):
        if isinstance(part, str):
            return {"text": part}
        data = base64.b64encode(self.context.read_image(part)).decode()
        return {"image_url": {"url": f"data:;base64,{data}"}}
"""


@pytest.fixture
def site(tmp_path_factory, monkeypatch):
    site = tmp_path_factory.mktemp("site")
    install_example("judges.md", site)
    providers = {
        "service": "service:PaidService",
        "broken": "service_missing:Nothing",
        "other": "pathlib:Path",
        "openai": "service:PaidService",
    }
    install(SERVICE, "service", CHAT, providers, site)
    monkeypatch.syspath_prepend(site)
    provider_class.cache_clear()
    yield site
    provider_class.cache_clear()


@pytest.fixture
def server(site, fake_chat):
    return fake_chat


def test_the_manuals_provider_is_run_resumed_cached_and_audited(site, study):
    study.rated()
    judge = "judge", study.folder, "--model", "brightness/grey", "--json"
    calls = [run_cli(*judge, *flags).json["calls"] for flags in (["--limit", 4], [], [])]
    assert calls == [4, 20, 0]
    rows = judgments(venire.judge(study.folder, "brightness/grey"))
    assert len(rows) == 24
    assert rows["value"].between(1, 5).all()
    assert (set(rows["judge"]), set(rows["decoding"])) == ({"brightness/grey"}, {"free"})
    audit = run_cli("audit", study.folder, "--json")
    assert audit.code == 0
    assert list(audit.json["questions"]["liking"]["judges"]) == ["brightness/grey"]
    assert venire.judge(study.folder, "brightness/another").calls == 24
    assert "can be held to the allowed" in run_cli(*judge, "--constrain").json["error"]["what"]


def test_a_paid_provider_keeps_the_contract(server, tmp_path):
    server.respond = name_the_colour
    model = ChatModel(model="service/seer", price=PRICE, budget_usd=1, **server.options)
    assert check_contract(model, tmp_path) == pytest.approx(server.billed_usd)


def test_a_paid_provider_is_retried_stopped_and_resumed(server, study):
    study.build()
    judge = ["judge", study.folder, "--model", "service/seer", "--json", "--concurrency", 1]
    judge += ["--base-url", server.options["base_url"]]
    assert "does not know the price" in run_cli(*judge).json["error"]["what"]
    judge += ["--price", PRICE, "--budget-usd", 1]
    server.script(Fault("503"), "1", Fault("504"), "2", Fault("400"))
    stopped = run_cli(*judge)
    assert stopped.code == 3
    assert "2 of 24 questions are answered and kept" in stopped.json["error"]["what"]
    assert [run_cli(*judge).json["calls"] for _ in range(2)] == [22, 0]
    assert len(server.requests) == 24 + 3
    elsewhere = run_cli(*judge, "--base-url", "http://127.0.0.1/v2", "--dry-run")
    assert elsewhere.json["plan"]["cost"]["calls"] == 24


def test_a_release_verifies_without_the_provider_that_wrote_it(site, server, tmp_path):
    server.respond = scripted_writer()
    study = written_study(tmp_path, server, one_each("abc"), provider="service")
    study.build()
    study.waive_blocking()
    release = study.release().path
    shutil.rmtree(site / "service-1.0.dist-info")
    provider_class.cache_clear()
    assert len(venire.load(release)["test"]) == 3
    assert run_cli("verify", release).code == 0
    error = run_cli("plan", study.folder, "--json").json["error"]
    assert error["what"] == "Unknown provider 'service'."
    assert "venire.yaml, line" in error["where"]


@pytest.mark.parametrize(
    ("flags", "what", "fix"),
    [
        (["brihgtness/a"], "Unknown provider 'brihgtness'.", "Did you mean 'brightness'?"),
        (["broken/a"], "cannot be loaded", "holds service_missing."),
        (["other/a"], "is no chat provider", "derive from"),
        (
            ["brightness/a", "--price", "free"],
            "no effect",
            "for anthropic, gemini, openai and service.",
        ),
        (["service/a", "--device", "cpu"], "no effect on a service model", "for transformers."),
    ],
)
def test_a_wrong_provider_or_key_is_explained(site, study, flags, what, fix):
    study.build()
    error = run_cli("judge", study.folder, "--json", "--model", *flags).json["error"]
    assert what in error["what"]
    assert fix in error["fix"]


def test_a_plugin_cannot_replace_a_built_in_provider(site):
    assert provider_class(CHAT, "openai").__module__ == "venire.providers.openai.chat"
