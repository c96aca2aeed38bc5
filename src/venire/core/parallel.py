"""Free local work on every core."""

import os
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from venire.core.progress import progress

Task = TypeVar("Task")
Result = TypeVar("Result")


def in_parallel(
    work: Callable[[Task], Result], tasks: Sequence[Task], label: str
) -> Generator[Result, None, None]:
    """Yield each task's result in order, holding only a few at a time.

    Threads suffice: Pillow, NumPy and hashlib release the interpreter lock.
    """
    workers = min(os.cpu_count() or 1, 32)
    running: deque[Future[Result]] = deque()
    with progress(label, len(tasks)) as advance, ThreadPoolExecutor(workers) as pool:
        for task in tasks:
            running.append(pool.submit(work, task))
            if len(running) > 2 * workers:
                yield running.popleft().result()
                advance()
        while running:
            yield running.popleft().result()
            advance()
