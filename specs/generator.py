"""How the images of a pair are made, matched and reviewed."""

from typing import Annotated, Literal

from pydantic import Field

from venire.specs.base import Model, Name, Text

SCENES = "scenes"


class Generator(Model):
    """What draws the images."""

    model: Text
    """`scenes` for the built-in renderer, or `<provider>/<model>`."""
    match: Literal["edit", "neutral", "noise", "switch"] = "edit"
    attempts: Annotated[int, Field(ge=1, le=20)] = 3
    """How often a pair is tried before it is listed as failed."""
    budget_usd: Annotated[float, Field(ge=0)] | None = None
    """The most that this workspace may ever spend."""

    @property
    def draws_scenes(self) -> bool:
        return self.model == SCENES


class Composition(Model):
    """What the images of a pair share."""

    aspect: Text = "1:1"
    lighting: Text | None = None
    camera: Text | None = None


class Review(Model):
    """A decision on one attempt at a pair."""

    concept: Name
    shown: Text
    decision: Literal["accept", "reject", "redo"]
    note: Text | None = None
