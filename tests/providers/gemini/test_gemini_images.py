import json
import os
import socket
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from tests.support.fake_servers.gemini import KEY
from tests.support.studies.generated import GeneratedStudy
from venire._util.errors import InputError, StoppedError
from venire._util.images import decode
from venire.providers.errors import BusyError, LostError, RejectedError
from venire.providers.gemini.failures import failure
from venire.providers.gemini.images import GeminiImages
from venire.providers.gemini.models import MODELS
from venire.providers.images import ImageRequest
from venire.specs.generator import Generator

pytest.importorskip("google.genai")

REQUEST = ImageRequest("A bowl of soup.", "1:1", seed=1)


def provider(model="gemini-3-pro-image", **generator):
    return GeminiImages(Generator(model=f"gemini/{model}", **generator), Path())


@contextmanager
def opened(**generator):
    images = provider(**generator)
    images.open()
    with closing(images):
        yield images


def test_the_reply_is_kept_untouched_and_drafts_are_ignored(gemini):
    gemini.script("draft")
    with opened(options={"size": "2K", "api_version": "v1beta"}) as images:
        raw = images.send(REQUEST)
    (request,) = gemini.requests
    assert raw == request.reply
    assert request.path == "/v1beta/models/gemini-3-pro-image:generateContent"
    assert request.config == {
        "responseModalities": ["IMAGE"],
        "imageConfig": {"aspectRatio": "1:1", "imageSize": "2K"},
        "maxOutputTokens": 4120,
    }
    assert decode(images.read(raw).image).size == (gemini.side, gemini.side)


@pytest.mark.parametrize(
    ("fault", "outcome", "words"),
    [
        ("blocked", "refused", "PROHIBITED_CONTENT"),
        ("refused", "refused", "IMAGE_SAFETY: Not drawn."),
        ("text", "text_only", "Which dish"),
    ],
)
def test_a_reply_without_an_image_is_a_billed_outcome(gemini, fault, outcome, words):
    gemini.script(fault)
    with opened() as images:
        result = images.read(images.send(REQUEST))
    assert (result.image, result.outcome) == (None, outcome)
    assert words in result.detail
    assert result.usd == pytest.approx(gemini.billed_usd)


def test_a_page_in_place_of_a_reply_is_no_answer(gemini):
    gemini.script("html")
    with opened() as images:
        with pytest.raises(LostError, match="not Gemini's reply"):
            images.send(REQUEST)
        result = images.read(b'{"candidates": 1}')
    assert (result.outcome, result.usd) == ("unreadable", None)


@pytest.mark.parametrize(
    "reply",
    [
        [],
        {},
        {"candidates": []},
        {"candidates": [None]},
        {"candidates": [{"finishReason": "SOMETHING_NEW"}]},
        {"candidates": [{"content": {"parts": [{"inlineData": {"data": "A"}}]}}]},
        {"usageMetadata": {"promptTokenCount": "many"}},
    ],
)
def test_no_reply_breaks_the_reader(reply):
    result = provider().read(json.dumps(reply).encode())
    assert result.image is None
    assert result.outcome != "ok"


@pytest.mark.parametrize(
    ("fault", "error", "words"),
    [
        ("429", BusyError, "429"),
        ("503", BusyError, "overloaded"),
        ("504", LostError, "504"),
        ("hang", LostError, "timeout_seconds"),
        ("cut", LostError, "broke off"),
        ("daily", StoppedError, "midnight"),
        ("unpaid", StoppedError, "Turn on billing"),
        ("restricted", StoppedError, "restricted"),
        ("400", RejectedError, "Unsupported aspect"),
        ("404", StoppedError, "api_version"),
    ],
)
def test_each_failure_is_one_request_and_tells_the_runner_what_to_do(gemini, fault, error, words):
    gemini.script(fault)
    timeout = 0.5 if fault == "hang" else 60
    with opened(timeout_seconds=timeout) as images, pytest.raises(error, match=words):
        images.send(REQUEST)
    assert len(gemini.requests) == 1


@pytest.mark.parametrize(
    ("fault", "wait", "too_fast"),
    [("429", 0.2, True), ("bare 429", None, True), ("503", None, False)],
)
def test_only_a_429_slows_the_run_and_its_delay_is_passed_on(gemini, fault, wait, too_fast):
    gemini.script(fault)
    with opened() as images, pytest.raises(BusyError) as busy:
        images.send(REQUEST)
    assert (busy.value.wait, busy.value.too_fast) == (wait, too_fast)


def test_retry_after_is_honoured_too():
    assert failure(429, "Slow down.", {}, retry_after="17").wait == 17


def test_a_server_that_is_down_costs_nothing(gemini, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("GOOGLE_GEMINI_BASE_URL", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        with opened(timeout_seconds=5) as images, pytest.raises(BusyError, match="be reached"):
            images.send(REQUEST)


@pytest.mark.parametrize("key", ["wrong-secret", "wrong-secret\nx", "wrong-secret’"])
def test_a_wrong_key_is_never_quoted(gemini, monkeypatch, key):
    monkeypatch.setenv("GEMINI_API_KEY", key)
    with (
        pytest.raises((StoppedError, InputError), match="GEMINI_API_KEY") as error,
        opened() as one,
    ):
        one.send(REQUEST)
    assert "wrong-secret" not in str(error.value)
    assert error.value.__cause__ is None


def test_vertex_is_chosen_by_the_environment(gemini, monkeypatch):
    monkeypatch.setenv("GOOGLE_GENAI_USE_VERTEXAI", "true")
    monkeypatch.setenv("GOOGLE_API_KEY", KEY)
    with opened() as images:
        assert images.read(images.send(REQUEST)).image
    assert "/publishers/google/models/gemini-3-pro-image" in gemini.requests[0].path
    with pytest.raises(InputError, match="Vertex"):
        provider(batch=True).open()


@pytest.mark.parametrize(
    ("model", "size", "listed"),
    [
        ("gemini-3-pro-image", "2K", 0.134),
        ("gemini-3-pro-image", "4K", 0.24),
        ("gemini-nano-banana-2.1", "1K", 0.0336),
        ("gemini-nano-banana-2.1", "2K", 0.0504),
        ("gemini-nano-banana-2.1", "4K", 0.113),
        ("gemini-3.1-flash-lite-image", "1K", 0.0336),
    ],
)
def test_prices_agree_with_the_list_and_no_reply_exceeds_the_bound(model, size, listed):
    rates = MODELS[model]
    tokens = rates.image_tokens[size]
    assert rates.usd(0, 0, tokens) == pytest.approx(listed, abs=0.0005)
    bound, room = provider(model, options={"size": size}).price(REQUEST).at_most, tokens + 3000
    for images in range(room // tokens + 1):
        assert rates.usd(len(REQUEST.prompt), room - images * tokens, images * tokens) <= bound


@pytest.mark.slow
@pytest.mark.skipif(
    not (os.environ.get("GEMINI_API_KEY") and os.environ.get("VENIRE_LIVE_GEMINI") == "1"),
    reason="spends up to $0.50: set GEMINI_API_KEY and VENIRE_LIVE_GEMINI=1",
)
def test_the_real_service_draws_and_edits(tmp_path, monkeypatch):
    monkeypatch.setenv("GOOGLE_GENAI_USE_VERTEXAI", "false")
    monkeypatch.delenv("GOOGLE_GENAI_USE_ENTERPRISE", raising=False)
    study = GeneratedStudy(
        tmp_path, 1, model="gemini/gemini-nano-banana-2.1", attempts=1, budget_usd=0.5
    )
    study.concepts[0]["subject"] = {"us": "a pie on a table", "cn": "a mooncake on a table"}
    worst = study.plan().cost.usd_at_worst
    built = study.build()
    assert (built.items, built.calls) == (2, 2)
    assert 0 < built.spent_usd <= worst
