"""Free local work on every core."""

import os
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from venire._util.progress import progress

Task = TypeVar("Task")
Result = TypeVar("Result")


def parallel_map(
    work: Callable[[Task], Result], tasks: Sequence[Task], label: str
) -> Generator[Result, None, None]:
    """Yield each task's result in order, holding only a few at a time.

    Threads suffice: Pillow, NumPy and hashlib release the interpreter lock.
    """
    return parallel_map_batches(lambda batch: [work(task) for task in batch], tasks, label, most=1)


def parallel_map_batches(
    work: Callable[[Sequence[Task]], list[Result]], tasks: Sequence[Task], label: str, most: int
) -> Generator[Result, None, None]:
    """Like `parallel_map`, for work that is quicker on several tasks at once."""
    workers = min(os.cpu_count() or 1, 32)
    size = max(1, min(most, len(tasks) // (4 * workers)))  # so that a few tasks use all cores too
    running: deque[Future[list[Result]]] = deque()
    with progress(label, len(tasks)) as advance, ThreadPoolExecutor(workers) as pool:
        for start in range(0, len(tasks), size):
            running.append(pool.submit(work, tasks[start : start + size]))
            last = start + size >= len(tasks)
            while len(running) > (0 if last else 2 * workers):
                results = running.popleft().result()
                yield from results
                advance(len(results))
