"""An audit's processor time with many pools and many judges, beside the first release.

python benchmarks/audit_scaling.py [--out DIR]
"""

import argparse
import sys
import tempfile
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from measuring import first_release, venire

ITEMS, RATERS = 200, 5
TARGET = 1 / 3  # of the first release's time, for 5 judges on 30 pools


def write_files(folder, pools, judges):
    """Returns the arguments of their audit."""
    rng = np.random.default_rng(0)
    truth = rng.normal(3, 1, ITEMS)

    def answers(centre, noise):
        values = np.clip(np.round(centre + rng.normal(0, noise, ITEMS)), 1, 5)
        return pd.DataFrame({"item": [f"item{n}" for n in range(ITEMS)], "value": values})

    tastes = truth + rng.normal(0, 0.4, (pools, ITEMS))
    ratings = pd.concat(
        answers(tastes[pool], 0.7).assign(pool=f"pool{pool}", rater=f"p{pool}r{rater}")
        for pool, rater in product(range(pools), range(RATERS))
    )
    scores = pd.concat(
        answers(truth, 0.5 + judge / judges).assign(judge=f"judge{judge}")
        for judge in range(judges)
    )
    paths = folder / f"ratings-{pools}.csv", folder / f"judgments-{judges}.csv"
    ratings.to_csv(paths[0], index=False)
    scores.to_csv(paths[1], index=False)
    return "audit", "--ratings", paths[0], "--judgments", paths[1]


def measure(folder):
    folder.mkdir(parents=True, exist_ok=True)
    arguments = write_files(folder, pools=30, judges=5)
    with first_release(folder):
        before = venire(*arguments)
    now = venire(*arguments)
    every_table = venire(*arguments, "--json")
    ratio = now.cpu_seconds / before.cpu_seconds
    for name, run in (("first release", before), ("now", now), ("now, --json", every_table)):
        print(f"5 judges, 30 pools, {name:13} {run} {len(run.output.splitlines()):5,} lines")
    print(f"ratio of processor time: {ratio:.2f} (target: {TARGET:.2f})")
    for judges in (10, 20, 40):
        pairs = judges * (judges - 1) // 2
        run = venire(*write_files(folder, pools=4, judges=judges))
        print(f"{judges} judges, 4 pools, {4 * pairs:5,} comparisons {run}")
    return ratio


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, help="keep the files here")
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(measure(parser.parse_args().out or Path(scratch)) > TARGET)
