"""A study to send out to raters, whose images say in their first pixel which item they are."""

import io

import numpy as np
from PIL import Image

from tests.support.studies.folder import StudyFolder
from venire.workspace.records.annotation import TASKS

VARIANTS = ("north", "south")
AWKWARD = "Worth $5 & <b>more</b>, or $price? 值吗"
QUESTIONS = {
    "worth": {
        "scale": [1, 5],
        "text": {"en": AWKWARD, "zh": f"请问：{AWKWARD}"},
        "labels": {"en": {1: "Under $5", 5: 'A & <b>"B"</b>'}, "zh": {1: "不到 $5", 5: "非常值"}},
    },
    "place": {"scale": [-2, 2], "text": {"en": "Where is it?", "zh": "在哪里？"}},
}


class RatingStudy(StudyFolder):
    """It is built already."""

    def __init__(self, folder, pairs=4, *, names=None, **keys):
        usual = {
            "name": "dishes",
            "images": {"folder": "images", "pattern": "{item}" if names else "{group}-{variant}"},
            "pools": {"us": {"raters": 3}},
            "questions": QUESTIONS,
        }
        super().__init__(folder, **usual | keys)
        (self.folder / "images").mkdir()
        self.ids = names or [f"dish{n}-{variant}" for n in range(pairs) for variant in VARIANTS]
        for item in self.ids:
            self._draw(item, version=0)
        self.build()

    def replace(self, item):
        """Give an item another image."""
        self._draw(item, version=1)
        self.edit(replace=[item]).build()

    def item_in(self, image):
        return self.ids[Image.open(io.BytesIO(image)).getpixel((0, 0))[0]]

    def tasks(self):
        with self.workspace() as workspace:
            return workspace.records(TASKS)

    def set_aside(self):
        """The answers that were left out, by reason, as the report counts them."""
        outcomes = self.table("outcomes").query("stage == 'annotate'")
        return outcomes.groupby("outcome")["count"].sum().to_dict()

    def _draw(self, item, version):
        number = self.ids.index(item)
        blocks = np.random.default_rng([number, version]).integers(0, 256, (8, 8, 3), np.uint8)
        image = Image.fromarray(blocks).resize((256, 256), Image.Resampling.NEAREST)
        image.putpixel((0, 0), (number, version, 0))
        image.save(self.folder / "images" / f"{item}.png")
