"""The folder beside a spec that keeps everything made, paid for or rated.

Files are stored by content hash and never changed. The ledger, one SQLite file, holds
decisions as JSON records and says which stored file is the current copy of each table.
"""

import io
import json
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
from filelock import FileLock, Timeout

from venire.core.errors import CheckError, InputError, StoppedError
from venire.core.files import digest, file_digest, write_whole
from venire.core.tables import TableName, checked, make_table

FORMAT = 1
LOCK_WAIT_SECONDS = 2

_LEDGER = f"""
BEGIN;
CREATE TABLE records (
    kind TEXT NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (kind, key)
) WITHOUT ROWID;
PRAGMA user_version = {FORMAT};
COMMIT;
"""


class Workspace:
    """An open workspace. Any thread may store files; only the opener may use the ledger."""

    def __init__(self, root: Path, ledger: sqlite3.Connection) -> None:
        self.root = root
        self._ledger = ledger

    def path(self, file_hash: str) -> Path:
        return self.root / "files" / file_hash[:2] / file_hash

    def put(self, data: bytes) -> str:
        """Store a file, or mend a damaged copy of it. Returns its hash."""
        file_hash = digest(data)
        if not self.holds(file_hash):
            write_whole(self.path(file_hash), data)
        return file_hash

    def holds(self, file_hash: str) -> bool:
        """Whether the file is there, and whole."""
        path = self.path(file_hash)
        return path.is_file() and file_digest(path) == file_hash

    def size(self, file_hash: str) -> int:
        """In bytes, and 0 for a missing file: `get` is the one to complain."""
        path = self.path(file_hash)
        return path.stat().st_size if path.is_file() else 0

    def get(self, file_hash: str) -> bytes:
        path = self.path(file_hash)
        data = path.read_bytes() if path.is_file() else None
        if data is None or digest(data) != file_hash:
            raise CheckError(
                f"A stored file is {'missing' if data is None else 'damaged'}.",
                where=str(path),
                fix="Restore it from a backup of the workspace.",
            )
        return data

    def records(self, kind: str) -> dict[str, Any]:
        rows = self._ledger.execute("SELECT key, value FROM records WHERE kind = ?", (kind,))
        return {key: json.loads(value) for key, value in rows}

    def record(self, kind: str, key: str) -> Any:
        """One record, or None."""
        query = "SELECT value FROM records WHERE kind = ? AND key = ?"
        row = self._ledger.execute(query, (kind, key)).fetchone()
        return json.loads(row[0]) if row else None

    def remember(self, kind: str, records: Mapping[str, object]) -> None:
        with self.transaction():
            self._ledger.executemany(
                "INSERT OR REPLACE INTO records VALUES (?, ?, ?)",
                [(kind, key, json.dumps(value)) for key, value in records.items()],
            )

    def table(self, name: TableName) -> pd.DataFrame:
        file_hash = self.record("table", name)
        if file_hash is None:
            return make_table(name, [])
        return checked(name, pd.read_parquet(io.BytesIO(self.get(file_hash))))

    def save_table(self, name: TableName, frame: pd.DataFrame) -> None:
        self.remember("table", {name: self.put(checked(name, frame).to_parquet(index=False))})

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Keep all of the block's changes to the ledger, or none. Blocks may nest."""
        if self._ledger.in_transaction:
            yield
            return
        self._ledger.execute("BEGIN IMMEDIATE")
        with self._ledger:
            yield


@contextmanager
def open_workspace(root: Path, *, write: bool = True) -> Iterator[Workspace]:
    """Open a workspace, for one writer at a time. A reader creates nothing and does not wait."""
    location = root / "ledger.sqlite"
    with ExitStack() as stack:
        if write:
            _lock(root, stack)
        on_disk = write or location.exists()
        ledger = sqlite3.connect(location if on_disk else ":memory:", 30, isolation_level=None)
        stack.enter_context(closing(ledger))
        _prepare(ledger, location)
        yield Workspace(root, ledger)


def _lock(root: Path, stack: ExitStack) -> None:
    if not root.exists():
        # The ledger knows who the raters are, so it must not reach a repository by accident.
        write_whole(root / ".gitignore", "*\n")
    try:
        stack.enter_context(FileLock(root / "lock").acquire(timeout=LOCK_WAIT_SECONDS))
    except Timeout:
        raise StoppedError(
            "Another venire command is using this workspace.",
            where=str(root),
            fix="Run this one again when the other has finished.",
        ) from None


def _prepare(ledger: sqlite3.Connection, location: Path) -> None:
    try:
        (stored,) = ledger.execute("PRAGMA user_version").fetchone()
    except sqlite3.DatabaseError as error:
        raise CheckError(
            f"The ledger cannot be read: {error}.", str(location), "Restore it from a backup."
        ) from None
    if stored == 0:
        ledger.executescript(_LEDGER)
    elif stored > FORMAT:
        raise InputError(
            f"This workspace has format {stored}, and this venire reads up to {FORMAT}.",
            where=str(location.parent),
            fix="Upgrade venire.",
        )
