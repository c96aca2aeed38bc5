"""A model that is asked about images and answers in text."""

from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import Field, field_validator, model_validator

from venire._util.redaction import NO_PASSWORD, holds_secret
from venire.specs.base import Mistake, Model, Name, Private, Text, must_know
from venire.specs.provided import Provided

PROVIDERS = ("gemini", "openai", "transformers")
FREE = "free"

_REMOTE = ("gemini", "openai")
_ONLY_FOR = {
    "base_url": ("openai",),
    "api_version": ("gemini",),
    **dict.fromkeys(("price", "reasoning", "concurrency"), _REMOTE),
    **dict.fromkeys(("revision", "device", "tiles"), ("transformers",)),
}


class TokenPrice(Model):
    """US dollars for a million tokens."""

    input: Annotated[float, Field(ge=0)]
    output: Annotated[float, Field(ge=0)]
    """Thinking counts as output."""

    def usd(self, sent: int, received: int) -> float:
        return (sent * self.input + received * self.output) / 1e6


class ChatModel(Provided):
    """A vision model, and the terms on which it is called."""

    model: Text
    """`gemini/<name>`, `openai/<name>` or `transformers/<Hub id or folder>`."""
    price: TokenPrice | None = None
    """A remote model's list price, like `{input: 0.5, output: 3}`, or `free`."""
    budget_usd: Annotated[float, Field(ge=0)] | None = None
    """The most that this workspace may ever spend, on all models together."""
    base_url: Annotated[Text | None, Private] = None
    """The address of an OpenAI-compatible server, like `http://localhost:8000/v1`."""
    requests_per_minute: Annotated[float, Field(gt=0)] | None = None
    """Default: 60 for Gemini and OpenAI, and no limit at a `base_url`."""
    concurrency: Annotated[int, Field(ge=1, le=256)] | None = None
    """The most calls in flight at once. Default: 8."""
    timeout_seconds: Annotated[float, Field(gt=0)] = 300
    """How long to wait for a remote model's answer."""
    thinking_tokens: Annotated[int, Field(ge=0, le=200_000)] | None = None
    """Tokens that a reply may use beside its answer. Default: 2,000, and 0 for `transformers`."""
    image_tokens: Annotated[int, Field(ge=1)] = 5000
    """The most tokens that one image is billed as. It bounds the price of a call."""
    reasoning: Name | None = None
    """OpenAI's reasoning effort or Gemini's thinking level, like `low`."""
    api_version: Name | None = None
    """Of Gemini. Default: that of google-genai."""
    revision: Text | None = None
    """A branch, tag or commit on the Hub."""
    device: Annotated[Text | None, Private] = None
    """Like `cuda:1`. Default: the best that PyTorch finds."""
    tiles: bool | None = None
    """Whether the processor cuts an image into tiles, as SmolVLM's does. `false` is far faster."""

    @property
    def remote(self) -> bool:
        return self.provider in _REMOTE

    def output_tokens(self, answer_tokens: int) -> int:
        """The longest reply that is allowed, for an answer of this length."""
        usual = 2000 if self.remote else 0
        return answer_tokens + (usual if self.thinking_tokens is None else self.thinking_tokens)

    @field_validator("model")
    @classmethod
    def _names_a_provider(cls, model: str) -> str:
        provider, _, name = model.partition("/")
        if not name:
            fix = "Write `gemini/<name>`, `openai/<name>` or `transformers/<Hub id or folder>`."
            raise Mistake(f"'{model}' does not name a provider and a model.", fix)
        must_know("provider", provider, PROVIDERS)
        return model

    @field_validator("price", mode="before")
    @classmethod
    def _from_words(cls, price: object) -> object:
        """Also `free`, and the command line's `0.5,3`."""
        if price == FREE:
            return {"input": 0, "output": 0}
        if isinstance(price, str | int | float | tuple | list):
            parts = price if isinstance(price, tuple | list) else str(price).split(",")
            if len(parts) != 2:
                fix = "Give the dollars for a million input and output tokens, like 0.5,3, or free."
                raise Mistake(f"'{price}' is not a price.", fix)
            return {"input": parts[0], "output": parts[1]}
        return price

    @field_validator("base_url")
    @classmethod
    def _is_an_address(cls, address: str | None) -> str | None:
        if address is None:
            return None
        if holds_secret(address):
            raise Mistake(NO_PASSWORD, "Remove it, and put the server's key in VENIRE_SERVER_KEY.")
        parts = urlsplit(address)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            fix = "Write it like http://localhost:8000/v1."
            raise Mistake(f"'{address}' is not a server's address.", fix)
        return address.rstrip("/")

    @model_validator(mode="after")
    def _keys_fit_the_provider(self) -> Self:
        for key, providers in _ONLY_FOR.items():
            if getattr(self, key) is not None and self.provider not in providers:
                fix = f"Remove it. It is for {' and '.join(providers)}."
                raise Mistake(f"`{key}` has no effect on a {self.provider} model.", fix, key)
        return self
