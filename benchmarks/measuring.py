"""What the benchmarks of whole commands share: a timed process, and a study of any size."""

import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from venire.core.parallel import in_parallel

SPEC = """\
name: timed
version: 1.0.0
images: {folder: images, pattern: "PATTERN"}
pools: {us: {raters: 5}, cn: {language: zh, raters: 5}}
questions:
  liking: {scale: [1, 5], text: How good is this?}
gates:
  - {check: reliability, question: liking, min: 0.5}
  - {check: divergence, question: liking}
"""
# A child starts with its parent's peak of memory, so a small process stands in between.
_TIMER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float  # the peak of resident memory


def timed(*arguments, repeats=1):
    """The quickest of some runs of Python with these arguments."""
    command = [sys.executable, "-S", "-c", _TIMER, sys.executable, *map(str, arguments)]
    runs = [Run(*map(float, subprocess.check_output(command).split())) for _ in range(repeats)]
    return min(runs, key=lambda run: run.seconds)


def venire(*arguments, repeats=1):
    return timed("-m", "venire", *arguments, repeats=repeats)


def write_study(folder: Path, items: int, side: int, paired: bool):
    """Grainy JPEGs, in pairs or single, and two pools of five who rate them all."""
    (folder / "images").mkdir(parents=True)
    (folder / "venire.yaml").write_text(
        SPEC.replace("PATTERN", "{group}-{variant}" if paired else "{item}")
    )
    rng = np.random.default_rng(0)
    grain = Image.fromarray(rng.integers(0, 256, (side, side, 3), np.uint8))

    def write_pair(group):
        for number, (variant, colour) in enumerate((("us", "teal"), ("cn", "brown"))):
            own = np.random.default_rng([group, 0 if paired else number])
            blotches = Image.fromarray(own.integers(0, 256, (12, 12, 3), np.uint8))
            picture = Image.blend(blotches.resize((side, side)), grain, 0.06)
            picture.paste(colour, (side // 3, side // 3, side // 2, side // 2))
            picture.save(folder / "images" / f"{group}-{variant}.jpg", quality=88)

    list(in_parallel(write_pair, range(items // 2), "Writing images"))
    ids = [f"{group}-{variant}" for group in range(items // 2) for variant in ("us", "cn")]
    rows = pd.MultiIndex.from_product(
        [["us", "cn"], ids, range(5)], names=["pool", "item", "rater"]
    )
    scores = rng.normal(3, 1.2, len(rows) // 5).repeat(5) + rng.normal(0, 0.5, len(rows))
    values = pd.Series(scores.round().clip(1, 5).astype(int), rows, name="value")
    values.to_csv(folder / "ratings.csv")
