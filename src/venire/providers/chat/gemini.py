"""Gemini as a chat model."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from venire._util.errors import InputError
from venire._util.extras import require_extra
from venire.providers.chat.messages import ChatRequest, Reply, finished
from venire.providers.fields import if_sound, text_of, tokens_of
from venire.providers.gemini.failures import FOR_CHAT
from venire.specs.chat import ChatModel
from venire.workspace.store import Workspace

if TYPE_CHECKING:
    from venire.providers.gemini.client import GeminiClient

_NO_REFUSAL = ("STOP", "MAX_TOKENS", "OTHER", "MALFORMED_RESPONSE", "FINISH_REASON_UNSPECIFIED")


class GeminiChat:
    _client: "GeminiClient"

    def __init__(self, model: ChatModel, workspace: Workspace) -> None:
        if not re.fullmatch(r"[\w.-]+", model.model_name):
            fix = "Write the name as Google lists it, without `models/`."
            raise InputError(f"'{model.model_name}' is not a Gemini model.", fix=fix)
        self._model, self._workspace = model, workspace
        self.name = model.model

    def identity(self) -> Mapping[str, Any]:
        return {"model": self.name, "reasoning": self._model.reasoning}

    def open(self) -> None:
        require_extra("gemini", "google.genai")
        from venire.providers.gemini.client import GeminiClient

        model = self._model
        self._client = GeminiClient(
            model.model_name, model.timeout_seconds, model.api_version, FOR_CHAT
        )

    def send(self, request: ChatRequest) -> bytes:
        config: dict[str, Any] = {
            "temperature": request.temperature,
            "max_output_tokens": self._model.output_tokens(request.max_tokens),
        }
        if level := self._model.reasoning:
            config["thinking_config"] = {"thinking_level": level.upper()}
        get = self._workspace.get
        turns = [
            (turn.role, [part if isinstance(part, str) else get(part.hash) for part in turn.parts])
            for turn in request.turns
        ]
        return self._client.converse(turns, config)

    def read(self, body: Any) -> Reply:
        known: dict[str, Any] = {
            "tokens": if_sound(lambda: _tokens(body.get("usageMetadata"))),
            "revision": if_sound(lambda: text_of(body["modelVersion"])),
        }
        if blocked := body.get("promptFeedback", {}).get("blockReason"):
            return Reply("", "refused", f"The prompt was blocked: {text_of(blocked)}.", **known)
        candidate = body["candidates"][0]
        finish = candidate.get("finishReason", "STOP")
        if finish not in _NO_REFUSAL:
            return Reply("", "refused", text_of(finish), **known)
        parts = candidate.get("content", {}).get("parts", [])
        text = "".join(part.get("text", "") for part in parts if not part.get("thought"))
        return finished(text_of(text), finish == "MAX_TOKENS", **known)

    def close(self) -> None:
        self._client.close()


def _tokens(usage: Any) -> tuple[int, int] | None:
    if not usage:
        return None
    sent, answer, thoughts = (
        tokens_of(usage.get(f"{kind}TokenCount")) for kind in ("prompt", "candidates", "thoughts")
    )
    return sent, answer + thoughts
