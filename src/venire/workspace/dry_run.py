"""A workspace for commands that must work out a change without making it."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from venire._util.hashing import digest
from venire.workspace.store import Workspace, in_memory


@contextmanager
def dry_run_of(workspace: Workspace, *others: Workspace) -> Iterator["DryRun"]:
    """A snapshot of a workspace, in which new records, tables and files stay in memory.

    A file that it lacks is read from the `others`.
    """
    snapshot = DryRun(workspace, others)
    with closing(snapshot._ledger):
        yield snapshot


class DryRun(Workspace):
    """See `dry_run_of`."""

    def __init__(self, original: Workspace, others: tuple[Workspace, ...]) -> None:
        super().__init__(original.root, in_memory(original._ledger))
        self._original, self._others = original, others
        self._new_files: dict[str, bytes] = {}
        self._cached = original._cached

    def path(self, file_hash: str) -> Path:
        own = super().path(file_hash)
        paths = (own, *(other.path(file_hash) for other in self._others))
        return next((path for path in paths if path.is_file()), own)

    def put(self, data: bytes) -> str:
        self._new_files[file_hash := digest(data)] = data
        return file_hash

    def size(self, file_hash: str) -> int:
        if file_hash in self._new_files:
            return len(self._new_files[file_hash])
        return max(one.size(file_hash) for one in (self._original, *self._others))

    def get(self, file_hash: str) -> bytes:
        if file_hash in self._new_files:
            return self._new_files[file_hash]
        homes = (self._original, *self._others)
        # A file that none has is missing where the ledger that named it last belongs.
        return next((one for one in homes if one.size(file_hash)), homes[-1]).get(file_hash)
