"""Work in other processes, for what holds the interpreter lock: drawing, and many small arrays.

These are plain subprocesses: `multiprocessing` would run a user's unguarded script again in each.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from queue import Empty, SimpleQueue
from typing import TypeVar

from venire._util.errors import StoppedError, VenireError

Task = TypeVar("Task")
Result = TypeVar("Result")


@contextmanager
def process_pool(work: Callable[[Task], Result]) -> Iterator[Callable[[Task], Result]]:
    """`work`, done in a process for each thread that calls it. It must be picklable."""
    idle: SimpleQueue[subprocess.Popen[bytes]] = SimpleQueue()

    def remotely(task: Task) -> Result:
        try:
            worker = idle.get_nowait()
        except Empty:
            worker = workers.enter_context(_worker())
        assert worker.stdin
        assert worker.stdout
        try:
            pickle.dump((work, task), worker.stdin)
            worker.stdin.flush()
            result: Result | VenireError | OSError = pickle.load(worker.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            fix = "Run the same command again. What was done is kept."
            raise StoppedError("A helper process has died.", fix=fix) from None
        idle.put(worker)
        if isinstance(result, VenireError | OSError):
            raise result
        return result

    with ExitStack() as workers:
        yield remotely


@contextmanager
def _worker() -> Iterator[subprocess.Popen[bytes]]:
    """It ends when its input does, so a killed command leaves none behind."""
    settings = {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"}
    with (
        suppress(BrokenPipeError),
        subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | settings,
            start_new_session=True,  # Ctrl-C is for the parent to handle
        ) as worker,
    ):
        yield worker


def serve() -> None:
    with suppress(EOFError, BrokenPipeError), sys.stdout.buffer as replies:
        while True:
            work, task = pickle.load(sys.stdin.buffer)
            try:
                result = work(task)
            except (VenireError, OSError) as error:
                result = error
            pickle.dump(result, replies)
            replies.flush()
