"""Grounding probes."""

from typing import Annotated

from pydantic import Field

from venire.specs.base import Model, Share
from venire.specs.dataset_probes import DatasetProbes, ImportedProbes
from venire.specs.photo_probes import PhotoProbes
from venire.specs.puzzles import SIZES, SceneSets, Sizes

Accuracy = Annotated[float, Field(ge=0.5, le=1)]


class Probes(Model):
    """Images with an edit that makes a stated value true, and the thresholds of their gates."""

    later_keys = ("dataset", "imported", "max_drawn_control_change")

    scenes: SceneSets = ()
    sizes: Sizes = SIZES
    """Each scene is edited once in each of these sizes."""
    photos: PhotoProbes | None = None
    dataset: DatasetProbes | None = None
    imported: ImportedProbes | None = None

    min_changed_area: Share = 0.0001
    """The share of the image that an edit must change noticeably."""
    min_colour_distance: Annotated[float, Field(ge=0)] = 5
    """The least mean CIELAB distance over that area."""
    max_control_distance: Annotated[float, Field(ge=0)] = 3
    """The largest CIELAB distance that any small patch of a control may show."""
    max_drawn_control_change: Annotated[float, Field(ge=0)] = 1.5
    """How much a control that a model drew may change, as a multiple of what its edit does."""
    min_values: Annotated[int, Field(ge=2)] = 4
    """How many values an edited attribute must be able to take."""
    max_share: Share = 0.5
    """The largest share of one value within an edit, or of one ninth of the picture."""
    max_text_accuracy: Accuracy = 0.55
    """How often text alone may tell the clean trace from the corrupted one."""
