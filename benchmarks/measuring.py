"""A timed process, for the benchmarks of whole commands. Needs Linux or macOS."""

import os
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

FIRST_RELEASE = "12b7fd3"

# A child starts with its parent's peak of memory, so a small process stands in between.
_TIMER = """
import resource, subprocess, sys, time
start = time.perf_counter()
code = subprocess.call(sys.argv[1:])
seconds, used = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
megabytes = used.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
print()
print(seconds, used.ru_utime + used.ru_stime, megabytes, end="")
sys.exit(code)
"""


@dataclass(frozen=True)
class Run:
    seconds: float
    cpu_seconds: float  # of all its threads and processes
    megabytes: float  # the peak of resident memory in its largest process
    output: str

    def __str__(self):
        return f"{self.seconds:6.1f} s {self.cpu_seconds:6.1f} CPU s {self.megabytes:5.0f} MB"


def timed(*arguments, repeats=1):
    """The quickest of some runs of Python with these arguments. One that fails ends the script."""
    return min((_run([*map(str, arguments)]) for _ in range(repeats)), key=lambda run: run.seconds)


def venire(*arguments, repeats=1):
    return timed("-m", "venire", *arguments, repeats=repeats)


@contextmanager
def first_release(scratch):
    """Within it, `venire` runs that commit's source, on the same libraries."""
    archive, folder = scratch / "first-release.tar", scratch / "first-release"
    git = ["git", "-C", Path(__file__).parents[1], "archive", "-o", archive.resolve()]
    subprocess.run([*git, FIRST_RELEASE], check=True)
    folder.mkdir(exist_ok=True)
    subprocess.run(["tar", "-xf", archive, "-C", folder], check=True)
    with patch.dict(os.environ, PYTHONPATH=str(folder.resolve() / "src")):
        yield


def _run(arguments):
    command = [sys.executable, "-S", "-c", _TIMER, sys.executable, *arguments]
    done = subprocess.run(command, capture_output=True, text=True)
    output, _, figures = done.stdout.rpartition("\n")
    if done.returncode:
        sys.exit(f"Failed: python {' '.join(arguments)}\n{output[:3000]}{done.stderr[-3000:]}")
    return Run(*map(float, figures.split()), output)
