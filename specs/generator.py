"""How the images of a pair are made, matched and reviewed."""

import re
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from venire.specs.base import Mistake, Model, Name, Text
from venire.specs.model_names import ModelSpec

SCENES = "scenes"

Method = Literal["edit", "neutral", "noise", "switch"]


class Generator(ModelSpec):
    """An image model, and the settings with which it is called."""

    model: Text
    """`scenes` for the built-in renderer, or `<provider>/<model>`."""
    match: Method = "edit"
    """How the images of a pair are matched. `edit` generates one variant and edits it into the
    others. `neutral` edits every variant from one neutral image. With a diffusion model, `noise`
    shares the starting noise, and `switch` also shares the first denoising steps."""
    shared_steps: Annotated[int, Field(ge=1)] | None = None
    """For `switch`: the number of steps that the variants share. Default: set by the provider."""
    options: dict[str, Any] = Field(default_factory=dict)
    """Settings that are specific to the provider."""
    attempts: Annotated[int, Field(ge=1, le=20)] = 3
    """How many times a pair is tried before it is listed as failed."""
    budget_usd: Annotated[float, Field(ge=0)] | None = None
    """The cap, in US dollars, on all that this workspace ever spends."""
    price_usd: Annotated[float, Field(gt=0)] | None = None
    """The most that one call costs. Set it if venire's price for the model is missing or wrong."""
    requests_per_minute: Annotated[float, Field(gt=0)] | None = None
    """The rate limit. Default: set by the provider."""
    concurrency: Annotated[int, Field(ge=1, le=256)] | None = None
    """The maximum number of calls in flight. Default: set by the provider."""
    timeout_seconds: Annotated[float, Field(gt=0)] = 300
    """How long to wait for a remote model's answer."""
    batch: bool = False
    """Whether to use the provider's batch API, which is cheaper and slower."""

    @property
    def draws_scenes(self) -> bool:
        return self.model == SCENES

    @field_validator("model")
    @classmethod
    def _names_a_provider(cls, model: str) -> str:
        if model != SCENES and not re.fullmatch(r"[^/]+/.+", model):
            fix = "Write `scenes`, or provider and model, like `gemini/gemini-3-pro-image`."
            raise Mistake(f"'{model}' does not name a provider and a model.", fix)
        return model


class Composition(Model):
    """What the images of a pair have in common."""

    aspect: Text = "1:1"
    """The aspect ratio, as width to height, like `4:3`."""
    lighting: Text | None = None
    """The lighting, in words for the image model."""
    camera: Text | None = None
    """The viewpoint and framing, in words for the image model."""
    setting: Text | None = None
    """The surroundings and the background."""
    style: Text = "a realistic photograph"
    """The visual style."""

    @field_validator("aspect")
    @classmethod
    def _is_a_ratio(cls, aspect: str) -> str:
        if not re.fullmatch(r"[1-9][0-9]?:[1-9][0-9]?", aspect):
            raise Mistake(f"'{aspect}' is no aspect ratio.", 'Write width to height, like "4:3".')
        return aspect


class Review(Model):
    """Your decision on one attempt to generate a pair."""

    concept: Name
    """The concept's id."""
    shown: Text
    """Identifies the exact images that you reviewed. The review page fills it in."""
    decision: Literal["accept", "reject", "redo"]
    """`accept` uses these images, `reject` leaves the pair out, and `redo` generates it again."""
    note: Text | None = None
    """Your comment. For a rejected pair, it is released as the reason."""
