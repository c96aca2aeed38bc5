"""Whether building and validating probes takes linear time and level memory, on all cores.

python benchmarks/probes_scale.py [--probes 1000 10000]

Each size runs `venire build` and `venire validate` in a new folder. Needs Linux or macOS.
"""

import argparse
import json
import os
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

import yaml
from measuring import venire

from venire._util.images import as_png
from venire.builders.probes import drawn
from venire.builders.scenes.batch import SceneJob
from venire.builders.scenes.puzzles import PuzzleRequest, compose
from venire.specs import puzzles
from venire.workspace.store import open_workspace

MOST_TIME_RATIO = 1.25  # seconds a probe, of the largest size over the smallest
MOST_MEMORY_RATIO = 1.5

FAMILIES, SIZES = 13, 3


def write_spec(folder, probes):
    kinds = ("bar", "line", "pie", "table", "objects", "clock", "gauge", "sign")
    count = -(-probes // (FAMILIES * SIZES))
    scenes = [{"kind": kind, "count": count} for kind in kinds]
    spec = {"name": "scale", "version": "1.0.0", "probes": {"scenes": scenes}}
    Path(folder, "venire.yaml").write_text(yaml.safe_dump(spec))


def encoding_share():
    """Of the CPU time of drawing, measuring and storing some probes of every kind."""
    spent = []

    def timed(image):
        start = time.process_time()
        png = as_png(image)
        spent.append(time.process_time() - start)
        return png

    sizes = {size: size for size in puzzles.SIZES}
    with (
        mock.patch.object(drawn, "as_png", timed),
        tempfile.TemporaryDirectory() as folder,
        open_workspace(Path(folder)) as workspace,
    ):
        start = time.process_time()
        for kind, edits in puzzles.EDITS.items():
            for edit, index in ((edit, index) for edit in edits for index in range(4)):
                order = PuzzleRequest(0, puzzles.SceneSet(kind=kind), edit, index)
                drawn.draw_probes(compose(order), SceneJob(order, sizes, ""), workspace)
        return sum(spent) / (time.process_time() - start)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--probes", type=int, nargs="+", default=[1000, 10_000])
    sizes = sorted(parser.parse_args().probes)

    print(f"{os.cpu_count()} cores. Memory is the peak of the largest process.")
    print("probes  build s  validate s  ms a probe  cores busy  build MB  validate MB")
    paces, peaks = [], []
    for size in sizes:
        with tempfile.TemporaryDirectory() as folder:
            write_spec(folder, size)
            build, validate = venire("build", folder, "--json"), venire("validate", folder)
        probes = json.loads(build.output)["probes"]
        paces.append(1000 * (build.seconds + validate.seconds) / probes)
        peaks.append(max(build.megabytes, validate.megabytes))
        print(
            f"{probes:6d}  {build.seconds:7.1f}  {validate.seconds:10.1f}  {paces[-1]:10.1f}  "
            f"{build.cpu_seconds / build.seconds:10.2f}  {build.megabytes:8.0f}  "
            f"{validate.megabytes:11.0f}",
            flush=True,
        )
    pace, memory = paces[-1] / paces[0], peaks[-1] / peaks[0]
    print(f"time a probe, largest over smallest  {pace:.2f} (target: at most {MOST_TIME_RATIO})")
    print(
        f"memory, largest over smallest        {memory:.2f} (target: at most {MOST_MEMORY_RATIO})"
    )
    print(f"PNG encoding                         {encoding_share():.0%} of the work on a probe")
    sys.exit(pace > MOST_TIME_RATIO or memory > MOST_MEMORY_RATIO)


if __name__ == "__main__":
    main()
