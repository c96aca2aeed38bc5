"""How the images of a pair are made, matched and reviewed."""

import re
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from venire.specs.base import Mistake, Model, Name, Text
from venire.specs.model_names import ModelSpec

SCENES = "scenes"

Method = Literal["edit", "neutral", "noise", "switch"]


class Generator(ModelSpec):
    """The image model, and how it is called."""

    model: Text
    """`scenes` for the built-in renderer, or `<provider>/<model>`."""
    match: Method = "edit"
    """`edit` draws one variant and edits it into the others, and `neutral` edits all from one
    neutral image. With diffusion, `noise` shares the starting noise, and `switch` also the first
    steps."""
    shared_steps: Annotated[int, Field(ge=1)] | None = None
    """For `switch`: how many steps the variants share. Default: the provider's choice."""
    options: dict[str, Any] = Field(default_factory=dict)
    """The provider's own settings."""
    attempts: Annotated[int, Field(ge=1, le=20)] = 3
    """How often a pair is tried before it is listed as failed."""
    budget_usd: Annotated[float, Field(ge=0)] | None = None
    """The most that this workspace may ever spend."""
    price_usd: Annotated[float, Field(gt=0)] | None = None
    """What one call costs at most, for a model whose price venire does not know or has wrong."""
    requests_per_minute: Annotated[float, Field(gt=0)] | None = None
    """Default: the provider's choice."""
    concurrency: Annotated[int, Field(ge=1, le=256)] | None = None
    """The most calls in flight at once. Default: the provider's choice."""
    timeout_seconds: Annotated[float, Field(gt=0)] = 300
    """How long to wait for a remote model's answer."""
    batch: bool = False
    """Use the provider's cheaper and slower batch service."""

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
    """What the images of a pair share."""

    aspect: Text = "1:1"
    """Width to height, like `4:3`."""
    lighting: Text | None = None
    camera: Text | None = None
    setting: Text | None = None
    """The surroundings and the background."""
    style: Text = "a realistic photograph"

    @field_validator("aspect")
    @classmethod
    def _is_a_ratio(cls, aspect: str) -> str:
        if not re.fullmatch(r"[1-9][0-9]?:[1-9][0-9]?", aspect):
            raise Mistake(f"'{aspect}' is no aspect ratio.", 'Write width to height, like "4:3".')
        return aspect


class Review(Model):
    """A decision on one attempt at a pair."""

    concept: Name
    shown: Text
    """Names the images that were judged. The review page fills it in."""
    decision: Literal["accept", "reject", "redo"]
    note: Text | None = None
