"""The provider behind `model: diffusers/...`. Only `open` imports torch and diffusers."""

import json
from collections.abc import Mapping
from functools import cached_property
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PIL import Image

from venire.core.errors import InputError
from venire.core.extras import require
from venire.providers.diffusion.checkpoint import SDXL, Checkpoint, read_checkpoint
from venire.providers.diffusion.options import Options
from venire.providers.diffusion.source import HubModel, LocalFolder, locate
from venire.providers.images import FREE, Drawing, ImageRequest, ModelInfo, Price, checked_options
from venire.specs.base import Mistake
from venire.specs.generator import Generator

if TYPE_CHECKING:
    from venire.providers.diffusion.painter import Painter


class DiffusionImages:
    """A raw reply is one line of JSON, the provenance, and then the PNG."""

    def __init__(self, generator: Generator, folder: Path) -> None:
        self._generator = generator
        self._folder = folder
        self._options = checked_options(Options, generator)
        self._painter: Painter | None = None
        self._origin: dict[str, Any] = {}

    @cached_property
    def _source(self) -> LocalFolder | HubModel:
        return locate(self._generator.model_name, self._options.revision, self._folder)

    def settings(self) -> Mapping[str, Any]:
        hardware = {"device", "dtype", "offload"}
        return self._options.model_dump(exclude_defaults=True, exclude=hardware)

    def describe(self) -> ModelInfo:
        checkpoint = read_checkpoint(self._source.name, self._source.on_disk())
        self._check(checkpoint, self._options.steps or checkpoint.steps)
        return ModelInfo(
            name=f"{self._generator.provider}/{self._source.name}",
            methods=checkpoint.methods,
            licence=checkpoint.licence,
            non_commercial=checkpoint.non_commercial,
            concurrency=2,  # one thread draws while the other encodes
            notes=_notes(checkpoint),
        )

    def price(self, request: ImageRequest) -> Price:
        return FREE

    def open(self) -> None:
        require("diffusion", "torch", "diffusers", "transformers", "accelerate")
        from venire.providers.diffusion.painter import Painter

        checkpoint = read_checkpoint(self._source.name, self._source.fetch_description())
        painter = Painter(self._source.name, checkpoint, self._options)
        try:
            self._check(checkpoint, painter.steps)
        except Mistake as mistake:
            where = ".".join(map(str, ("generator", *mistake.at)))
            raise InputError(mistake.what, where, mistake.fix) from None
        folder, revision = self._source.fetch_weights()
        painter.load(folder)
        self._painter = painter
        self._origin = {
            "revision": revision,
            "licence": checkpoint.licence,
            "non_commercial": checkpoint.non_commercial,
        }

    def send(self, request: ImageRequest) -> bytes:
        assert self._painter, "open() comes first"
        painting = self._painter.paint(request)
        raw = BytesIO()
        raw.write(json.dumps(self._origin | painting.provenance).encode() + b"\n")
        if painting.pixels is not None:
            Image.fromarray((painting.pixels * 255).round().astype("uint8")).save(raw, "PNG")
        return raw.getvalue()

    def read(self, raw: bytes) -> Drawing:
        header, _, image = raw.partition(b"\n")
        provenance = json.loads(header)
        if not image:
            return Drawing(None, "refused", "The model's filter withheld the image.", 0, provenance)
        return Drawing(image, usd=0, provenance=provenance)

    def close(self) -> None:
        if self._painter:
            from venire.providers.diffusion.placement import release_memory

            self._painter = None
            release_memory()

    def _check(self, checkpoint: Checkpoint, steps: int | None) -> None:
        method, options = self._generator.match, self._options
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
        if method == "switch" and (shared := self._generator.shared_steps or 1) >= steps:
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
