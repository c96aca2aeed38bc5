"""What stands behind the opaque ids and file names that raters see."""

import hmac
import secrets
from collections.abc import Iterable, Mapping

from venire._util.hashing import fingerprint
from venire.workspace.records.annotation import ANSWERED_TASKS, OPAQUE_ID_KEY, TASKS, RatingTask
from venire.workspace.store import Workspace


class OpaqueIds:
    """Names that the same workspace always gives again, and that nobody else can work out."""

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
    known = workspace.records(ANSWERED_TASKS)
    now = {task: sorted({*known.get(task, ()), *new}) for task, new in accounts.items()}
    workspace.put_records(ANSWERED_TASKS, {t: who for t, who in now.items() if who != known.get(t)})
