"""Commands in real processes that are killed, paused or run out of disk at a chosen write.

They are forked from one that has imported everything, so that start-up is paid once.
"""

import ctypes
import gc
import importlib
import json
import os
import select
import shutil
import signal
import subprocess
import sys
import tempfile
import traceback
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.support.cli import CommandResult, run_cli
from tests.support.paths import ROOT

KILL, FILL, PAUSE = 1, 2, 3  # as in faults.c
KILLED = -9
WALKS = int(os.environ.get("VENIRE_WALKS", "1"))  # more of them try more points

needs_faults = pytest.mark.skipif(
    not (os.environ.get("CI") or (sys.platform == "linux" and shutil.which("cc"))),
    reason="faults.c needs Linux and a C compiler",
)

_PRELOADED = (
    *("datasets", "google.genai", "openai.resources.chat", "matplotlib.backends.backend_svg"),
    *("venire.api.annotate", "venire.builders.build", "venire.builders.plan"),
    *("venire.builders.prune", "venire.api.audit_judges", "venire.cards.report.review"),
    *("venire.judges.evaluate", "venire.judges.training", "venire.publish.pull"),
    *("venire.publish.push", "venire.publish.release", "venire.api.open_target"),
    *("scipy.fft", "scipy.stats", "matplotlib.figure"),
)


@dataclass
class ProcessResult(CommandResult):
    changes: int = 0  # that it made to the disk


class FaultRunner:
    def __init__(self, parent):
        self._parent = parent

    def run(self, command, fault=0, at=0):
        return self._ask([(command, fault, at)])[0]

    def together(self, first, second, pause_at=0, patience=60):
        """Both at once. With `pause_at`, the first stands still at that change to the disk, until
        the second has ended or `patience` seconds have passed."""
        return self._ask([(first, PAUSE if pause_at else 0, pause_at), (second, 0, 0)], patience)

    def _ask(self, jobs, patience=0):
        print(json.dumps([jobs, patience], default=str), file=self._parent.stdin, flush=True)
        return [ProcessResult(**result) for result in json.loads(self._parent.stdout.readline())]


@contextmanager
def fault_runner(scratch, environment, *preloaded):
    library = scratch / "faults.so"
    source = Path(__file__).with_name("faults.c")
    subprocess.run(["cc", "-shared", "-fPIC", "-w", "-o", library, source, "-ldl"], check=True)
    own = {"LD_PRELOAD": str(library), "TMPDIR": str(scratch), "PYTHONDONTWRITEBYTECODE": "1"}
    with subprocess.Popen(
        [sys.executable, "-m", __name__, *preloaded],
        cwd=ROOT,
        env=os.environ | environment | own,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as parent:
        yield FaultRunner(parent)


def check_stop(result, fault):
    """Whether the fault struck. A point may lie past the end, or past all that needs room."""
    assert result.code in (0, KILLED if fault == KILL else 3), result.err
    if result.code == 3:
        assert "disk" in result.err
        assert "the same command again" in result.err
        assert "Traceback" not in result.err
    return result.code != 0


def leftovers(folder):
    patterns = ("*.part", "drafts/*", "receipts/*")
    return [path for pattern in patterns for path in folder.rglob(pattern)]


def _serve():
    for name in (*_PRELOADED, *sys.argv[1:]):
        with suppress(ModuleNotFoundError):  # an extra
            importlib.import_module(name)
    tables = importlib.import_module("venire.tables")
    tables.checked("items", tables.make_table("items", []))  # pandera loads more on first use
    importlib.import_module("venire.workspace.store").LOCK_WAIT_SECONDS = 0.2
    gc.freeze()
    for line in sys.stdin:
        jobs, patience = json.loads(line)
        children, paused = [], None
        for command, fault, at in jobs:
            children.append(child := _fork(command, fault, at))
            if fault == PAUSE:
                paused = child[0]
                os.waitid(os.P_PID, paused, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
        if paused:
            select.select([children[-1][1]], [], [], patience)
            os.kill(paused, signal.SIGCONT)
        print(json.dumps([_outcome(*child) for child in children]), flush=True)


def _fork(command, fault, at):
    reading, writing = os.pipe()
    if child := os.fork():
        os.close(writing)
        return child, reading
    try:
        signal.alarm(120)  # a command that hangs fails its test
        tempfile.tempdir = None  # a new process has yet to find one
        faults = ctypes.CDLL(os.environ["LD_PRELOAD"])
        changes = ctypes.c_long.in_dll(faults, "changes")
        changes.value, ctypes.c_long.in_dll(faults, "fault_at").value = 0, at
        ctypes.c_int.in_dll(faults, "fault").value = fault
        try:
            result = run_cli(*command)
        except BaseException:
            result = CommandResult(99, "", traceback.format_exc())
        with os.fdopen(writing, "w") as pipe:
            json.dump(vars(result) | {"changes": changes.value}, pipe)
    finally:
        os._exit(0)


def _outcome(child, reading):
    with os.fdopen(reading) as pipe:
        printed = pipe.read()
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    return {"code": code, "out": "", "err": ""} if code else json.loads(printed)


if __name__ == "__main__":
    _serve()
