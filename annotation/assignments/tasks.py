"""Assignments of tasks, and the record of which are answered."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from venire.workspace.records.annotation import (
    ANSWERED_TASKS,
    TASKS,
    RaterSlot,
    RatingTask,
)
from venire.workspace.store import Workspace


@dataclass(frozen=True)
class Assignment:
    """Unanswered tasks in their order: one rater's queue, or a batch for a crowd."""

    slot: RaterSlot  # its number is 0 for a batch
    tasks: list[RatingTask]
    owner: str | None = None  # the account that has the slot
    raters: int = 1  # how many people are to answer these tasks
    done: int = 0  # tasks of the queue that were answered or skipped before these


def record_tasks(workspace: Workspace, tasks: Iterable[RatingTask]) -> None:
    workspace.put_records(TASKS, {task.id: task for task in tasks})


def record_answered(workspace: Workspace, accounts: Mapping[str, Iterable[str]]) -> None:
    """Mark tasks as answered, by these accounts. A skipped task has none."""
    known = workspace.records(ANSWERED_TASKS)
    now = {task: sorted({*known.get(task, ()), *new}) for task, new in accounts.items()}
    workspace.put_records(ANSWERED_TASKS, {t: who for t, who in now.items() if who != known.get(t)})
