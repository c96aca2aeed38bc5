"""Time and memory of each command at two sizes, and `release` against `datasets`.

python benchmarks/commands_scale.py [--items 1000 10000] [--side 1024] [--paired]
"""

import argparse
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from measuring import timed, venire, write_study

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


def measure(folder, items, options):
    write_study(folder, items, options.side, options.paired)
    release = folder / "releases" / "timed-1.0.0"
    runs = {
        "plan": venire("plan", folder),
        "build": venire("build", folder),
        "annotate import": venire("annotate", "import", folder, folder / "ratings.csv"),
        "validate, cold": venire("validate", folder),
        "validate again": venire("validate", folder),
        "release": venire("release", folder),
        "verify": venire("verify", release),
        "datasets": timed("-c", WITH_DATASETS, folder / "images", folder / "datasets"),
    }
    shutil.rmtree(folder)
    return runs


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, nargs=2, default=[1000, 10_000])
    parser.add_argument("--side", type=int, default=1024, help="of each image, in pixels")
    parser.add_argument("--paired", action="store_true", help="measure pairs too, which is slower")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        small, large = (measure(Path(scratch) / "study", n, options) for n in options.items)
    print("From {:,} to {:,} images".format(*options.items))
    for name, one in small.items():
        print(f"{name:16} {growth(one.seconds, large[name].seconds, 's')}", end="  ")
        print(growth(one.megabytes, large[name].megabytes, "MB"))
    again = large["validate, cold"].seconds / large["validate again"].seconds
    print(f"validate again is {again:.1f} times as fast as cold")
    share = large["release"].seconds / large["datasets"].seconds
    print(f"release takes {share:.2f} of the time of datasets")


def growth(small, large, unit):
    return f"{small:6.1f} to {large:6.1f} {unit} ({large / small:5.2f}x)"


if __name__ == "__main__":
    main()
