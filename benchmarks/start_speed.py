"""Whole processes against pandas alone: `venire --help`, and `agree` on a million ratings.

python benchmarks/start_speed.py
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from measuring import timed, venire

MOST_FOR_HELP, MOST_FOR_AGREE, MOST_MEGABYTES = 0.5, 4, 1000
REPEATS = 5


def ratings(items, raters, crowd, rng):
    """Two pools in which `raters` of a `crowd` rate each item."""
    item = np.tile(np.arange(items).repeat(raters), 2)
    pool = np.repeat(["us", "cn"], items * raters)
    first = rng.integers(crowd, size=2 * items).repeat(raters)
    rater = (first + np.tile(np.arange(raters), 2 * items)) % crowd
    score = rng.normal(3, 1, 2 * items).repeat(raters) + rng.normal(0, 0.7, len(item))
    names = {
        "item": np.char.add("i", item.astype(str)),
        "rater": np.char.add(pool, rater.astype(str)),
    }
    return pd.DataFrame({**names, "pool": pool, "value": score})


def main():
    helped, imported = (
        venire("--help", repeats=REPEATS),
        timed("-c", "import pandas", repeats=REPEATS),
    )
    share = helped.seconds / imported.seconds
    print(f"--help: {helped.seconds:.2f} s, {share:.2f} of importing pandas")
    held, rng = [share < MOST_FOR_HELP], np.random.default_rng(0)
    with TemporaryDirectory() as scratch:
        path = Path(scratch) / "ratings.csv"
        for crowd in (5, 5000):
            frame = ratings(100_000, 5, crowd, rng)
            frame.assign(value=frame["value"].round().clip(1, 5).astype(int)).to_csv(
                path, index=False
            )
            read = timed("-c", f"import pandas; pandas.read_csv({str(path)!r})", repeats=REPEATS)
            agreed = venire("agree", path, "--json", repeats=REPEATS)
            held.append(agreed.seconds <= MOST_FOR_AGREE * read.seconds)
            print(
                f"agree, a million ratings by {2 * crowd:,} raters: {agreed.seconds:.2f} s, "
                f"{agreed.seconds / read.seconds:.1f} times reading the file; "
                f"{agreed.megabytes:.0f} MB"
            )
        ratings(10_000, 5, 5, rng).to_csv(path, index=False)
        for level in ("ordinal", "interval"):
            agreed = venire("agree", path, "--level", level, "--json")
            print(f"agree, 100,000 continuous ratings, {level}: {agreed.megabytes:.0f} MB")
            held.append(agreed.megabytes < MOST_MEGABYTES)
    sys.exit(not all(held))


if __name__ == "__main__":
    main()
