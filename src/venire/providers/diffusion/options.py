"""The `options` of a diffusion model."""

import math
from typing import Annotated, Literal

from pydantic import Field

from venire.providers.diffusion.checkpoint import SDXL, Checkpoint
from venire.specs.base import Mistake, Model, Text
from venire.specs.generator import Generator

Offload = Literal["none", "model", "layers"]

_GRID = 16  # pipelines floor other sizes to this, with only a warning


class DiffusionOptions(Model):
    """What a spec may set under `generator.options`."""

    size: Annotated[int, Field(ge=64, le=4096)] | None = None
    """The side of a square image; other aspects get the same area. Default: the model's own."""
    steps: Annotated[int, Field(ge=1, le=1000)] | None = None
    guidance: Annotated[float, Field(ge=0)] | None = None
    negative_prompt: Text | None = None
    strength: Annotated[float, Field(gt=0, le=1)] = 0.75
    """For an edit with SDXL: the share of the steps that are run again."""
    revision: Text | None = None
    """A commit, tag or branch on the Hub."""
    dtype: Literal["bfloat16", "float16", "float32"] | None = None
    device: Annotated[str, Field(pattern=r"^(cpu|mps|cuda(:\d+)?)$")] | None = None
    offload: Offload | None = None
    """Default: as little as the GPU's memory allows."""


def dimensions(aspect: str, size: int) -> tuple[int, int]:
    """Width and height, with at most a square's area: FLUX.2 shrinks a larger reference."""
    across, down = map(int, aspect.split(":"))
    stretch = math.sqrt(across / down)
    width, height = (max(1, int(side / _GRID)) * _GRID for side in (size * stretch, size / stretch))
    return width, height


def check_supported(
    generator: Generator, options: DiffusionOptions, checkpoint: Checkpoint, steps: int | None
) -> None:
    """Raise a `Mistake` if this model cannot follow the spec."""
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
