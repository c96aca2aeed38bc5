"""Audit a grid of 626 items x 6 judges x 50 conditions from CSV files, report and all.

python benchmarks/audit_speed.py [--out DIR]
"""

import argparse
import sys
import tempfile
from pathlib import Path

import pandas as pd
from measuring import venire

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.support.synthetic_judges import SyntheticStudy

TARGET_SECONDS = 60


def measure(folder: Path) -> float:
    synthetic = SyntheticStudy()
    judgments = synthetic.grid()
    judgments.loc[synthetic.random.random(len(judgments)) < 0.01, "value"] = None  # refusals
    ratings, scores = folder / "ratings.csv", folder / "judgments.csv"
    folder.mkdir(parents=True, exist_ok=True)
    synthetic.ratings.to_csv(ratings, index=False)
    judgments.to_csv(scores, index=False)
    baseline = venire("agree", ratings, "--cluster", "pair").seconds
    audit = venire(
        "audit", "--ratings", ratings, "--judgments", scores, "--cluster", "pair", "--out", folder
    )
    tables = [pd.read_csv(path) for path in (folder / "audit-tables").glob("*.csv")]
    intervals = sum(table.filter(regex="_high$").count().sum() for table in tables)
    print(f"{len(judgments):,} cells, {intervals:,} intervals, {len(tables)} tables")
    print(f"audit: {audit.seconds:.1f} s (target: under {TARGET_SECONDS} s)")
    print(f"processor time: {audit.cpu_seconds:.1f} s; peak memory: {audit.megabytes:.0f} MB")
    print(f"agree on the same ratings: {baseline:.1f} s; ratio {audit.seconds / baseline:.1f}")
    return audit.seconds


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, help="keep the files and the report here")
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(measure(parser.parse_args().out or Path(scratch)) >= TARGET_SECONDS)
