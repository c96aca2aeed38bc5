"""Small studies of images that say, in their first pixel, which item they are."""

import io
from pathlib import Path

import numpy as np
import yaml
from PIL import Image

from venire import Benchmark
from venire.specs.loader import load_spec
from venire.study.assemble import assemble_study
from venire.workspace.pseudonyms import pseudonyms
from venire.workspace.records.annotation import TASKS
from venire.workspace.store import open_workspace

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


class RatingStudy:
    def __init__(self, folder, pairs=4, *, names=None, **spec):
        self.folder = Path(folder)
        self.items = names or [f"dish{n}-{variant}" for n in range(pairs) for variant in VARIANTS]
        self.bench, self.annotate = Benchmark(folder), Benchmark(folder).annotate
        (self.folder / "images").mkdir(parents=True)
        for item in self.items:
            self.draw(item)
        self.spec = {
            "name": "dishes",
            "version": "1.0.0",
            "images": {"folder": "images", "pattern": "{item}" if names else "{group}-{variant}"},
            "pools": {"us": {"raters": 3}},
            "questions": QUESTIONS,
        }
        self.edit(**spec)
        self.bench.build()

    def draw(self, item, edition=0):
        number = self.items.index(item)
        blocks = np.random.default_rng([number, edition]).integers(0, 256, (8, 8, 3), np.uint8)
        image = Image.fromarray(blocks).resize((256, 256), Image.Resampling.NEAREST)
        image.putpixel((0, 0), (number, edition, 0))
        image.save(self.folder / "images" / f"{item}.png")

    def replace(self, item):
        self.draw(item, edition=1)
        self.edit(replace=[item])
        self.bench.build()

    def edit(self, **keys):
        self.spec |= keys
        text = yaml.safe_dump(self.spec, allow_unicode=True, sort_keys=False)
        (self.folder / "venire.yaml").write_text(text, "utf-8")

    def item_in(self, image):
        return self.items[Image.open(io.BytesIO(image)).getpixel((0, 0))[0]]

    def assembled(self):
        with open_workspace(self.folder / "workspace", write=False) as workspace:
            return assemble_study(load_spec(self.folder), workspace)

    def tasks(self):
        with open_workspace(self.folder / "workspace", write=False) as workspace:
            return workspace.records(TASKS)

    def counting(self):
        """The ratings that count, by who gave them, the item and the question."""
        with open_workspace(self.folder / "workspace", write=False) as workspace:
            people = {alias: who for (_, who), alias in pseudonyms(workspace).items()}
        rows = self.assembled().ratings.itertuples()
        return {(people[row.rater], row.item_id, row.question): row.value for row in rows}

    def set_aside(self):
        """As the report counts it."""
        outcomes = self.assembled().tables["outcomes"]
        return (
            outcomes[outcomes["stage"].eq("annotate")].groupby("outcome")["count"].sum().to_dict()
        )
