"""The settings of a chat model, which is asked about images and answers in text."""

import json
from typing import Annotated, Any, ClassVar, Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, ValidationInfo, field_validator, model_validator

from venire._util.redaction import NO_PASSWORD, holds_secret
from venire._util.text import join_words
from venire.specs.base import Mistake, Model, Name, Private, Text
from venire.specs.model_names import ModelSpec
from venire.specs.registry import CHAT, provider_class, registered

FREE = "free"
THINKING_TOKENS = 2000  # that a remote model gets by default

# Only some providers read these keys: remote ones, and those that list them as `spec_keys`.
_PROVIDER_KEYS = (
    *("base_url", "api_version", "price", "reasoning", "concurrency"),
    *("token_limit_field", "extra_body", "revision", "device", "tiles"),
)
_REMOTE_KEYS = ("price", "concurrency")
# The budget and the reading of replies rest on what venire sends under these.
_RESERVED = (
    *("model", "messages", "contents", "stream", "n", "temperature"),
    *("max_tokens", "max_completion_tokens"),
)
_NAMES = "`gemini/<name>`, `openai/<name>`, `anthropic/<name>` or `transformers/<Hub id or folder>`"


class TokenPrice(Model):
    """A model's price, in US dollars for a million tokens."""

    input: Annotated[float, Field(ge=0)]
    """The price of input tokens."""
    output: Annotated[float, Field(ge=0)]
    """The price of output tokens, which include thinking."""

    def usd(self, sent: int, received: int) -> float:
        return (sent * self.input + received * self.output) / 1e6


class ChatModel(ModelSpec):
    """A vision-language model, and the settings with which it is called."""

    later_keys = ("temperature", "token_limit_field", "extra_body")
    only_judges: ClassVar[tuple[str, ...]] = ("embedding", "python")  # which write no text

    model: Text
    """`gemini/<name>`, `openai/<name>`, `anthropic/<name>`, `transformers/<Hub id or folder>`, or a
    model from a plug-in provider."""
    price: TokenPrice | None = None
    """A remote model's list price, like `{input: 0.5, output: 3}`, or `free`."""
    budget_usd: Annotated[float, Field(ge=0)] | None = None
    """The cap, in US dollars, on all that this workspace ever spends, on all models together."""
    base_url: Annotated[Text | None, Private] = None
    """The address of an OpenAI-compatible server, like `http://localhost:8000/v1`."""
    requests_per_minute: Annotated[float, Field(gt=0)] | None = None
    """The rate limit. Default: 60 for a hosted API, and no limit with a `base_url`."""
    concurrency: Annotated[int, Field(ge=1, le=256)] | None = None
    """The maximum number of calls in flight to a remote model. Default: 8."""
    timeout_seconds: Annotated[float, Field(gt=0)] = 300
    """How long to wait for a remote model's answer."""
    thinking_tokens: Annotated[int, Field(ge=0, le=200_000)] | None = None
    """The tokens that a reply may use for thinking, on top of its answer. Default: 2,000, and 0 for
    `transformers`."""
    image_tokens: Annotated[int, Field(ge=1)] = 5000
    """An upper bound on the tokens billed for one image, used to reserve each call's cost."""
    reasoning: Name | None = None
    """OpenAI's or Claude's reasoning effort, or Gemini's thinking level, like `low`."""
    temperature: Annotated[float, Field(ge=0, le=2)] | None = 0
    """The sampling temperature. With `none`, the request has no temperature. If a model rejects 0,
    it is asked again without one."""
    token_limit_field: Literal["max_tokens", "max_completion_tokens"] | None = None
    """The request field that holds the token limit. Default with a `base_url`: `max_tokens`, unless
    the server demands the other."""
    extra_body: dict[str, Any] | None = None
    """Extra JSON keys for each request, like `{enable_thinking: false}`."""
    api_version: Name | None = None
    """The version of the Gemini API. Default: the one that google-genai uses."""
    revision: Text | None = None
    """For a local model: its branch, tag or commit on the Hub."""
    device: Annotated[Text | None, Private] = None
    """For a local model: the device, like `cuda:1`. Default: the best that PyTorch finds."""
    tiles: bool | None = None
    """Whether a local model's processor splits an image into tiles, as SmolVLM's does. `false` is
    far faster."""

    @property
    def remote(self) -> bool:
        """Whether a service runs the model, and not this machine or its cluster."""
        return bool(provider_class(CHAT, self.provider).remote)

    @property
    def constrains(self) -> bool:
        """Whether the model can be held to the allowed answers (constrained decoding)."""
        return not self.remote and bool(provider_class(CHAT, self.provider).constrains)

    def output_tokens(self, answer_tokens: int) -> int:
        """The longest reply that is allowed, for an answer of this length."""
        usual = THINKING_TOKENS if self.remote else 0
        return answer_tokens + (usual if self.thinking_tokens is None else self.thinking_tokens)

    @field_validator("model")
    @classmethod
    def _names_a_provider(cls, model: str, info: ValidationInfo) -> str:
        provider, _, name = model.partition("/")
        if not name:
            fix = f"Write {_NAMES}."
            raise Mistake(f"'{model}' does not name a provider and a model.", fix)
        if provider in cls.only_judges:
            raise Mistake(f"A model of the provider '{provider}' can only judge.", f"Use {_NAMES}.")
        if not _in_release(info) and not hasattr(provider_class(CHAT, provider), "spec_keys"):
            fix = "Its class must derive from venire.providers.chat.ChatProvider."
            raise Mistake(f"The provider '{provider}' is no chat provider.", fix)
        return model

    @field_validator("temperature", mode="before")
    @classmethod
    def _none_in_words(cls, temperature: object) -> object:
        return None if str(temperature).lower() == "none" else temperature

    @field_validator("extra_body", mode="before")
    @classmethod
    def _as_json(cls, body: object) -> object:
        """Also from the command line's text."""
        try:
            body = json.loads(body if isinstance(body, str) else json.dumps(body))
        except (ValueError, TypeError):
            fix = "Write it like '{\"enable_thinking\": false}'."
            raise Mistake("This is not a JSON object.", fix) from None
        for key in (key for key in _RESERVED if isinstance(body, dict) and key in body):
            fix = "Remove it. See `temperature`, `thinking_tokens` and `token_limit_field`."
            raise Mistake(f"venire sets '{key}' itself.", fix)
        return body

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
    def _keys_fit_the_provider(self, info: ValidationInfo) -> Self:
        if _in_release(info):
            return self
        for key in _PROVIDER_KEYS:
            if getattr(self, key) is not None and not _reads(self.provider, key):
                others = registered(CHAT).keys() - ChatModel.only_judges
                readers = [name for name in others if _reads(name, key)]
                fix = f"Remove it. It is for {join_words(sorted(readers))}."
                raise Mistake(f"`{key}` has no effect on a {self.provider} model.", fix, key)
        return self


def _in_release(info: ValidationInfo) -> bool:
    """Only a release's spec is read from JSON. It must open where its plug-ins are missing."""
    return info.mode == "json"


def _reads(provider: str, key: str) -> bool:
    try:
        kind = provider_class(CHAT, provider)
        return bool(key in kind.spec_keys or (kind.remote and key in _REMOTE_KEYS))
    except (Mistake, AttributeError):  # a broken plug-in that the user did not name
        return False
