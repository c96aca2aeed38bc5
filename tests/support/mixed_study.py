"""A small study with some of everything: files, generated pairs, probes and triplets."""

import pandas as pd

from tests.support.fake_servers.chat import PRICE
from tests.support.studies import Study
from venire._util.hashing import seed_from

IN_FLIGHT = 2
SCENES = [{"kind": "gauge", "count": 1}]


class MixedStudy(Study):
    def __init__(self, folder):
        self.generator = {
            "model": "gemini/gemini-3-pro-image",
            "budget_usd": 100,
            "requests_per_minute": 60_000,
            "concurrency": IN_FLIGHT,
            "attempts": 1,
        }
        self.concepts = [
            {
                "id": name,
                "subject": {"us": f"a western {name}", "cn": f"a Chinese {name}"},
                "prompt": {"en": "How fitting is this?", "zh": "这合适吗？"},
            }
            for name in ("soup", "cake")
        ]
        self.pairs = {"generator": self.generator, "variants": ["us", "cn"]}
        super().__init__(
            folder,
            groups=2,
            pairs=self.pairs | {"concepts": self.concepts},
            probes={"sizes": ["large"], "scenes": SCENES},
            triplets={"scenes": SCENES},
            pools={"us": {"language": "en", "raters": 2}, "cn": {"language": "zh", "raters": 2}},
            baselines=["seer"],
        )

    def first_take(self, gemini):
        """The soup's only attempt will not match."""
        gemini.take = 1
        gemini.fault = lambda one: "unmatched" if one.reference and "soup" in one.prompt else None

    def second_take(self, gemini):
        gemini.take, gemini.fault = 2, lambda one: None
        self.generator["attempts"] = 2
        self.edit()

    def rating_file(self):
        """Two raters in each pool answer on the items as they are now."""
        versions = pd.read_csv(self.folder / "reports" / "versions.csv")
        self.ids = list(versions.loc[versions["current"].eq("yes"), "version"])
        self.ratings(raters=2).to_csv(path := self.folder / "ratings.csv", index=False)
        return path


def opinion(heard):
    """A judge that gives the same answer to the same question."""
    chance = seed_from(heard.text, [image.hex() for image in heard.images])
    if "Response A:" in heard.text:
        return "<answer>9</answer><answer>5</answer><answer>2</answer>"
    return ("Yes", "No")[chance % 2] if "Response:" in heard.text else str(1 + chance % 5)


def judging(target, mind):
    options = {"model": "openai/seer", "name": "seer", "base-url": mind.options["base_url"]}
    options |= {"price": PRICE, "budget-usd": 100, "concurrency": IN_FLIGHT}
    return ["judge", target, *(f"--{name}={value}" for name, value in options.items())]
