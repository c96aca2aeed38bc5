"""The provider behind `model: diffusers/...`. Only loading imports torch and diffusers."""

import json
from collections.abc import Mapping
from functools import cached_property, partial
from io import BytesIO
from pathlib import Path
from typing import Any

from PIL import Image

from venire._util.errors import InputError
from venire._util.extras import require_extra
from venire.providers.diffusion.checkpoint import SDXL, Checkpoint, read_checkpoint
from venire.providers.diffusion.options import DiffusionOptions
from venire.providers.diffusion.source import fetch_description, fetch_weights, on_disk
from venire.providers.images import (
    FREE,
    ImageRequest,
    ImageResult,
    ModelInfo,
    Price,
    checked_options,
)
from venire.providers.local.packed import Packed
from venire.providers.local.weights import HubModel, Weights, locate
from venire.specs.base import Mistake
from venire.specs.generator import Generator


class DiffusionImages:
    """A raw reply is one line of JSON, the provenance, and then the PNG."""

    def __init__(self, generator: Generator, folder: Path) -> None:
        self._generator = generator
        self._folder = folder
        self._options = checked_options(DiffusionOptions, generator)
        self._pipeline: _Pipeline | None = None

    @cached_property
    def _weights(self) -> Weights:
        return locate(self._generator.model, self._options.revision, self._folder)

    def settings(self) -> Mapping[str, Any]:
        hardware = {"device", "dtype", "offload"}
        return self._options.model_dump(exclude_defaults=True, exclude=hardware)

    def describe(self) -> ModelInfo:
        checkpoint = read_checkpoint(self._weights.name, on_disk(self._weights))
        _check(self._generator, self._options, checkpoint, self._options.steps or checkpoint.steps)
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

    def packed(self) -> Packed[ImageRequest]:
        weights = self._weights
        if isinstance(weights, HubModel):
            weights = HubModel(weights.name, fetch_description(weights).name)
        return Packed(partial(_Pipeline, self._generator, self._options), weights)

    def open(self) -> None:
        self._pipeline = _Pipeline(self._generator, self._options, self._weights)

    def send(self, request: ImageRequest) -> bytes:
        assert self._pipeline, "open() comes first"
        return self._pipeline.send(request)

    def read(self, raw: bytes) -> ImageResult:
        header, _, image = raw.partition(b"\n")
        provenance = json.loads(header)
        if not image:
            return ImageResult(
                None, "refused", "The model's filter withheld the image.", 0, provenance
            )
        return ImageResult(image, usd=0, provenance=provenance)

    def close(self) -> None:
        if self._pipeline:
            self._pipeline.close()
        self._pipeline = None


class _Pipeline:
    """Making one downloads and loads the weights."""

    def __init__(self, generator: Generator, options: DiffusionOptions, weights: Weights) -> None:
        require_extra("diffusion", "torch", "diffusers", "transformers", "accelerate")
        from venire.providers.diffusion.painter import Painter

        checkpoint = read_checkpoint(weights.name, fetch_description(weights))
        self._painter = Painter(weights.name, checkpoint, options)
        try:
            _check(generator, options, checkpoint, self._painter.steps)
        except Mistake as mistake:
            where = ".".join(map(str, ("generator", *mistake.at)))
            raise InputError(mistake.what, where, mistake.fix) from None
        folder, revision = fetch_weights(weights)
        self._painter.load(folder)
        self._origin = {
            "revision": revision,
            "licence": checkpoint.licence,
            "non_commercial": checkpoint.non_commercial,
        }

    def send(self, request: ImageRequest) -> bytes:
        painting = self._painter.paint(request)
        raw = BytesIO()
        raw.write(json.dumps(self._origin | painting.provenance).encode() + b"\n")
        if painting.pixels is not None:
            Image.fromarray((painting.pixels * 255).round().astype("uint8")).save(raw, "PNG")
        return raw.getvalue()

    def close(self) -> None:
        from venire.providers.local.devices import release_memory

        del self._painter
        release_memory()


def _check(
    generator: Generator, options: DiffusionOptions, checkpoint: Checkpoint, steps: int | None
) -> None:
    method = generator.match
    if method not in checkpoint.methods:
        fix = "Write `match: noise`, or choose FLUX.2-klein or SDXL, which have every method."
        raise Mistake(f"{checkpoint.pipeline} cannot match by '{method}'.", fix, "match")
    redraws = checkpoint.pipeline == SDXL and method in ("edit", "neutral")
    if "strength" in options.model_fields_set and checkpoint.pipeline and not redraws:
        what = "Only an edit with SDXL has a strength."
        raise Mistake(what, "Remove this key.", "options", "strength")
    if steps is None:
        return
    if redraws and steps * options.strength < 1:
        what = f"At a strength of {options.strength:g}, an edit runs none of {steps} steps."
        raise Mistake(what, "Raise `strength` or `steps`.", "options", "strength")
    if method == "switch" and (shared := generator.shared_steps or 1) >= steps:
        what = f"Sharing {shared} of {steps} steps would give every variant the same image."
        raise Mistake(what, "Share fewer steps, or raise `options.steps`.", "shared_steps")


def _notes(checkpoint: Checkpoint) -> tuple[str, ...]:
    notes = []
    if checkpoint.pipeline is None:
        notes.append("The model's methods are checked when `build` first reaches the Hub.")
    if checkpoint.licence is None:
        notes.append("The model's licence is unknown. Check that you may publish its images.")
    if checkpoint.pipeline == SDXL:
        notes.append("SDXL reads only the first 77 tokens of a prompt, about 55 words.")
    return tuple(notes)
