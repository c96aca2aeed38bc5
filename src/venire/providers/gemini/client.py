"""The google-genai client, with its own retries switched off. Imported only to send."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from http import HTTPStatus
from typing import Any

import httpx2
from google import genai
from google.auth.exceptions import GoogleAuthError
from google.genai import errors, types

from venire._util.errors import InputError, StoppedError
from venire._util.images import mime_type
from venire._util.redaction import (
    NO_PASSWORD,
    holds_secret,
    is_well_formed_key,
    redact_reply,
    redact_text,
)
from venire.providers.errors import GoneError, LostError
from venire.providers.gemini.failures import failure
from venire.providers.http_errors import transport_error
from venire.specs.chat import ChatModel
from venire.specs.generator import Generator

Content = Sequence[str | bytes]  # texts, and PNG or JPEG images
Config = Mapping[str, Any]

_ROLES = {"user": "user", "assistant": "model"}
_RESTRICTED = b'"PUP_LIMITED_DISABLED"'
_ENDED = ("SUCCEEDED", "FAILED", "CANCELLED", "EXPIRED")
_INVALID_ARGUMENT = (3, 400)  # in gRPC and in HTTP
_SIGN_IN = (
    "Set GEMINI_API_KEY to a key from https://aistudio.google.com/apikey. For Vertex AI, see "
    "docs/generation.md."
)


class GeminiClient:
    """Sends requests and batch jobs. Key, project and address come from the environment."""

    def __init__(
        self, model: ChatModel | Generator, api_version: str | None, if_unknown: str
    ) -> None:
        self._model, self._if_unknown = model.model_name, if_unknown
        names = ("GOOGLE_API_KEY", "GEMINI_API_KEY")
        self._keys = [key for name in names if (key := os.environ.get(name, "").strip())]
        if self._keys and not is_well_formed_key(self._keys[0]):
            raise InputError("The Gemini key holds a character that no key has.", fix=_SIGN_IN)
        for name in ("GOOGLE_GEMINI_BASE_URL", "GOOGLE_VERTEX_BASE_URL"):
            if holds_secret(os.environ.get(name, "")):
                raise InputError(NO_PASSWORD, name, _SIGN_IN)
        self._http = httpx2.Client(limits=httpx2.Limits(max_connections=None))
        options = types.HttpOptions(
            api_version=api_version,
            timeout=max(1, round(model.timeout_seconds * 1000)),
            retry_options=types.HttpRetryOptions(attempts=1),
            httpx_client=self._http,
        )
        try:
            self._sdk = genai.Client(http_options=options)
        except (ValueError, GoogleAuthError):
            self._http.close()
            raise InputError("There is no key or sign-in for Gemini.", fix=_SIGN_IN) from None
        self.on_vertex = self._sdk.vertexai

    def close(self) -> None:
        self._http.close()

    def generate(self, turns: Sequence[tuple[str, Content]], config: Config) -> bytes:
        """The body of the reply, unparsed. Each turn is the `user`'s or the `assistant`'s."""
        contents = [_message(content, role) for role, content in turns]
        # Either of the automatic features could send further requests, past the budget.
        one_request = types.GenerateContentConfig(
            **config,
            should_return_http_response=True,
            automatic_continuation=False,
            automatic_function_calling=types.AutomaticFunctionCallingConfig(disable=True),
        )
        with self._translate_errors():
            response = self._sdk.models.generate_content(
                model=self._model, contents=contents, config=one_request
            )
        assert response.sdk_http_response
        raw = redact_reply((response.sdk_http_response.body or "").encode())
        if _RESTRICTED in raw:  # it says nothing about the request, so must not use up an attempt
            what = "Google has restricted this account (PUP_LIMITED_DISABLED)."
            raise StoppedError(what, fix="See the account's status in Google AI Studio.")
        return raw

    def submit(self, label: str, requests: Mapping[str, tuple[Content, Config]]) -> str:
        entries = [
            types.InlinedRequest(
                contents=[_message(content)],
                config=types.GenerateContentConfig(**config),
                metadata={"key": key},
            )
            for key, (content, config) in requests.items()
        ]
        with self._translate_errors():
            job = self._sdk.batches.create(
                model=self._model, src=entries, config={"display_name": label}
            )
        if not job.name:
            raise LostError("the reply names no job")
        return job.name

    def find(self, label: str) -> str | None:
        with self._translate_errors():
            jobs = self._sdk.batches.list(config={"page_size": 100})
            return next((job.name for job in jobs if job.display_name == label), None)

    def collect(self, name: str) -> dict[str, bytes] | None:
        with self._translate_errors():
            try:
                job = self._sdk.batches.get(name=name)
            except errors.ClientError as error:
                if error.code == HTTPStatus.NOT_FOUND:
                    raise GoneError from None
                raise
        if not (job.state and job.state.value.endswith(_ENDED)):
            return None
        entries = (job.dest and job.dest.inlined_responses) or []
        keys = [(entry.metadata or {}).get("key", "") for entry in entries]
        if not all(keys) or (not entries and job.state.value.endswith("SUCCEEDED")):
            fix = "The job stays on record, and is not bought again. Please report this."
            raise StoppedError("A batch job's results are in an unknown form.", name, fix)
        replies = {
            key: entry.model_dump_json(by_alias=True, exclude_none=True).encode()
            for key, entry in zip(keys, entries, strict=True)
            if entry.response or (entry.error and entry.error.code in _INVALID_ARGUMENT)
        }
        return {key: redact_reply(raw) for key, raw in replies.items() if _RESTRICTED not in raw}

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        """Translate the SDK's errors. The originals are dropped, since they may quote the key."""
        try:
            yield
        except errors.APIError as error:
            message = str(error.message or error.status or "no reason given")
            message = redact_text(message, *self._keys)
            retry_after = getattr(error.response, "headers", {}).get("retry-after")
            said = error.code, message, error.details
            raise failure(*said, retry_after, self._if_unknown) from None
        except (httpx2.RequestError, ValueError) as error:
            raise transport_error(error, "Gemini") from None
        except GoogleAuthError as error:
            what = f"Google did not accept the sign-in ({type(error).__name__})."
            raise StoppedError(what, fix="Run: gcloud auth application-default login") from None


def _message(content: Content, role: str = "user") -> types.Content:
    parts = [
        types.Part.from_text(text=part)
        if isinstance(part, str)
        else types.Part.from_bytes(data=part, mime_type=mime_type(part))
        for part in content
    ]
    return types.Content(role=_ROLES[role], parts=parts)
