"""A reply is paid for and stored before it is read, so no reply may break its reader."""

import base64
import json
import math
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.mutations import damaged, examples, mutated
from venire.inference.chat_client import ChatClient
from venire.providers.chat import Reply
from venire.providers.gemini.failures import failure
from venire.providers.gemini.models import MODELS
from venire.providers.gemini.replies import read_image_reply
from venire.specs.chat import ChatModel

USAGE = {"promptTokenCount": 9, "candidatesTokenCount": 1200, "thoughtsTokenCount": 5}
USAGE["candidatesTokensDetails"] = [{"modality": "IMAGE", "tokenCount": 1120}]
MODEL = MODELS["gemini-3-pro-image"]


def gemini(*parts, finish="STOP"):
    candidate = {"content": {"parts": list(parts)}, "finishReason": finish}
    return {"candidates": [candidate], "usageMetadata": USAGE, "modelVersion": "v1"}


def openai(content, **message):
    choice = {"message": {"content": content, **message}, "finish_reason": "stop"}
    usage = {"prompt_tokens": 9, "completion_tokens": 1205, "total_tokens": 1214}
    return {"choices": [choice], "usage": usage, "model": "v1"}


def bodies(*sound):
    as_bytes = mutated(*sound).map(lambda body: json.dumps(body).encode())
    return as_bytes | as_bytes | damaged(*(json.dumps(body).encode() for body in sound))


GEMINI = [gemini({"text": "4"}), gemini({"inlineData": {"data": "AAAA"}}), gemini(finish="SAFETY")]
GEMINI += [{"response": GEMINI[1]}, {"promptFeedback": {"blockReason": "OTHER"}}]
OPENAI = [openai("4"), openai([{"type": "text", "text": "4"}]), openai(None, refusal="No.")]


def read(provider, raw):
    return ChatClient(ChatModel(model=f"{provider}/m", price="1,1"), None, Path())._read(raw)


@examples(150)
@given(bodies(*GEMINI))
def test_any_reply_gives_an_image_or_a_reason_and_a_real_cost(raw):
    result = read_image_reply(raw, MODEL)
    assert (result.image is not None) == (result.outcome == "ok")
    assert result.usd is None or 0 <= result.usd < math.inf
    assert all(text.encode() is not None for text in (result.detail, *result.provenance.values()))


@pytest.mark.parametrize(("provider", "sound"), [("gemini", GEMINI), ("openai", OPENAI)])
@examples(150)
@given(data=st.data())
def test_any_chat_reply_gives_text_that_a_table_can_hold(provider, sound, data):
    reply = read(provider, data.draw(bodies(*sound)))
    texts = reply.text, reply.detail, "" if reply.revision is None else reply.revision
    assert [text.encode().decode() for text in texts] == list(texts)
    assert reply.outcome != "ok" or reply.text.strip()
    assert all(isinstance(count, int) and 0 <= count < 1e12 for count in reply.tokens or ())


def test_a_fault_beside_the_answer_does_not_lose_it():
    body = openai("4 \ud83d") | {"usage": {"prompt_tokens": -9}, "model": 7}
    assert read("openai", json.dumps(body).encode()) == Reply("4 ?")
    drawn = GEMINI[1] | {"usageMetadata": {"candidatesTokenCount": float("nan")}}
    result = read_image_reply(json.dumps(drawn).encode(), MODEL)
    assert (result.image, result.usd) == (bytes(3), None)


@examples(30)
@given(st.text(st.characters(codec="utf-8")).filter(str.strip), st.binary(min_size=1))
def test_what_a_model_said_or_drew_reads_back(text, image):
    for provider, body in (("gemini", gemini({"text": text})), ("openai", openai(text))):
        reply = read(provider, json.dumps(body).encode())
        assert (reply.text, reply.outcome, reply.tokens) == (text, "ok", (9, 1205))
    drawn = gemini({"inlineData": {"data": base64.b64encode(image).decode()}})
    result = read_image_reply(json.dumps(drawn).encode(), MODEL)
    assert (result.image, result.usd) == (image, pytest.approx(MODEL.usd(9, 85, 1120)))


@examples(40)
@given(
    st.integers(300, 599), mutated({"details": [{"retryDelay": "2s", "quotaId": "a"}]}), st.text()
)
def test_any_error_reply_is_an_order_to_the_runner(code, body, retry_after):
    order = failure(code, "Said.", body, retry_after)
    assert f"HTTP {code}" in str(order)
    assert 0 <= (getattr(order, "wait", None) or 0) < math.inf
