"""Grounding probes."""

from typing import Annotated

from pydantic import Field

from venire.specs.base import Model, Share
from venire.specs.dataset_probes import DatasetProbes, ImportedProbes
from venire.specs.photo_probes import PhotoProbes
from venire.specs.puzzles import SIZES, SceneSets, Sizes

Accuracy = Annotated[float, Field(ge=0.5, le=1)]


class Probes(Model):
    """Grounding probes, and the thresholds of their gates.

    A probe has an image, a true (clean) and a false (corrupted) reasoning trace, an edit that makes
    the false trace true, and a control edit that changes nothing that the traces say.
    """

    later_keys = ("dataset", "imported", "max_drawn_control_change")

    scenes: SceneSets = ()
    """Probes on scenes that venire renders, such as charts and clocks."""
    sizes: Sizes = SIZES
    """The sizes of edit. Each scene is edited once in each size."""
    photos: PhotoProbes | None = None
    """Probes on your own photographs."""
    dataset: DatasetProbes | None = None
    """Probes made from a dataset of images, questions and answers."""
    imported: ImportedProbes | None = None
    """Probes whose images you have already edited."""

    min_changed_area: Share = 0.0001
    """The smallest share of the image that an edit must change noticeably."""
    min_colour_distance: Annotated[float, Field(ge=0)] = 5
    """The smallest mean CIELAB colour distance that an edit must have over that area."""
    max_control_distance: Annotated[float, Field(ge=0)] = 3
    """The largest CIELAB distance allowed between a control and its original, in any small
    patch."""
    max_drawn_control_change: Annotated[float, Field(ge=0)] = 1.5
    """How much a model-generated control may change the image, as a multiple of the edit's
    change."""
    min_values: Annotated[int, Field(ge=2)] = 4
    """The smallest number of values that an edited attribute must be able to take."""
    max_share: Share = 0.5
    """The largest share of probes that may have the same value, within one type of edit, or have
    their edit in the same ninth of the image."""
    max_text_accuracy: Accuracy = 0.55
    """The highest accuracy with which text alone may tell the clean trace from the corrupted
    one."""
