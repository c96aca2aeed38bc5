"""The commands that people wait for, beside the first release on the same study.

python benchmarks/wait_speed.py [--items 6260] [--only checks generation label-studio]

The studies are those of commands_scale.py. Both versions run on the same libraries.
"""

import argparse
import json
import shutil
import sys
import time
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from measuring import first_release, venire
from sized_commands import SizedSetup, answer_all, pull_ratings
from sized_study import RELEASE

from venire import Benchmark
from venire.validation.images.match import check_match

TARGETS = {"validate": 3, "verify": 3, "build": 2, "annotate status": 5, "annotate pull": 5}


def versions(setup):
    yield "then", first_release(setup.folder)
    yield "now", nullcontext()


def passes(scores):
    return [check_match(row).passed for row in scores.to_dict("records")]


def checks(setup):
    """Each version builds a study of its own, and measures it from nothing."""
    scores = []
    for version, source in versions(setup):
        study = shutil.copytree(setup.files, setup.folder / f"files-{version}")
        with source:
            venire("build", study)
            venire("annotate", "import", study, study / "ratings.csv")
            yield "validate", version, venire("validate", study)
            venire("release", study)
            yield "verify", version, venire("verify", study / RELEASE)
        scores.append(Benchmark(study).table("measures").dropna(subset="other_id"))
    then, now = (table[["layout", "lighting", "size", "distinct"]] for table in scores)
    print(
        f"{len(now):,} pairs: their scores differ by at most {(then - now).abs().max().max():.3f}"
    )
    if passes(then) != passes(now):
        sys.exit("A pair passes in one version, and fails in the other.")


def generation(setup):
    """The fake server runs in this process, so its CPU time is known, and is taken off."""
    for version, source in versions(setup):
        study = shutil.copytree(setup.generated.folder, setup.folder / f"generated-{version}")
        with source:
            start = time.process_time()
            run = venire("build", study, "--json")
        assert json.loads(run.output)["items"] == setup.items, run.output
        yield "build", version, replace(run, seconds=run.seconds - (time.process_time() - start))


def label_studio(setup):
    """Every task is answered and pulled. The first release sent them, so both can read them."""
    study = setup.label_studio.study
    with first_release(setup.folder):
        venire("annotate", "push", study)
        answer_all(setup)
        pull_ratings(setup)
    for version, source in versions(setup):
        with source:
            yield "annotate status", version, venire("annotate", "status", study)
            yield "annotate pull", version, (run := venire("annotate", "pull", study, "--json"))
        assert json.loads(run.output)["already_there"] == 10 * setup.items, run.output


PARTS = {"checks": checks, "generation": generation, "label-studio": label_studio}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=6260)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--keep", type=Path, metavar="DIR", help="leave the studies in this folder")
    options, runs = parser.parse_args(), {}
    with TemporaryDirectory() as scratch:
        for part in options.only:
            (folder := (options.keep or Path(scratch)).absolute() / part).mkdir(parents=True)
            with SizedSetup(folder, options.items) as setup:
                for command, version, run in PARTS[part](setup):
                    print(f"{command:16} {version:5} {run}", flush=True)
                    runs.setdefault(command, []).append(run)

    ratios = {command: then.seconds / now.seconds for command, (then, now) in runs.items()}
    for command, ratio in ratios.items():
        print(f"{command:16} {ratio:4.1f} times as fast (target {TARGETS[command]})")
    missed = [command for command, ratio in ratios.items() if ratio < TARGETS[command]]
    sys.exit(f"Too slow: {', '.join(missed)}" if missed else 0)


if __name__ == "__main__":
    main()
