"""A study of pairs that an image model generates."""

import json
import subprocess

from tests.support.cli import start_cli
from tests.support.studies.folder import StudyFolder
from venire.builders.build import build_all
from venire.builders.pairs.review_status import attempts_of
from venire.specs.loader import load_spec

GENERATOR = {"model": "gemini/gemini-3-pro-image", "budget_usd": 100, "requests_per_minute": 60_000}


class GeneratedStudy(StudyFolder):
    """`generator`, `concepts` and `pairs` are parts of `data`. A plan or a build saves them."""

    def __init__(self, folder, concepts=2, variants=("us", "cn"), **generator):
        self.generator = GENERATOR | generator
        self.concepts = [
            {
                "id": f"c{number}",
                "category": ("food", "fashion", "buildings")[3 * number // concepts],
                "subject": {name: f"{name} thing {number}" for name in (*variants, "neutral")},
                "prompt": {"en": "How fitting is this?"},
            }
            for number in range(concepts)
        ]
        self.pairs = {
            "generator": self.generator,
            "variants": list(variants),
            "concepts": self.concepts,
        }
        super().__init__(
            folder,
            pairs=self.pairs,
            pools={"us": {"language": "en", "raters": 2}},
            questions={"fit": {"scale": [1, 5], "text": "from-item"}},
        )

    def plan(self):
        self.save()
        return super().plan()

    def build(self, **options):
        self.save()
        return super().build(**options)

    def build_until_stopped(self):
        """The build's report, and the error that stopped it or None."""
        with self.save().workspace(write=True) as workspace:
            return build_all(load_spec(self.spec), workspace)

    def start_build(self):
        """A build in another process, with its errors in a pipe of bytes."""
        return start_cli("build", self.save().folder, stderr=subprocess.PIPE, text=False)

    def review(self, *rows):
        """Add rows of concept, shown, decision and perhaps a note."""
        path = self.folder / "review.csv"
        earlier = path.read_text() if path.exists() else "concept,shown,decision,note\n"
        path.write_text(earlier + "".join(",".join((*row, "")[:4]) + "\n" for row in rows))
        self.pairs["review"] = path.name

    def column(self, name):
        """A column of the stored items, by item."""
        items = self.stored_table("items")
        return dict(zip(items["item_id"], items[name], strict=True))

    def provenance(self, item):
        return json.loads(self.column("provenance")[item])

    def attempts(self, concept):
        with self.save().workspace() as workspace:
            return attempts_of(load_spec(self.spec).spec, workspace)[concept]
