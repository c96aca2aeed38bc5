"""The chat provider behind `model: gemini/...`."""

import re
from collections.abc import Mapping
from typing import Any

from venire._util.errors import InputError
from venire._util.extras import require_extra
from venire.providers.chat import ChatContext, ChatModel, ChatProvider, ChatRequest, Reply
from venire.providers.gemini.failures import FOR_CHAT
from venire.providers.gemini.models import NAME_PATTERN
from venire.providers.gemini.replies import read_chat_reply


class GeminiChat(ChatProvider):
    spec_keys = ("api_version", "reasoning", "extra_body")

    def __init__(self, model: ChatModel, context: ChatContext) -> None:
        super().__init__(model, context)
        if not re.fullmatch(NAME_PATTERN, model.model_name):
            fix = "Write the name as Google lists it, without `models/`."
            raise InputError(f"'{model.model_name}' is not a Gemini model.", fix=fix)

    def settings(self) -> Mapping[str, Any]:
        extra = {"extra_body": self.model.extra_body} if self.model.extra_body else {}
        return {"reasoning": self.model.reasoning, **extra}

    def open(self) -> None:
        require_extra("gemini", "google.genai")
        from venire.providers.gemini.client import GeminiClient

        self._client = GeminiClient(self.model, self.model.api_version, FOR_CHAT)

    def send(self, request: ChatRequest) -> bytes:
        config: dict[str, Any] = {
            "temperature": request.temperature,
            "max_output_tokens": self.model.output_tokens(request.max_tokens),
        }
        if level := self.model.reasoning:
            config["thinking_config"] = {"thinking_level": level.upper()}
        read = self.context.read_image
        turns = [
            (turn.role, [part if isinstance(part, str) else read(part) for part in turn.parts])
            for turn in request.turns
        ]
        if turns[0][0] == "system":
            config["system_instruction"] = turns.pop(0)[1]
        if self.model.extra_body:
            config["http_options"] = {"extra_body": self.model.extra_body}
        return self._client.generate(turns, config)

    def read(self, body: Any) -> Reply:
        return read_chat_reply(body)

    def close(self) -> None:
        self._client.close()
