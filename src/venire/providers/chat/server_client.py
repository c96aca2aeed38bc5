"""The openai client, held to one request for each call. Imported only to send."""

import json
import os
from collections.abc import Mapping
from typing import Any

import httpx2
import openai

from venire._util.errors import InputError, StoppedError
from venire._util.redaction import is_well_formed, redact_reply, redact_text
from venire.providers.errors import BusyError, LostError

OPENAI_URL = "https://api.openai.com/v1"
SERVER_KEY = "VENIRE_SERVER_KEY"

_NO_KEY = "none"  # the client insists on one
_BLOCKED = ("content_filter", "content_policy_violation", "invalid_prompt")
# The model may have done the work before a gateway gave up on it.
_TIMED_OUT = (408, 499, 502, 504, 524)
_NEVER_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError)
_QUOTED_CHARACTERS = 300
_PLAIN_HEADERS = {
    *("host", "accept", "accept-encoding", "content-type", "content-length", "user-agent"),
    "x-stainless-raw-response",  # the client reads it back
}


class OpenAIClient:
    """What the environment holds for OpenAI goes to OpenAI alone."""

    def __init__(self, base_url: str | None, timeout_seconds: float) -> None:
        self._url = base_url or OPENAI_URL
        own = self._url == OPENAI_URL
        if not base_url and os.environ.get("OPENAI_BASE_URL", self._url).rstrip("/") != self._url:
            raise InputError(
                "OPENAI_BASE_URL is set, so it is unclear which server is meant.",
                fix=f"Name it with `base_url` (--base-url), and put its key in {SERVER_KEY}. "
                "For OpenAI itself, unset the variable.",
            )
        self._variable = "OPENAI_API_KEY" if own else SERVER_KEY
        self._key = os.environ.get(self._variable, "").strip()
        if own and not self._key:
            fix = "Set OPENAI_API_KEY. For another server, set `base_url` (--base-url)."
            raise InputError("There is no key for OpenAI.", fix=fix)
        if not is_well_formed(self._key):
            raise InputError(f"{self._variable} holds a character that no key has.")
        self._sdk = openai.OpenAI(
            api_key=self._key or _NO_KEY,
            base_url=self._url,
            timeout=timeout_seconds,
            max_retries=0,
            http_client=httpx2.Client(
                limits=httpx2.Limits(max_connections=None),
                event_hooks={"request": [] if own else [self._only_our_headers]},
            ),
        )

    def close(self) -> None:
        self._sdk.close()

    def complete(self, body: Mapping[str, Any]) -> bytes:
        """The body of the reply, unparsed. The original errors may quote the key."""
        try:
            raw: bytes = self._sdk.chat.completions.with_raw_response.create(**body).content
            return redact_reply(raw)
        except openai.APIStatusError as error:
            details = error.body if isinstance(error.body, dict) else {}
            message = redact_text(str(details.get("message") or error.message), self._key)
            said = f"HTTP {error.status_code}, {' '.join(message.split())[:_QUOTED_CHARACTERS]}"
            if error.status_code == 400 and error.code in _BLOCKED:
                return json.dumps({"blocked": said}).encode()
            raise self._failure(error, said) from None
        except openai.APIConnectionError as error:
            cause = type(error.__cause__).__name__
            if isinstance(error.__cause__, _NEVER_SENT):
                raise BusyError(f"{self._url} cannot be reached ({cause}).") from None
            if isinstance(error, openai.APITimeoutError):
                raise LostError("The server took longer than `timeout_seconds`.") from None
            raise LostError(f"The server's reply broke off ({cause}).") from None

    def _failure(self, error: openai.APIStatusError, said: str) -> Exception:
        code = error.status_code
        if code in _TIMED_OUT:
            return LostError(said)
        if code == 402 or error.code == "insufficient_quota":
            fix = "Add credit to the account, and run the command again."
            return StoppedError(f"The server cannot bill this call: {said}", self._url, fix)
        if code == 429 or code >= 500:
            delay = error.response.headers.get("retry-after", "")
            wait = float(delay) if delay.replace(".", "", 1).isdecimal() else None
            return BusyError(said, wait, too_fast=code == 429)
        if code in (401, 403):
            what = f"The server does not accept the key: {said}"
            return StoppedError(what, self._url, f"Check {self._variable}.")
        if code in (404, 405) or code < 400:
            fix = "Check the model's name, and `base_url`, which usually ends in /v1."
            return StoppedError(f"The server has no such model or page: {said}", self._url, fix)
        fix = "Check `temperature`, `reasoning` and `thinking_tokens` against that message."
        return StoppedError(f"The server rejects the request: {said}", self._url, fix)

    def _only_our_headers(self, request: httpx2.Request) -> None:
        """The client adds an organisation, a project and custom headers from the environment."""
        for name in set(request.headers) - _PLAIN_HEADERS:
            del request.headers[name]
        if self._key:
            request.headers["authorization"] = f"Bearer {self._key}"
