"""Translates Gemini's HTTP errors for the runner: wait, send again, skip or stop."""

import re
from collections.abc import Iterator
from typing import Any

from venire._util.errors import StoppedError
from venire.providers.errors import BusyError, LostError
from venire.providers.http_errors import TIMED_OUT, ErrorReply, rejection, summarize

_BILLING = "Turn on billing for the key's project, or add credit. Image models have no free tier."
_KEY = "Check GEMINI_API_KEY (GOOGLE_API_KEY overrides it), and that its project may use the model."

# What to do about a 404. A generator and a chat model name their settings differently.
FOR_IMAGES = "Check `model`. If it is right, try `options: {api_version: v1beta}`."
FOR_CHAT = "Check the model's name. If it is right, set `api_version` to v1beta."


def failure(
    code: int, message: str, body: Any, retry_after: str | None, if_unknown: str = FOR_IMAGES
) -> Exception:
    """What an HTTP error means for the run. `message` must not hold the key."""
    summary = summarize(code, message)
    if code in TIMED_OUT:
        return LostError(summary)
    if code >= 500:
        return BusyError(summary, _delay(body, retry_after))
    if code == 429:
        quotas = " ".join(_values(body, "quotaId"))
        if re.search(r"limit: 0\b|credits are depleted|spend(ing)? cap", message):
            return StoppedError(f"Gemini has no paid quota for this key: {summary}", fix=_BILLING)
        if "PerDay" in quotas:
            fix = "Run the same command again after midnight Pacific time."
            return StoppedError(f"Gemini's daily quota is used up: {summary}", fix=fix)
        return BusyError(summary, _delay(body, retry_after), too_fast=True)
    if code == 402 or "billing" in message.lower():
        return StoppedError(f"Gemini cannot bill this call: {summary}", fix=_BILLING)
    if code in (401, 403) or "api key" in message.lower():
        return StoppedError(f"Gemini does not accept the credentials: {summary}", fix=_KEY)
    if code == 404:
        what = f"Gemini does not know what was asked for: {summary}"
        return StoppedError(what, fix=if_unknown)
    return rejection(ErrorReply(code, message))


def _delay(body: Any, retry_after: str | None) -> float | None:
    named = [*_values(body, "retryDelay"), retry_after or ""]
    found = (re.fullmatch(r"(\d+(?:\.\d+)?)s?", delay) for delay in named)
    return max((float(match[1]) for match in found if match), default=None)


def _values(data: Any, key: str) -> Iterator[str]:
    """Every text under this key, however deep."""
    if isinstance(data, dict):
        if isinstance(data.get(key), str):
            yield data[key]
        data = list(data.values())
    if isinstance(data, list):
        for entry in data:
            yield from _values(entry, key)
