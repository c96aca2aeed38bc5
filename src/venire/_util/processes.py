"""A process pool for work that holds the GIL: drawing, and many small arrays.

It uses plain subprocesses. `multiprocessing` runs a user's unguarded script again in each worker,
and both its workers and joblib's outlive a command that is killed.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from operator import call
from queue import Empty, SimpleQueue
from typing import Any

from venire._util.errors import StoppedError, VenireError

Run = Callable[..., Any]  # calls its first argument with the others


@contextmanager
def process_pool(enabled: bool = True) -> Iterator[Run]:
    """Yield `run(function, *args)`, which calls a picklable function in a worker process.

    Workers start on demand, one for each calling thread. A disabled pool calls in this process.
    """
    idle: SimpleQueue[subprocess.Popen[bytes]] = SimpleQueue()

    def run(function: Callable[..., object], *args: object) -> object:
        try:
            worker = idle.get_nowait()
        except Empty:
            worker = workers.enter_context(_worker())
        assert worker.stdin
        assert worker.stdout
        try:
            pickle.dump((function, args), worker.stdin)
            worker.stdin.flush()
            result = pickle.load(worker.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            fix = "Run the same command again. What was done is kept."
            raise StoppedError("A helper process has died.", fix=fix) from None
        idle.put(worker)
        if isinstance(result, VenireError | OSError):
            raise result
        return result

    with ExitStack() as workers:
        yield run if enabled else call


@contextmanager
def _worker() -> Iterator[subprocess.Popen[bytes]]:
    """A worker exits when its stdin closes, so a killed command leaves none behind."""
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
    """The main loop of a worker."""
    with suppress(EOFError, BrokenPipeError), sys.stdout.buffer as replies:
        while True:
            function, args = pickle.load(sys.stdin.buffer)
            try:
                result = function(*args)
            except (VenireError, OSError) as error:
                result = error
            pickle.dump(result, replies)
            replies.flush()
