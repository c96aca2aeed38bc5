"""A workspace for commands that must work out a change without making it."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from venire._util.hashing import digest
from venire.workspace.store import Workspace


@contextmanager
def dry_run_of(workspace: Workspace) -> Iterator[Workspace]:
    """A snapshot of a workspace, in which new records, tables and files stay in memory."""
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as ledger:
        ledger.text_factory = bytes
        workspace._ledger.backup(ledger)
        yield _DryRunWorkspace(workspace.root, ledger)


class _DryRunWorkspace(Workspace):
    def __init__(self, root: Path, ledger: sqlite3.Connection) -> None:
        super().__init__(root, ledger)
        self._new_files: dict[str, bytes] = {}

    def put(self, data: bytes) -> str:
        self._new_files[file_hash := digest(data)] = data
        return file_hash

    def get(self, file_hash: str) -> bytes:
        return self._new_files.get(file_hash) or super().get(file_hash)
