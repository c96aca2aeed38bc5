"""What stands behind the opaque ids and file names that raters see."""

import hmac
import secrets
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from venire.core.files import fingerprint
from venire.core.tables.items import Role
from venire.core.workspace import Workspace


class Seat(NamedTuple):
    """One rater's place in a pool, through all rounds. It exists before anyone takes it."""

    pool: str
    number: int

    def __str__(self) -> str:
        return f"{self.pool}-project-{self.number}"


@dataclass(frozen=True)
class Task:
    """One showing of an item.

    Attributes:
        number: of its seat, or 0 in a batch for a crowd.
        position: orders the tasks of a seat.
        shown: by question, the hash that its ratings get.
        form: the hash of the questions and answers on offer.
        expected: the first answer, if the task dictates it.
    """

    id: str
    round: str
    pool: str
    number: int
    position: int
    item_id: str
    shown: dict[str, str]
    form: str
    role: Role = "normal"
    expected: tuple[str, float] | None = None

    @property
    def seat(self) -> Seat:
        return Seat(self.pool, self.number)


class Disguise:
    """Names that the same workspace always gives again, and that nobody else can work out."""

    def __init__(self, workspace: Workspace) -> None:
        if not workspace.record("secret", "names"):
            workspace.remember("secret", {"names": secrets.token_hex(32)})
        self._key = bytes.fromhex(workspace.record("secret", "names"))

    def __call__(self, *about: object) -> str:
        # The letter keeps a spreadsheet from reading it as a number.
        return "t" + hmac.new(self._key, fingerprint(*about).encode(), "sha256").hexdigest()[:15]


def known_tasks(workspace: Workspace) -> dict[str, Task]:
    return {
        key: Task(**record | {"expected": tuple(record["expected"] or ()) or None})
        for key, record in workspace.records("task").items()
    }


def record_tasks(workspace: Workspace, tasks: Iterable[Task]) -> None:
    workspace.remember("task", {task.id: vars(task) for task in tasks})


def answered_tasks(workspace: Workspace) -> dict[str, list[str]]:
    """The tasks that were submitted or skipped, each with the accounts that rated it."""
    return workspace.records("answered")


def record_answered(workspace: Workspace, accounts: Mapping[str, Iterable[str]]) -> None:
    known = answered_tasks(workspace)
    now = {task: sorted({*known.get(task, ()), *new}) for task, new in accounts.items()}
    workspace.remember("answered", {t: who for t, who in now.items() if who != known.get(t)})
