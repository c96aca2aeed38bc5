"""The provider behind `model: openai/...`: the Chat Completions protocol."""

import base64
from collections.abc import Mapping
from typing import Any

from venire._util.extras import require_extra
from venire._util.images import suffix_of
from venire.providers.chat import ChatProvider, ChatRequest, ImageRef, Reply, Turn
from venire.providers.chat.messages import text_reply
from venire.providers.json_values import text_of, tokens_of, unless_malformed


class OpenAIChat(ChatProvider):
    spec_keys = ("base_url", "reasoning")

    def settings(self) -> Mapping[str, Any]:
        # Two servers may serve different weights under one name.
        return {"at": self.model.base_url, "reasoning": self.model.reasoning}

    def open(self) -> None:
        require_extra("judges", "openai")
        from venire.providers.openai.client import OpenAIClient

        self._client = OpenAIClient(self.model.base_url, self.model.timeout_seconds)

    def send(self, request: ChatRequest) -> bytes:
        model = self.model
        # OpenAI has retired `max_tokens`, and some other servers ignore its successor.
        limit = "max_tokens" if model.base_url else "max_completion_tokens"
        body = {
            "model": model.model_name,
            "messages": [self._message(turn) for turn in request.turns],
            "temperature": request.temperature,
            limit: model.output_tokens(request.max_tokens),
        }
        if model.reasoning:
            body["reasoning_effort"] = model.reasoning
        return self._client.complete(body)

    def read(self, body: Any) -> Reply:
        if "blocked" in body:
            detail = f"The prompt was blocked: {text_of(body['blocked'])}"
            return Reply("", "refused", detail, (0, 0))
        tokens = unless_malformed(lambda: _tokens(body.get("usage")))
        revision = unless_malformed(lambda: _last_part(text_of(body["model"])))
        choice = body["choices"][0]
        message, finish = choice.get("message") or {}, choice.get("finish_reason")
        if message.get("refusal") or finish == "content_filter":
            return Reply("", "refused", text_of(message.get("refusal") or finish), tokens, revision)
        content = message.get("content") or ""
        if isinstance(content, list):
            content = "".join(part["text"] for part in content if part.get("type") == "text")
        return text_reply(text_of(content), finish == "length", tokens=tokens, revision=revision)

    def close(self) -> None:
        self._client.close()

    def _message(self, turn: Turn) -> dict[str, Any]:
        texts = [part for part in turn.parts if isinstance(part, str)]
        if len(texts) == len(turn.parts):
            return {"role": turn.role, "content": "\n".join(texts)}
        return {"role": turn.role, "content": [self._part(part) for part in turn.parts]}

    def _part(self, part: str | ImageRef) -> dict[str, Any]:
        if isinstance(part, str):
            return {"type": "text", "text": part}
        data = self.context.read_image(part)
        kind = "png" if suffix_of(data) == ".png" else "jpeg"
        url = f"data:image/{kind};base64,{base64.b64encode(data).decode()}"
        return {"type": "image_url", "image_url": {"url": url}}


def _tokens(usage: Any) -> tuple[int, int] | None:
    if not usage or not usage.get("prompt_tokens"):
        return None
    sent, generated, total = (
        tokens_of(usage.get(f"{kind}_tokens")) for kind in ("prompt", "completion", "total")
    )
    # Some servers count thinking in the total alone.
    return sent, max(generated, total - sent)


def _last_part(model: str) -> str | None:
    """A server may name its model by a local path."""
    return model.replace("\\", "/").rstrip("/").rpartition("/")[2] if model else None
