import os
import subprocess
import sys

import psutil
import pytest

from venire._util.errors import StoppedError
from venire._util.processes import process_pool

UNGUARDED_SCRIPT = """
import os
from venire._util.processes import process_pool

with open("runs", "a") as runs:
    runs.write("x")
with process_pool() as run:
    print(run(os.getpid), flush=True)
    input()
"""


def test_a_worker_does_not_rerun_the_script_and_ends_when_it_is_killed(tmp_path):
    (tmp_path / "script.py").write_text(UNGUARDED_SCRIPT)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "script.py"], cwd=tmp_path, **pipes) as script:
        assert psutil.Process(int(script.stdout.readline())).ppid() == script.pid
        script.kill()
        # The worker shares this pipe, which closes only when the worker has exited.
        assert script.communicate(timeout=60)[1] == b""
    assert (tmp_path / "runs").read_text() == "x"


def test_a_process_hands_on_errors_and_its_death_can_be_resumed_from(tmp_path):
    with process_pool() as run, pytest.raises(FileNotFoundError):
        run(os.listdir, tmp_path / "absent")
    with process_pool() as run, pytest.raises(StoppedError, match="has died"):
        run(os._exit, 1)
