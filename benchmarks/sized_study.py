"""A study of image files at any size, with two pools of five who rate them all."""

from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from venire._util.parallel import parallel_map

POOLS, RATERS = ("us", "cn"), 5
SPEC = """\
name: timed
version: 1.0.0
images: {folder: images, pattern: "PATTERN"}
pools: {us: {raters: 5}, cn: {language: zh, raters: 5}}
questions:
  liking: {scale: [1, 5], text: {en: How good is this?, zh: 这有多好？}}
gates:
  - {check: reliability, question: liking, min: 0.5}
  - {check: divergence, question: liking}
"""
RELEASE = Path("releases", "timed-1.0.0")


def write_study(folder: Path, items: int, side: int, *, paired: bool):
    """The spec, grainy JPEGs in matched pairs or single, and ratings.csv."""
    (folder / "images").mkdir(parents=True)
    spec = SPEC.replace("PATTERN", "{group}-{variant}" if paired else "{item}")
    (folder / "venire.yaml").write_text(spec + "  - {check: match}\n" * paired, "utf-8")
    rng = np.random.default_rng(0)
    grain = Image.fromarray(rng.integers(0, 256, (side, side, 3), np.uint8))

    def write_pair(group):
        for number, (variant, colour) in enumerate(zip(POOLS, ("teal", "brown"), strict=True)):
            own = np.random.default_rng([group, 0 if paired else number])
            blotches = Image.fromarray(own.integers(0, 256, (12, 12, 3), np.uint8))
            image = Image.blend(blotches.resize((side, side)), grain, 0.06)
            image.paste(colour, (side // 3, side // 3, side // 2, side // 2))
            image.save(folder / "images" / f"{group}-{variant}.jpg", quality=88)

    list(parallel_map(write_pair, range(items // 2), "Writing images"))
    ids = [f"{group}-{variant}" for group in range(items // 2) for variant in POOLS]
    rows = pd.MultiIndex.from_product([POOLS, ids, range(RATERS)], names=["pool", "item", "rater"])
    scores = rng.normal(3, 1.2, len(rows) // RATERS).repeat(RATERS) + rng.normal(0, 0.5, len(rows))
    values = pd.Series(scores.round().clip(1, 5).astype(int), rows, name="value")
    values.to_csv(folder / "ratings.csv")
