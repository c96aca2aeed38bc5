"""An ordered, lazy `map` on a thread pool, with a progress bar."""

import os
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from venire._util.progress import progress

Task = TypeVar("Task")
Result = TypeVar("Result")


def parallel_map(
    work: Callable[[Task], Result], tasks: Sequence[Task], label: str
) -> Generator[Result, None, None]:
    """Yield each task's result in order. Unlike `Executor.map`, it holds only a few at a time.

    Threads suffice: Pillow, NumPy and hashlib release the GIL.
    """
    workers = min(os.cpu_count() or 1, 32)
    with progress(label, len(tasks)) as advance, ThreadPoolExecutor(workers) as pool:
        running = deque(pool.submit(work, task) for task in tasks[: 2 * workers])
        for ahead in range(2 * workers, 2 * workers + len(tasks)):
            if ahead < len(tasks):
                running.append(pool.submit(work, tasks[ahead]))
            yield running.popleft().result()
            advance()
