"""`validate` again against a cold run, and `release` against `datasets`, on large single images.

python benchmarks/release_speed.py [--items 1000 10000] [--side 1024]
"""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from measuring import timed, venire
from sized_study import write_study

LEAST_SPEEDUP = 10

# Without `embed_table_storage`, the Parquet file would hold paths and no images.
WITH_DATASETS = """
import sys, datasets
from datasets.table import embed_table_storage
datasets.config.HF_UPDATE_DOWNLOAD_COUNTS = False
datasets.disable_progress_bars()
images, scratch = sys.argv[1:]
data = datasets.load_dataset("imagefolder", data_dir=images, split="train", cache_dir=scratch)
data = data.with_format("arrow").map(embed_table_storage, batched=True, batch_size=100)
data.to_parquet(scratch + "/items.parquet", batch_size=100)
"""


def measure(items, side):
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_study(folder, items, side, paired=False)
        build_without_review(folder)
        venire("annotate", "import", folder, folder / "ratings.csv")
        return {
            "validate, cold": venire("validate", folder),
            "validate again": venire("validate", folder),
            "release": venire("release", folder),
            "datasets": timed("-c", WITH_DATASETS, folder / "images", folder / "datasets"),
        }


def build_without_review(folder):
    """The review page's thumbnails take most of a build, and nothing here reads them."""
    from venire.builders.build import build_all
    from venire.specs.loader import load_spec
    from venire.workspace.store import open_workspace

    file = load_spec(folder)
    with open_workspace(file.workspace) as workspace:
        build_all(file, workspace)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, nargs="+", default=[1000, 10_000])
    parser.add_argument("--side", type=int, default=1024, help="of each image, in pixels")
    options = parser.parse_args()
    for items in sorted(options.items):
        runs = measure(items, options.side)
        print(f"{items:,} images of {options.side} px")
        for name, run in runs.items():
            print(f"  {name:16} {run}", flush=True)
    again = runs["validate, cold"].seconds / runs["validate again"].seconds
    share = runs["release"].seconds / runs["datasets"].seconds
    print(f"validate again is {again:.1f} times as fast as cold (target: {LEAST_SPEEDUP})")
    print(f"release takes {share:.2f} of the time of datasets (target: at most 1)")
    sys.exit(again < LEAST_SPEEDUP or share > 1)


if __name__ == "__main__":
    main()
