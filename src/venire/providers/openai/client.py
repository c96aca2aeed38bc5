"""The openai client, with its own retries switched off. Imported only to send."""

import json
import os
from collections.abc import Mapping
from typing import Any

import httpx2
import openai

from venire._util.errors import InputError
from venire._util.redaction import is_well_formed_key, redact_reply, redact_text
from venire.providers.errors import BusyError, LostError
from venire.providers.http_errors import ErrorReply, failure, transport_error
from venire.providers.json_values import text_of, unless_malformed

OPENAI_URL = "https://api.openai.com/v1"
SERVER_KEY = "VENIRE_SERVER_KEY"

_NO_KEY = "none"  # the client insists on one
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
        rest = {key: value for key, value in body.items() if key not in ("model", "messages")}
        try:
            raw: bytes = self._sdk.chat.completions.with_raw_response.create(
                model=body["model"], messages=body["messages"], extra_body=rest
            ).content
        except openai.APIStatusError as error:
            delay = error.response.headers.get("retry-after", "")
            reply = self._error_reply(error.status_code, error.body, error.message, delay)
            raise failure(reply, self._url, self._variable) from None
        except openai.APIConnectionError as error:
            raise transport_error(error.__cause__, "The server", self._url) from None
        self._check_for_error(raw)
        return redact_reply(raw)

    def _check_for_error(self, raw: bytes) -> None:
        """A gateway such as OpenRouter may have sent its 200 before the model failed."""
        body: Any = unless_malformed(lambda: json.loads(raw))
        if details := unless_malformed(lambda: body["error"]):
            code = unless_malformed(lambda: int(body["error"]["code"])) or 0
            reply = self._error_reply(code if 400 <= code < 600 else 400, details, str(details))
            error = failure(reply, self._url, self._variable)
            # The gateway has said that nothing was generated.
            raise BusyError(reply.summary) if isinstance(error, LostError) else error
        if details := unless_malformed(lambda: body["choices"][0]["error"]):
            raise LostError(self._error_reply(200, details, str(details)).summary)

    def _error_reply(self, status: int, body: object, whole: str, delay: str = "") -> ErrorReply:
        details = body if isinstance(body, dict) else {}
        # OpenRouter keeps the words of the model's own host here.
        inner = unless_malformed(lambda: text_of(details["metadata"]["raw"])) or ""
        message = redact_text(f"{details.get('message') or whole} {inner}", self._key)
        return ErrorReply(status, message, f"{details.get('code')} {details.get('type')}", delay)

    def _only_our_headers(self, request: httpx2.Request) -> None:
        """The client adds an organisation, a project and custom headers from the environment."""
        for name in set(request.headers) - _PLAIN_HEADERS:
            del request.headers[name]
        if self._key:
            request.headers["authorization"] = f"Bearer {self._key}"
