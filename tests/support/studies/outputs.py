"""A study of models' outputs, each of which says how good it is."""

import io
import json
import re
from itertools import combinations

import numpy as np
import pandas as pd
from PIL import Image

from tests.support.images import make_image
from tests.support.studies.folder import StudyFolder
from venire._util.hashing import seed_from

STRENGTH = {"zephyr-9b": 6.5, "mistle-3b": 5.0, "nimbus-1b": 3.5}
BETTER = {"better": {"compare": ["a", "b", "tie"], "text": "Which is better?"}}
QUALITY = {"quality": {"scale": [1, 9], "text": "How good is it?"}}
WHY = {"why": {"free_text": True, "optional": True, "text": "Why?"}}


def outputs(prompts=12):
    """A row for each prompt and model. A response's length says nothing of its quality."""
    rows = []
    for number in range(prompts):
        rng = np.random.default_rng(seed_from("outputs", number))
        lengths = rng.permutation(len(STRENGTH))
        for (model, strength), length in zip(STRENGTH.items(), lengths, strict=True):
            quality = np.clip(strength + rng.normal(0, 1.5), 1, 9)
            response = f"Quality {quality:.3f}." + " More." * (1 + length)
            row = {"id": f"q{number:03d}-{model[0]}", "prompt": f"Question {number}?"}
            rows.append(row | {"response": response, "model": model})
    return rows


def battles(prompts=12):
    """Every two outputs on each prompt. The stronger model is always on side a."""
    return [
        {"id": a["id"] + b["model"][0], "prompt": a["prompt"]}
        | {f"{key}_{side}": row[key] for side, row in (("a", a), ("b", b)) for key in _OWN}
        for a, b in combinations(outputs(prompts), 2)
        if a["prompt"] == b["prompt"]
    ]


_OWN = ("response", "model")


def qualities(text):
    """Of the responses in a text, in their order."""
    return [float(found) for found in re.findall(r"Quality (\d\.\d+)", text)]


def quality_of_image(data):
    return Image.open(io.BytesIO(data)).getpixel((0, 0))[0] / 25


class OutputStudy(StudyFolder):
    """Its table is `rows`, by default of battles. It is not built yet."""

    def __init__(self, folder, rows=None, **keys):
        usual = {"items": {"file": "rows.jsonl"}, "pools": {"us": {"raters": 4}}}
        super().__init__(folder, **usual | {"questions": BETTER} | keys)
        self.write(battles() if rows is None else rows)

    def write(self, rows):
        self.rows = rows
        lines = (json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
        (self.folder / "rows.jsonl").write_text("".join(lines), "utf-8")
        return self

    def with_images(self):
        """Give each battle an input image, and outputs that are images of different sizes."""
        for row in self.rows:
            row["image"] = self._saved(make_image(row["prompt"]), row["id"][:4])
            for side, size in (("a", 96), ("b", 320)):
                response = row.pop(f"response_{side}")
                image = make_image(row["prompt"], response, size)
                image.putpixel((0, 0), (round(25 * qualities(response)[0]), 0, 0))
                row[f"image_{side}"] = self._saved(image, f"{row['id']}-{row[f'model_{side}']}")
        return self.write(self.rows)

    def _saved(self, image, name):
        image.save(self.folder / f"{name}.png")
        return f"{name}.png"

    def votes(self, lead=None, pool="us", raters=4, noise=1.0):
        """A user's table. `lead(row, order)` is how far a is ahead of b; by default, in quality."""
        lead = lead or quality_lead
        rng, rows = np.random.default_rng(seed_from("votes", pool)), []
        for position, row in enumerate(self.rows):
            for rater in range(raters):
                order = ("a,b", "b,a")[(position + rater) % 2]
                seen = lead(row, order) + rng.normal(0, noise)
                vote = "tie" if abs(seen) < 0.3 else "ab"[int(seen < 0)]
                rows.append((row["id"], f"{pool}{rater}@example.org", pool, "better", order, vote))
        return pd.DataFrame(rows, columns=["item", "rater", "pool", "question", "order", "value"])

    def voted(self, *arguments, **options):
        """Build, and import `votes` for the pool."""
        self.build()
        self.annotate.import_ratings(self.votes(*arguments, **options))
        return self


def quality_lead(row, order=None):
    return qualities(row["response_a"])[0] - qualities(row["response_b"])[0]


def length_lead(row, order=None):
    return len(row["response_a"]) - len(row["response_b"])
