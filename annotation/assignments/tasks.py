"""Assignments of tasks, and the opaque ids and file names that keep raters blind."""

import hmac
import secrets
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from venire._util.hashing import fingerprint
from venire.workspace.records.annotation import (
    ANSWERED_TASKS,
    OPAQUE_ID_KEY,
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


class OpaqueIds:
    """Keyed hashes (HMAC): the same workspace gives the same id again, and nobody else can."""

    def __init__(self, workspace: Workspace) -> None:
        if not (key := workspace.single(OPAQUE_ID_KEY)):
            workspace.put_single(OPAQUE_ID_KEY, key := secrets.token_hex(32))
        self._key = bytes.fromhex(key)

    def __call__(self, *about: object) -> str:
        # The letter keeps a spreadsheet from reading it as a number.
        return "t" + hmac.new(self._key, fingerprint(*about).encode(), "sha256").hexdigest()[:15]


def record_tasks(workspace: Workspace, tasks: Iterable[RatingTask]) -> None:
    workspace.put_records(TASKS, {task.id: task for task in tasks})


def record_answered(workspace: Workspace, accounts: Mapping[str, Iterable[str]]) -> None:
    """Mark tasks as answered, by these accounts. A skipped task has none."""
    known = workspace.records(ANSWERED_TASKS)
    now = {task: sorted({*known.get(task, ()), *new}) for task, new in accounts.items()}
    workspace.put_records(ANSWERED_TASKS, {t: who for t, who in now.items() if who != known.get(t)})
