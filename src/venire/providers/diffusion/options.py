"""The `options` of a diffusion model."""

import math
from typing import Annotated, Literal

from pydantic import Field

from venire.specs.base import Model, Text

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
