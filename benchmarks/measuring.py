"""What the benchmarks of whole commands share: a timed process, and a study of any size."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from venire.core.parallel import in_parallel

SPEC = """\
name: timed
version: 1.0.0
images: {folder: images, pattern: "{group}_{variant}"}
pools: {us: {raters: 5}, cn: {language: zh, raters: 5}}
questions:
  liking: {scale: [1, 5], text: How good is this?}
gates:
  - {check: reliability, question: liking, min: 0.5}
  - {check: divergence, question: liking}
"""


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float  # the peak of resident memory


def timed(*arguments, repeats=1):
    """The quickest of some runs of Python with these arguments."""
    runs = []
    for _ in range(repeats):
        start = time.perf_counter()
        process = subprocess.Popen(
            [sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            raise SystemExit(f"{arguments} ended with {process.returncode}")
        runs.append(Run(time.perf_counter() - start, usage.ru_maxrss / 1024))
    return min(runs, key=lambda run: run.seconds)


def venire(*arguments, repeats=1):
    return timed("-m", "venire", *arguments, repeats=repeats)


def write_study(folder: Path, items: int, side: int):
    """Pairs of grainy JPEGs, and two pools of five who rate them all."""
    (folder / "images").mkdir(parents=True)
    (folder / "venire.yaml").write_text(SPEC)
    rng = np.random.default_rng(0)
    grain = Image.fromarray(rng.integers(0, 256, (side, side, 3), np.uint8))

    def write_pair(group):
        blotches = np.random.default_rng(group).integers(0, 256, (12, 12, 3), np.uint8)
        picture = Image.blend(Image.fromarray(blotches).resize((side, side)), grain, 0.06)
        for variant, colour in (("us", "teal"), ("cn", "brown")):
            picture.paste(colour, (side // 3, side // 3, side // 2, side // 2))
            picture.save(folder / "images" / f"{group}_{variant}.jpg", quality=88)

    list(in_parallel(write_pair, range(items // 2), "Writing images"))
    ids = [f"{group}-{variant}" for group in range(items // 2) for variant in ("us", "cn")]
    rows = pd.MultiIndex.from_product(
        [["us", "cn"], ids, range(5)], names=["pool", "item", "rater"]
    )
    scores = rng.normal(3, 1.2, len(rows) // 5).repeat(5) + rng.normal(0, 0.5, len(rows))
    values = pd.Series(scores.round().clip(1, 5).astype(int), rows, name="value")
    values.to_csv(folder / "ratings.csv")
