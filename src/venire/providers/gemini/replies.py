"""Parses stored Gemini replies: the image or the text, and what it cost."""

import base64
import json
from typing import Any

from venire.providers.chat.messages import Reply, text_reply
from venire.providers.gemini.models import BATCH_SHARE, ImageModel
from venire.providers.images import ImageResult
from venire.providers.json_values import PARSE_ERRORS, text_of, tokens_of, unless_malformed

_REFUSALS = ("SAFETY", "PROHIBITED_CONTENT", "RECITATION", "BLOCKLIST", "SPII", "ESCALATION")
_CUT_OFF = ("MAX_TOKENS", "CONTINUATION")
_NO_REFUSAL = ("STOP", *_CUT_OFF, "OTHER", "MALFORMED_RESPONSE", "FINISH_REASON_UNSPECIFIED")
_QUOTED_CHARACTERS = 200


def read_chat_reply(body: Any) -> Reply:
    known: dict[str, Any] = {
        "tokens": unless_malformed(lambda: _chat_tokens(body.get("usageMetadata"))),
        "revision": _model_version(body),
    }
    if blocked := _block_reason(body):
        return Reply("", "refused", f"The prompt was blocked: {text_of(blocked)}.", **known)
    candidate = body["candidates"][0]
    finish = candidate.get("finishReason", "STOP")
    if finish not in _NO_REFUSAL:
        return Reply("", "refused", text_of(finish), **known)
    text = "".join(part.get("text", "") for part in _final_parts(candidate))
    return text_reply(text_of(text), finish in _CUT_OFF, **known)


def read_image_reply(raw: bytes, model: ImageModel | None) -> ImageResult:
    """`raw` is the body of a reply, or one entry of a batch job's results."""
    try:
        body = json.loads(raw)
        if "error" in body and "metadata" in body:
            return ImageResult(None, "turned_away", text_of(body["error"]["message"]), 0.0)
        reply = body.get("response", body)
        share = 1 if reply is body else BATCH_SHARE
        usd = unless_malformed(lambda: _image_cost(reply, model, share))
        revision = _model_version(reply)
        image, outcome, detail = _image(reply)
        provenance = {"revision": revision} if revision else {}
        return ImageResult(image, outcome, text_of(detail), usd, provenance)
    except PARSE_ERRORS:
        return ImageResult(None, "unreadable", "The reply is not in Gemini's format.")


def _image(reply: Any) -> tuple[bytes | None, str, str]:
    if blocked := _block_reason(reply):
        return None, "refused", f"The prompt was blocked: {blocked}."
    candidate = _candidate(reply)
    finish = candidate.get("finishReason", "no reason given")
    parts = _final_parts(candidate)
    refused = finish.endswith(_REFUSALS)
    if not refused and (images := [part["inlineData"] for part in parts if "inlineData" in part]):
        try:
            # Either base64 alphabet, padded or not.
            return base64.urlsafe_b64decode(images[-1]["data"] + "=="), "ok", ""
        except (ValueError, KeyError):
            return None, "broken_image", "The image is not valid base64."
    text = " ".join(part.get("text", "") for part in parts).strip()
    quote = " ".join((text or candidate.get("finishMessage", "")).split())[:_QUOTED_CHARACTERS]
    outcome = "refused" if refused else "text_only" if text else "no_image"
    detail = f"{finish}: {quote}" if quote else finish
    if finish == "MAX_TOKENS":
        detail += " (raise the option `thinking_tokens`, and `attempts`)"
    return None, outcome, detail


def _model_version(reply: Any) -> str | None:
    return unless_malformed(lambda: text_of(reply["modelVersion"]))


def _block_reason(reply: Any) -> Any:
    return reply.get("promptFeedback", {}).get("blockReason")


def _candidate(reply: Any) -> Any:
    return (reply.get("candidates") or [{}])[0]


def _final_parts(candidate: Any) -> list[Any]:
    """Without the model's thoughts, among which are draft images."""
    parts = candidate.get("content", {}).get("parts", [])
    return [part for part in parts if not part.get("thought")]


def _image_cost(reply: Any, model: ImageModel | None, share: float) -> float | None:
    usage = reply.get("usageMetadata")
    if not model or not usage:
        return None
    generated = tokens_of(usage.get("candidatesTokenCount"))
    parts = _final_parts(_candidate(reply))
    if not generated and any("inlineData" in part for part in parts):
        return None
    if details := usage.get("candidatesTokensDetails"):
        image = sum(tokens_of(d.get("tokenCount")) for d in details if d.get("modality") == "IMAGE")
    else:
        image = 0 if parts and all("text" in part for part in parts) else generated
    text = max(generated - image, 0) + tokens_of(usage.get("thoughtsTokenCount"))
    return share * model.usd(tokens_of(usage.get("promptTokenCount")), text, image)


def _chat_tokens(usage: Any) -> tuple[int, int] | None:
    if not usage:
        return None
    sent, answer, thoughts = (
        tokens_of(usage.get(f"{kind}TokenCount")) for kind in ("prompt", "candidates", "thoughts")
    )
    return sent, answer + thoughts
