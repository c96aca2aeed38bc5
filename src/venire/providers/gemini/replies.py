"""What a stored Gemini reply holds, and what it cost."""

import base64
import json
from typing import Any

from venire.providers.fields import MISSHAPEN, if_sound, text_of, tokens_of
from venire.providers.gemini.models import BATCH_SHARE, ImageModel
from venire.providers.images import ImageResult

_REFUSALS = ("SAFETY", "PROHIBITED_CONTENT", "RECITATION", "BLOCKLIST", "SPII", "ESCALATION")
_QUOTED_CHARACTERS = 200


def read_reply(raw: bytes, model: ImageModel | None) -> ImageResult:
    """`raw` is the body of a reply, or one entry of a batch job's results."""
    try:
        body = json.loads(raw)
        reply = body.get("response", body)
        usd = if_sound(lambda: _cost(reply, model, 1 if reply is body else BATCH_SHARE))
        revision = if_sound(lambda: text_of(reply["modelVersion"]))
        image, outcome, detail = _content(reply)
        provenance = {"revision": revision} if revision else {}
        return ImageResult(image, outcome, text_of(detail), usd, provenance)
    except MISSHAPEN:
        return ImageResult(None, "unreadable", "The reply is not in Gemini's format.")


def _content(reply: Any) -> tuple[bytes | None, str, str]:
    if blocked := reply.get("promptFeedback", {}).get("blockReason"):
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
    said = " ".join((text or candidate.get("finishMessage", "")).split())[:_QUOTED_CHARACTERS]
    outcome = "refused" if refused else "text_only" if text else "no_image"
    detail = f"{finish}: {said}" if said else finish
    if finish == "MAX_TOKENS":
        detail += " (raise the option `thinking_tokens`, and `attempts`)"
    return None, outcome, detail


def _candidate(reply: Any) -> Any:
    return (reply.get("candidates") or [{}])[0]


def _final_parts(candidate: Any) -> list[Any]:
    """Without the model's thoughts, among which are draft images."""
    parts = candidate.get("content", {}).get("parts", [])
    return [part for part in parts if not part.get("thought")]


def _cost(reply: Any, model: ImageModel | None, share: float) -> float | None:
    usage = reply.get("usageMetadata")
    if not model or not usage:
        return None
    made = tokens_of(usage.get("candidatesTokenCount"))
    parts = _final_parts(_candidate(reply))
    if not made and any("inlineData" in part for part in parts):
        return None
    if details := usage.get("candidatesTokensDetails"):
        image = sum(tokens_of(d.get("tokenCount")) for d in details if d.get("modality") == "IMAGE")
    else:
        image = 0 if parts and all("text" in part for part in parts) else made
    text = max(made - image, 0) + tokens_of(usage.get("thoughtsTokenCount"))
    return share * model.usd(tokens_of(usage.get("promptTokenCount")), text, image)
