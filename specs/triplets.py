"""Triplets of ranked responses."""

from typing import Self

from pydantic import model_validator

from venire.specs.base import Model
from venire.specs.probes import Accuracy
from venire.specs.puzzles import SIZES, SceneSet, Sizes, check_scene_sets
from venire.specs.written_triplets import WrittenTriplets


class Triplets(Model):
    """Three responses to one question about an image, from best to worst."""

    scenes: tuple[SceneSet, ...] = ()
    sizes: Sizes = SIZES
    """How far the wrong fact lies from the true one. Scenes take these in turn."""
    written: WrittenTriplets | None = None

    max_text_accuracy: Accuracy = 0.55
    """How often text alone may tell the correct response from the misperceived one."""

    @model_validator(mode="after")
    def _ids_differ(self) -> Self:
        check_scene_sets(self.scenes)
        return self
