"""The provider behind `model: diffusers/...`. Only loading imports torch and diffusers."""

import json
from collections.abc import Mapping
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from venire._util.extras import require_extra
from venire.providers.diffusion.checkpoint import SDXL, Checkpoint, read_checkpoint
from venire.providers.diffusion.download import fetch_description, on_disk
from venire.providers.diffusion.options import DiffusionOptions, check_supported
from venire.providers.images import (
    FREE,
    ImageRequest,
    ImageResult,
    ModelInfo,
    Price,
    checked_options,
)
from venire.providers.local.portable import LoadedModel, PortableModel
from venire.providers.local.weights import HubModel, Weights, locate
from venire.specs.generator import Generator


class DiffusionImages:
    """A local diffusion model. A raw reply is the provenance as a line of JSON, then the PNG."""

    def __init__(self, generator: Generator, folder: Path) -> None:
        self._generator, self._folder = generator, folder
        self._options = checked_options(DiffusionOptions, generator)

    @cached_property
    def _weights(self) -> Weights:
        return locate(self._generator.model, self._options.revision, self._folder)

    def settings(self) -> Mapping[str, Any]:
        hardware = {"device", "dtype", "offload"}
        return self._options.model_dump(exclude_defaults=True, exclude=hardware)

    def describe(self) -> ModelInfo:
        checkpoint = read_checkpoint(self._weights.name, on_disk(self._weights))
        steps = self._options.steps or checkpoint.steps
        check_supported(self._generator, self._options, checkpoint, steps)
        return ModelInfo(
            name=f"{self._generator.provider}/{self._weights.name}",
            methods=checkpoint.methods,
            licence=checkpoint.licence,
            non_commercial=checkpoint.non_commercial,
            concurrency=2,  # one thread draws while the other encodes
            notes=_notes(checkpoint),
        )

    def price(self, request: ImageRequest) -> Price:
        return FREE

    def packed(self) -> PortableModel[ImageRequest]:
        weights = self._weights
        if isinstance(weights, HubModel):
            weights = HubModel(weights.name, fetch_description(weights).name)
        return PortableModel(partial(_load, self._generator, self._options), weights)

    def open(self) -> None:
        self._pipeline = _load(self._generator, self._options, self._weights)

    def send(self, request: ImageRequest) -> bytes:
        return self._pipeline.send(request)

    def read(self, raw: bytes) -> ImageResult:
        header, _, image = raw.partition(b"\n")
        provenance = json.loads(header)
        if image:
            return ImageResult(image, usd=0, provenance=provenance)
        return ImageResult(None, "refused", "The model's filter withheld the image.", 0, provenance)

    def close(self) -> None:
        self._pipeline.close()


def _load(
    generator: Generator, options: DiffusionOptions, weights: Weights
) -> LoadedModel[ImageRequest]:
    require_extra("diffusion", "torch", "diffusers", "transformers", "accelerate")
    from venire.providers.diffusion.pipeline import LoadedPipeline

    return LoadedPipeline(generator, options, weights)


def _notes(checkpoint: Checkpoint) -> tuple[str, ...]:
    notes = []
    if checkpoint.pipeline is None:
        notes.append("The model's methods are checked when `build` first reaches the Hub.")
    if checkpoint.licence is None:
        notes.append("The model's licence is unknown. Check that you may publish its images.")
    if checkpoint.pipeline == SDXL:
        notes.append("SDXL reads only the first 77 tokens of a prompt, about 55 words.")
    return tuple(notes)
