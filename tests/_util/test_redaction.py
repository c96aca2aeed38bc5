"""No key reaches the terminal, a log, an exception or a file, whatever a server sends back."""

import logging
import time
import traceback

import jwt
import pytest
from huggingface_hub import constants

import venire.cli
from tests.support.cli import run_cli
from tests.support.fake_servers import gemini
from tests.support.fake_servers.chat import openai_chat_server
from tests.support.fake_servers.echo import echo_server
from tests.support.fake_servers.gemini import gemini_image_server
from tests.support.fake_servers.hub import WRITE_TOKEN
from tests.support.files import files_of
from tests.support.studies.generated import GeneratedStudy
from tests.support.studies.image_files import FileStudy

pytestmark = pytest.mark.slow

CANARY = "c4nary7f3e9b1d"
KEY = f"sk/{CANARY}+0123="
ANSWERS = [(200, "message"), (400, "text"), (400, "error")]
MISTYPED = [f"{KEY}\nx", f"{KEY}’"]


@pytest.fixture
def echo(monkeypatch):
    for name in (*gemini.GOOGLE_VARIABLES, "OPENAI_BASE_URL"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr("venire.inference.rate_limiter.FIRST_BACKOFF_SECONDS", 0)
    with echo_server() as server:
        yield server


@pytest.fixture
def traces(tmp_path, caplog, monkeypatch):
    """Runs a command. Gives its exit code, and fails if a secret shows anywhere."""
    caplog.set_level(logging.DEBUG)
    app, raised = venire.cli.app, []

    def watched(*arguments, **options):
        try:
            app(*arguments, **options)
        except Exception as error:
            raised.append("".join(traceback.format_exception(error)) + repr(error))
            raise

    monkeypatch.setattr("venire.cli.app", watched)

    def command(*arguments, secrets=(CANARY,)):
        result = run_cli(*arguments, "--json")
        texts = {
            "stdout": result.out,
            "stderr": result.err,
            "log": caplog.text,
            "error": str(raised),
        }
        found = {name: text.encode() for name, text in texts.items()} | files_of(tmp_path)
        for name, data in found.items():
            assert not any(secret.encode() in data for secret in secrets), (name, data[-2000:])
        return result

    return command


def built(folder):
    study = FileStudy(folder, 1, pools={"us": {"raters": 1}})
    study.build()
    return folder


def judge(folder, model, *flags):
    terms = ["--price=1,1", "--budget-usd=9", "--requests-per-minute=60000", "--limit=1"]
    return "judge", folder, f"--model={model}", "--attempts=1", *terms, *flags


@pytest.mark.parametrize("variable", ["GEMINI_API_KEY", "OPENAI_API_KEY"])
def test_a_judges_key(variable, echo, traces, tmp_path, monkeypatch):
    monkeypatch.setenv("GOOGLE_GEMINI_BASE_URL", echo.url)
    monkeypatch.setattr("venire.providers.openai.client.OPENAI_URL", f"{echo.url}/own")
    provider = "gemini" if "GEMINI" in variable else "openai"
    folder = built(tmp_path)
    monkeypatch.setenv(variable, f"{KEY}\n")
    for number, echo.answer in enumerate(ANSWERS):
        echo.credentials.clear()
        traces(*judge(folder, f"{provider}/m{number}"))
        assert KEY in str(echo.credentials)
    echo.answer = 401, "error"
    for key in MISTYPED:
        monkeypatch.setenv(variable, key)
        result = traces(*judge(folder, f"{provider}/m"))
        assert (result.code > 1, variable in result.err) == (True, True)


@pytest.mark.parametrize(("batch", "answer"), [(False, ANSWERS[0]), (True, ANSWERS[2])])
def test_a_generators_key(batch, answer, echo, traces, tmp_path, monkeypatch):
    monkeypatch.setenv("GOOGLE_GEMINI_BASE_URL", echo.url)
    monkeypatch.setenv("GEMINI_API_KEY", KEY)
    echo.answer = answer
    GeneratedStudy(tmp_path, 1, attempts=1, batch=batch)
    traces("build", tmp_path)
    assert KEY in echo.credentials


def test_the_hubs_token(hub, echo, traces, tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "ENDPOINT", echo.url)
    FileStudy(tmp_path, 0, images={"hub": {"repo": "lab/dishes", "revision": "main"}})
    monkeypatch.setenv("HF_TOKEN", KEY)
    for echo.answer in [*ANSWERS, (200, "text"), (503, "error")]:
        assert traces("build", tmp_path).code > 1
    assert KEY in str(echo.credentials)
    for key in MISTYPED:
        monkeypatch.setenv("HF_TOKEN", key)
        assert traces("build", tmp_path).code > 1


@pytest.mark.parametrize("kind", ["legacy", "personal"])
def test_label_studios_token(kind, echo, traces, tmp_path, monkeypatch):
    claims = {"token_type": "refresh", "exp": time.time() + 9999}
    token = KEY if kind == "legacy" else jwt.encode(claims, "s" * 32)
    push = "annotate", "push", built(tmp_path), f"--url={echo.url}"
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", token)
    for echo.answer in ANSWERS:
        assert traces(*push, secrets=(CANARY, token[-20:])).code > 1
    assert token in str(echo.credentials)
    for key in MISTYPED:
        monkeypatch.setenv("LABEL_STUDIO_API_KEY", key)
        assert traces(*push).code > 1


def test_a_password_in_an_address(hub, echo, traces, tmp_path, monkeypatch):
    folder, host = built(tmp_path), echo.url.removeprefix("http://")
    monkeypatch.setenv("GEMINI_API_KEY", "unrelated")
    for address in (f"http://me:{CANARY}/x@{host}", f"{echo.url}?key={CANARY}"):
        monkeypatch.setenv("GOOGLE_GEMINI_BASE_URL", address)
        monkeypatch.setattr(constants, "ENDPOINT", address)
        for command in (
            judge(folder, "openai/m", f"--base-url={address}"),
            judge(folder, "gemini/m"),
            ("annotate", "push", folder, f"--url={address}"),
            ("pull", "lab/dishes@1.0.0", tmp_path / "copy"),
        ):
            result = traces(*command)
            assert (result.code, "address" in result.err) == (2, True), (command, result.err)
    assert not echo.credentials


def test_a_study_that_succeeds(hub, traces, tmp_path, monkeypatch):
    secrets = CANARY, gemini.KEY, WRITE_TOKEN
    folder = GeneratedStudy(tmp_path / "study", 2).edit(baselines=["openai/m"]).folder
    with gemini_image_server(monkeypatch), openai_chat_server(monkeypatch) as fake_chat:
        monkeypatch.setenv("VENIRE_SERVER_KEY", KEY)
        (votes := tmp_path / "votes.csv").write_text(
            "item,rater,value\n"
            + "".join(f"c{n}-{v},{r},{n + 2}\n" for n in (0, 1) for v in ("us", "cn") for r in "ab")
        )
        for command in (
            ("build", folder),
            ("annotate", "import", folder, votes),
            judge(folder, "openai/m", f"--base-url={fake_chat.options['base_url']}", "--limit=4"),
            ("release", folder),
        ):
            result = traces(*command, secrets=secrets)
            assert result.code == 0, result.out + result.err
    assert traces("publish", result.json["path"], "lab/dishes", secrets=secrets).code == 0
    assert traces("pull", "lab/dishes", tmp_path / "copy", secrets=secrets).code == 0
    stored = hub.repos["lab/dishes"].files().values()
    assert not any(secret.encode() in data for secret in secrets for data in stored)
