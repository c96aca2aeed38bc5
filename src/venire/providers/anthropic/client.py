"""The anthropic client, with its own retries switched off. Imported only to send."""

import os
from collections.abc import Mapping
from typing import Any

import anthropic
import httpx2

from venire._util.errors import InputError
from venire._util.redaction import (
    NO_PASSWORD,
    holds_secret,
    is_well_formed_key,
    redact_reply,
    redact_text,
)
from venire.providers.http_errors import ErrorReply, failure, transport_error
from venire.providers.json_values import unless_malformed

KEY = "ANTHROPIC_API_KEY"
_ADDRESS = "ANTHROPIC_BASE_URL"
_REQUIRED = ("model", "messages", "max_tokens")


class AnthropicClient:
    """Sends Messages requests. The key and the address come from the environment."""

    def __init__(self, timeout_seconds: float) -> None:
        self._key = os.environ.get(KEY, "").strip()
        if not self._key:
            raise InputError("There is no key for Anthropic.", fix=f"Set {KEY}.")
        if not is_well_formed_key(self._key):
            raise InputError(f"{KEY} holds a character that no key has.")
        if holds_secret(os.environ.get(_ADDRESS, "")):
            raise InputError(NO_PASSWORD, _ADDRESS, f"Remove it, and put the key in {KEY}.")
        # Given a key, the SDK looks for no other credentials.
        self._sdk = anthropic.Anthropic(
            api_key=self._key,
            timeout=timeout_seconds,
            max_retries=0,
            open_telemetry=False,
            http_client=httpx2.Client(limits=httpx2.Limits(max_connections=None)),
        )

    def close(self) -> None:
        self._sdk.close()

    def create(self, body: Mapping[str, Any]) -> bytes:
        """The body of the reply, unparsed. The original errors may quote the key."""
        url, required = str(self._sdk.base_url), {key: body[key] for key in _REQUIRED}
        rest = {key: value for key, value in body.items() if key not in required}
        try:
            reply = self._sdk.messages.with_raw_response.create(**required, extra_body=rest)
        except anthropic.APIStatusError as error:
            said: Any = error.body
            message = unless_malformed(lambda: said["error"]["message"]) or error.message
            delay = error.response.headers.get("retry-after", "")
            found = ErrorReply(error.status_code, redact_text(str(message), self._key), "", delay)
            raise failure(found, url, KEY) from None
        except anthropic.APIConnectionError as error:
            raise transport_error(error.__cause__, "Anthropic", url) from None
        return redact_reply(reply.http_response.content)
