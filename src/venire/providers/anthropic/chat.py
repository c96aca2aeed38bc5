"""The provider behind `model: anthropic/...`."""

from base64 import b64encode
from typing import Any

from venire._util.extras import require_extra
from venire._util.images import mime_type
from venire.providers.anthropic.images import within_limits
from venire.providers.chat import ChatProvider, ChatRequest, ImageRef, Reply
from venire.providers.chat.messages import text_reply
from venire.providers.json_values import text_of, tokens_of, unless_malformed

_CUT_OFF = ("max_tokens", "model_context_window_exceeded")
_INPUT = ("input", "cache_creation_input", "cache_read_input")


class AnthropicChat(ChatProvider):
    spec_keys = ("reasoning", "extra_body")

    def open(self) -> None:
        require_extra("anthropic", "anthropic")
        from venire.providers.anthropic.client import AnthropicClient

        self._client = AnthropicClient(self.model.timeout_seconds)

    def send(self, request: ChatRequest) -> bytes:
        model = self.model
        turns = [{"role": t.role, "content": [*map(self._block, t.parts)]} for t in request.turns]
        body = {
            "model": model.model_name,
            "system": turns.pop(0)["content"] if turns[0]["role"] == "system" else None,
            "messages": turns,
            "max_tokens": model.output_tokens(request.max_tokens),
            "temperature": request.temperature,
            "output_config": model.reasoning and {"effort": model.reasoning},
        }
        body = {key: value for key, value in body.items() if value is not None}
        return self._client.create(body | (model.extra_body or {}))

    def read(self, body: Any) -> Reply:
        known: dict[str, Any] = {
            "tokens": unless_malformed(lambda: _tokens(body["usage"])),
            "revision": unless_malformed(lambda: text_of(body["model"])),
        }
        if (stop := body.get("stop_reason")) == "refusal":
            why = unless_malformed(lambda: text_of(body["stop_details"]["explanation"]))
            return Reply("", "refused", why or stop, **known)
        text = "".join(block["text"] for block in body["content"] if block["type"] == "text")
        return text_reply(text_of(text), stop in _CUT_OFF, **known)

    def close(self) -> None:
        self._client.close()

    def _block(self, part: str | ImageRef) -> dict[str, Any]:
        if isinstance(part, str):
            return {"type": "text", "text": part}
        data = within_limits(self.context.read_image(part))
        source = {"type": "base64", "media_type": mime_type(data), "data": b64encode(data).decode()}
        return {"type": "image", "source": source}


def _tokens(usage: Any) -> tuple[int, int]:
    sent = sum(tokens_of(usage.get(f"{kind}_tokens")) for kind in _INPUT)
    return sent, tokens_of(usage["output_tokens"])
