"""A study of image files, with simulated ratings to import."""

import numpy as np
import pandas as pd

from tests.support.images import make_image
from tests.support.studies.folder import StudyFolder
from venire._util.hashing import seed_from

QUESTION = {"scale": [1, 5], "text": {"en": "How good?", "zh": "有多好？"}}


class FileStudy(StudyFolder):
    """Pairs of image files, two pools and one question. It is not built yet."""

    def __init__(self, folder, groups=12, variants=("us", "cn"), **keys):
        usual = {
            "images": {"folder": "images", "pattern": "{group}_{variant}"},
            "pools": {"us": {"language": "en"}, "cn": {"language": "zh"}},
            "questions": {"liking": QUESTION},
        }
        super().__init__(folder, **usual | keys)
        (folder / "images").mkdir()
        self.ids = []
        for group in (f"g{number:02d}" for number in range(groups)):
            for variant in variants:
                make_image(group, variant).save(self.file(group, variant))
                self.ids.append(f"{group}-{variant}")

    def file(self, group, variant):
        return self.folder / "images" / f"{group}_{variant}.png"

    def ratings(self, true_score=None, question="liking", raters=5, noise=0.4, prefix="person"):
        """A user's table of ratings around `true_score(pool, item)`. By default pools disagree."""
        true_score = true_score or random_score
        rng = np.random.default_rng(seed_from(question, prefix))
        rows = [
            (item, f"{prefix}{n}@{pool}.example.org", pool, question, true_score(pool, item))
            for pool in self.data["pools"]
            for item in self.ids
            for n in range(raters)
        ]
        frame = pd.DataFrame(rows, columns=["item", "rater", "pool", "question", "value"])
        noisy = frame["value"] + rng.normal(0, noise, len(frame))
        return frame.assign(value=noisy.round().clip(1, 5).astype(int))

    def rated(self, **options):
        """Build, and import `ratings(**options)`."""
        self.build()
        self.annotate.import_ratings(self.ratings(**options))
        return self


def random_score(*seed):
    return np.random.default_rng(seed_from(*seed)).uniform(0.8, 5.2)
