"""The openai client, with its own retries switched off. Imported only to send."""

import json
import os
from collections.abc import Mapping
from typing import Any

import httpx2
import openai

from venire._util.errors import InputError, StoppedError
from venire._util.redaction import is_well_formed_key, redact_reply, redact_text
from venire.providers.errors import BusyError, LostError
from venire.providers.http_errors import TIMED_OUT, summarize, transport_error

OPENAI_URL = "https://api.openai.com/v1"
SERVER_KEY = "VENIRE_SERVER_KEY"

_NO_KEY = "none"  # the client insists on one
_BLOCKED = ("content_filter", "content_policy_violation", "invalid_prompt")
_TIMED_OUT = (*TIMED_OUT, 524)  # Cloudflare's
_PLAIN_HEADERS = {
    *("host", "accept", "accept-encoding", "content-type", "content-length", "user-agent"),
    "x-stainless-raw-response",  # the client reads it back
}


class OpenAIClient:
    """Sends Chat Completions requests. OpenAI's key and headers go to OpenAI alone."""

    def __init__(self, base_url: str | None, timeout_seconds: float) -> None:
        self._url = base_url or OPENAI_URL
        is_openai = self._url == OPENAI_URL
        if not base_url and os.environ.get("OPENAI_BASE_URL", self._url).rstrip("/") != self._url:
            raise InputError(
                "OPENAI_BASE_URL is set, so it is unclear which server is meant.",
                fix=f"Name it with `base_url` (--base-url), and put its key in {SERVER_KEY}. "
                "For OpenAI itself, unset the variable.",
            )
        self._variable = "OPENAI_API_KEY" if is_openai else SERVER_KEY
        self._key = os.environ.get(self._variable, "").strip()
        if is_openai and not self._key:
            fix = "Set OPENAI_API_KEY. For another server, set `base_url` (--base-url)."
            raise InputError("There is no key for OpenAI.", fix=fix)
        if not is_well_formed_key(self._key):
            raise InputError(f"{self._variable} holds a character that no key has.")
        self._sdk = openai.OpenAI(
            api_key=self._key or _NO_KEY,
            base_url=self._url,
            timeout=timeout_seconds,
            max_retries=0,
            http_client=httpx2.Client(
                limits=httpx2.Limits(max_connections=None),
                event_hooks={"request": [] if is_openai else [self._only_our_headers]},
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
            summary = summarize(error.status_code, message)
            if error.status_code == 400 and error.code in _BLOCKED:
                return json.dumps({"blocked": summary}).encode()
            raise self._failure(error, summary) from None
        except openai.APIConnectionError as error:
            raise transport_error(error.__cause__, "The server", self._url) from None

    def _failure(self, error: openai.APIStatusError, summary: str) -> Exception:
        code = error.status_code
        if code in _TIMED_OUT:
            return LostError(summary)
        if code == 402 or error.code == "insufficient_quota":
            fix = "Add credit to the account, and run the command again."
            return StoppedError(f"The server cannot bill this call: {summary}", self._url, fix)
        if code == 429 or code >= 500:
            delay = error.response.headers.get("retry-after", "")
            wait = float(delay) if delay.replace(".", "", 1).isdecimal() else None
            return BusyError(summary, wait, too_fast=code == 429)
        if code in (401, 403):
            what = f"The server does not accept the key: {summary}"
            return StoppedError(what, self._url, f"Check {self._variable}.")
        if code in (404, 405) or code < 400:
            fix = "Check the model's name, and `base_url`, which usually ends in /v1."
            return StoppedError(f"The server has no such model or page: {summary}", self._url, fix)
        fix = "Check `temperature`, `reasoning` and `thinking_tokens` against that message."
        return StoppedError(f"The server rejects the request: {summary}", self._url, fix)

    def _only_our_headers(self, request: httpx2.Request) -> None:
        """The client adds an organisation, a project and custom headers from the environment."""
        for name in set(request.headers) - _PLAIN_HEADERS:
            del request.headers[name]
        if self._key:
            request.headers["authorization"] = f"Bearer {self._key}"
