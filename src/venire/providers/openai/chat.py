"""The provider behind `model: openai/...`: the Chat Completions protocol."""

from collections.abc import Mapping
from typing import Any

from venire._util.extras import require_extra
from venire._util.images import data_url
from venire.providers.anthropic.images import within_limits
from venire.providers.chat import ChatProvider, ChatRequest, ImageRef, RejectedError, Reply, Turn
from venire.providers.chat.messages import text_reply
from venire.providers.json_values import text_of, tokens_of, unless_malformed

_REFUSALS = ("content_filter", "sensitive", "refusal")
_OLLAMA, _OLLAMA_CONTEXT_TOKENS = "fp_ollama", 4096


class OpenAIChat(ChatProvider):
    spec_keys = ("base_url", "reasoning", "token_limit_field", "extra_body")

    def settings(self) -> Mapping[str, Any]:
        # Two servers may serve different weights under one name.
        model = self.model
        extra = {"extra_body": model.extra_body} if model.extra_body else {}
        return {"at": model.base_url, "reasoning": model.reasoning, **extra}

    def open(self) -> None:
        require_extra("openai", "openai")
        from venire.providers.openai.client import OpenAIClient

        self._client = OpenAIClient(self.model.base_url, self.model.timeout_seconds)
        # OpenAI has retired `max_tokens`, and some other servers ignore its successor.
        usual = "max_tokens" if self.model.base_url else "max_completion_tokens"
        self._limit_field = self.model.token_limit_field or usual

    def send(self, request: ChatRequest) -> bytes:
        model, field = self.model, self._limit_field
        body = {
            "model": model.model_name,
            "messages": [self._message(turn) for turn in request.turns],
            "temperature": request.temperature,
            field: model.output_tokens(request.max_tokens),
            "reasoning_effort": model.reasoning,
        }
        body = {key: value for key, value in body.items() if value is not None}
        try:
            return self._client.complete(body | (model.extra_body or {}))
        except RejectedError as error:
            demanded = field == "max_tokens" and "max_completion_tokens" in error.reason
            if error.cause or model.token_limit_field or not demanded:
                raise
        self._limit_field = "max_completion_tokens"
        return self.send(request)

    def read(self, body: Any) -> Reply:
        if "blocked" in body:  # as venire 0.1.0 stored a moderated input
            detail = f"The prompt was blocked: {text_of(body['blocked'])}"
            return Reply("", "refused", detail, (0, 0))
        tokens = unless_malformed(lambda: _tokens(body.get("usage")))
        revision = unless_malformed(lambda: _last_part(text_of(body["model"])))
        choice = body["choices"][0]
        message, finish = choice.get("message") or {}, choice.get("finish_reason")
        if message.get("refusal") or finish in _REFUSALS:
            return Reply("", "refused", text_of(message.get("refusal") or finish), tokens, revision)
        content = message.get("content") or ""
        if isinstance(content, list):
            content = "".join(part["text"] for part in content if part.get("type") == "text")
        context = _OLLAMA_CONTEXT_TOKENS if body.get("system_fingerprint") == _OLLAMA else None
        known = {"tokens": tokens, "revision": revision, "context_tokens": context}
        return text_reply(text_of(content), finish == "length", **known)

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
        data = within_limits(data) if "claude" in self.model.model_name.lower() else data
        return {"type": "image_url", "image_url": {"url": data_url(data)}}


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
