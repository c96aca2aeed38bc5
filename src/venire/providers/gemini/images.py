"""The image provider behind `model: gemini/...`."""

import re
from collections.abc import Mapping
from math import ceil
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import Field

from venire._util.errors import InputError, did_you_mean
from venire._util.extras import require_extra
from venire.providers.errors import LostError
from venire.providers.gemini.failures import FOR_IMAGES
from venire.providers.gemini.models import BATCH_SHARE, MODELS, NAME_PATTERN, RETIRED
from venire.providers.gemini.replies import read_image_reply
from venire.providers.images import ImageRequest, ImageResult, ModelInfo, Price, checked_options
from venire.specs.base import Mistake, Model, Name, check_known
from venire.specs.generator import Generator

if TYPE_CHECKING:
    from venire.providers.gemini.client import Config, Content

_REQUESTS_PER_MINUTE = 60
_MAX_IN_FLIGHT = 64
_REPLY_BYTES_AT_1K = 2_000_000  # about 8 MB is reported at 2K
# Assumed for the expected price only.
_USUAL_THINKING_TOKENS = 300
_USUAL_BYTES_PER_TOKEN = 4
_USUAL_REFERENCE_TOKENS = 1120
_MAX_REFERENCE_TOKENS = 4480


class GeminiOptions(Model):
    size: Literal["1K", "2K", "4K", "8K"] = "1K"
    thinking_tokens: Annotated[int, Field(ge=0, le=30_000)] = 3000
    """How many tokens a reply may have beside its image. This bounds the price of a call."""
    api_version: Name | None = None
    """Default: that of google-genai."""


class GeminiImages:
    """A Gemini image model. No seed is sent: Gemini may ignore it, and some models reject it."""

    def __init__(self, generator: Generator, folder: Path) -> None:
        self._generator = generator
        self._options = checked_options(GeminiOptions, generator)
        self._model = MODELS.get(name := generator.model_name)
        if not re.fullmatch(NAME_PATTERN, name):
            raise Mistake(f"'{name}' is not a Gemini model.", did_you_mean(name, MODELS), "model")
        if self._model:
            check_known("size", self._options.size, self._model.image_tokens, "options", "size")

    def settings(self) -> Mapping[str, Any]:
        # `thinking_tokens` is only a ceiling, and raising it must not buy good images again.
        return self._options.model_dump(include={"size"}, exclude_defaults=True)

    def describe(self) -> ModelInfo:
        rate = self._generator.requests_per_minute or _REQUESTS_PER_MINUTE
        return ModelInfo(
            name=self._generator.model,
            methods=("edit", "neutral"),
            licence="Google's terms for the Gemini API",
            aspects=self._model.aspects if self._model else None,
            # Enough to keep up the rate with replies that take a minute.
            concurrency=min(ceil(rate), _MAX_IN_FLIGHT),
            requests_per_minute=rate,
            reply_bytes=_REPLY_BYTES_AT_1K * int(self._options.size[:-1]) ** 2,
        )

    def price(self, request: ImageRequest) -> Price | None:
        # Only a missing image is priced, so a study that has all of its own still opens.
        if (name := self._generator.model_name) in RETIRED:
            raise Mistake(f"Google has shut '{name}' down.", did_you_mean(name, MODELS), "model")
        if not (model := self._model):
            return None
        image = model.image_tokens[self._options.size]
        prompt, edit = len(request.prompt.encode()), request.reference is not None
        usual = prompt // _USUAL_BYTES_PER_TOKEN + edit * _USUAL_REFERENCE_TOKENS
        # At worst the model fills its reply with as many images as fit, and thinks for the rest.
        images, rest = divmod(image + self._options.thinking_tokens, image)
        thinking = min(_USUAL_THINKING_TOKENS, self._options.thinking_tokens)
        share = BATCH_SHARE if self._generator.batch else 1
        return Price(
            expected=share * model.usd(usual, thinking, image),
            at_most=share * model.usd(prompt + edit * _MAX_REFERENCE_TOKENS, rest, images * image),
        )

    def open(self) -> None:
        require_extra("gemini", "google.genai")
        from venire.providers.gemini.client import GeminiClient

        client = GeminiClient(self._generator, self._options.api_version, FOR_IMAGES)
        if self._generator.batch and client.on_vertex:
            client.close()
            fix = "Use a Gemini API key, or remove `batch: true`."
            raise InputError("venire cannot run batch jobs on Vertex AI.", fix=fix)
        self._client = client

    def send(self, request: ImageRequest) -> bytes:
        content, config = self._payload(request)
        raw = self._client.generate([("user", content)], config)
        # A proxy's sign-in page must not be kept as the answer, and use up an attempt.
        if not raw.lstrip().startswith(b"{"):
            raise LostError("What came back is not Gemini's reply. Check the address and proxy.")
        return raw

    def read(self, raw: bytes) -> ImageResult:
        return read_image_reply(raw, self._model)

    def close(self) -> None:
        self._client.close()

    def submit(self, label: str, requests: Mapping[str, ImageRequest]) -> str:
        payloads = {key: self._payload(request) for key, request in requests.items()}
        return self._client.submit(label, payloads)

    def find(self, label: str) -> str | None:
        return self._client.find(label)

    def collect(self, job: str) -> Mapping[str, bytes] | None:
        return self._client.collect(job)

    def _payload(self, request: ImageRequest) -> "tuple[Content, Config]":
        size = self._options.size
        config: dict[str, Any] = {
            "response_modalities": ["IMAGE"],
            "image_config": {"aspect_ratio": request.aspect, "image_size": size},
        }
        if self._model:
            tokens = self._model.image_tokens[size] + self._options.thinking_tokens
            config["max_output_tokens"] = tokens
        images = [request.reference] if request.reference else []
        return [*images, request.prompt], config
