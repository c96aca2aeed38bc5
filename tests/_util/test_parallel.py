import os
import subprocess
import sys

import psutil
import pytest

from venire._util.parallel import parallel_map

UNGUARDED_SCRIPT = """
import os
from venire._util.processes import process_pool

with open("runs", "a") as runs:
    runs.write("x")
with process_pool() as run:
    print(run(os.getpid), flush=True)
    input()
"""


@pytest.mark.parametrize("count", [0, 1, 500])
def test_results_come_in_order_and_only_a_few_tasks_run_ahead(count):
    started, results = [], []
    for result in parallel_map(lambda n: started.append(n) or n, range(count), "Testing"):
        results.append(result)
        assert len(started) <= len(results) + 2 * os.cpu_count()
    assert results == list(range(count))


def test_a_worker_does_not_rerun_the_script_and_ends_when_it_is_killed(tmp_path):
    (tmp_path / "script.py").write_text(UNGUARDED_SCRIPT)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "script.py"], cwd=tmp_path, **pipes) as script:
        assert psutil.Process(int(script.stdout.readline())).ppid() == script.pid
        script.kill()
        # The worker shares this pipe, which closes only when the worker has exited.
        assert script.communicate(timeout=60)[1] == b""
    assert (tmp_path / "runs").read_text() == "x"
