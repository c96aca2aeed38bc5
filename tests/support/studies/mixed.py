"""A small study with some of everything: files, generated pairs, probes and triplets."""

import pandas as pd

from tests.support.studies.generated import GENERATOR
from tests.support.studies.image_files import FileStudy

IN_FLIGHT = 2  # calls to a model at once
SCENES = [{"kind": "gauge", "count": 1}]


class MixedStudy(FileStudy):
    def __init__(self, folder):
        self.generator = GENERATOR | {"concurrency": IN_FLIGHT, "attempts": 1}
        concepts = [
            {
                "id": name,
                "subject": {"us": f"a western {name}", "cn": f"a Chinese {name}"},
                "prompt": {"en": "How fitting is this?", "zh": "这合适吗？"},
            }
            for name in ("soup", "cake")
        ]
        super().__init__(
            folder,
            groups=2,
            pairs={"generator": self.generator, "variants": ["us", "cn"], "concepts": concepts},
            probes={"sizes": ["large"], "scenes": SCENES},
            triplets={"scenes": SCENES},
            pools={"us": {"language": "en", "raters": 2}, "cn": {"language": "zh", "raters": 2}},
            baselines=["seer"],
        )

    def fail_first_attempt(self, gemini):
        """The soup's only attempt will not match."""
        gemini.seed = 1
        gemini.fault = lambda one: "unmatched" if one.reference and "soup" in one.prompt else None

    def allow_second_attempt(self, gemini):
        gemini.seed, gemini.fault = 2, lambda one: None
        self.generator["attempts"] = 2
        self.save()

    def rating_file(self, prefix="person"):
        """Two raters in each pool answer on the items as they are now."""
        versions = pd.read_csv(self.folder / "reports" / "versions.csv")
        self.ids = list(versions.loc[versions["current"].eq("yes"), "version"])
        self.ratings(raters=2, prefix=prefix).to_csv(
            path := self.folder / "ratings.csv", index=False
        )
        return path
