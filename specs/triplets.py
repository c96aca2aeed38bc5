"""Triplets of ranked responses."""

from venire.specs.base import Model
from venire.specs.probes import Accuracy
from venire.specs.puzzles import SIZES, SceneSets, Sizes
from venire.specs.written_triplets import WrittenTriplets


class Triplets(Model):
    """Three responses to one question about an image, from best to worst."""

    scenes: SceneSets = ()
    sizes: Sizes = SIZES
    """How far the wrong fact lies from the true one. Scenes take these in turn."""
    written: WrittenTriplets | None = None

    max_text_accuracy: Accuracy = 0.55
    """How often text alone may tell the correct response from the misperceived one."""
