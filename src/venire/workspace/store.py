"""The workspace's content-addressed file store, and its ledger.

Stored files never change. The ledger, one SQLite file, holds decisions as JSON records
and says which stored file is the current copy of each table.
"""

import json
import logging
import shutil
import sqlite3
import uuid
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, cast

import pandas as pd
from filelock import FileLock, Timeout

from venire._util.arrow import arrow_reader
from venire._util.errors import CheckError, InputError, StoppedError
from venire._util.files import atomic_write
from venire._util.hashing import digest, file_digest
from venire._util.text import pluralize
from venire.tables import TableName, checked, make_table
from venire.workspace.errors import FROM_BACKUP, WRONG_SHAPE, damaged_ledger, storage_errors
from venire.workspace.journal import Change, Journal
from venire.workspace.records.kind import RecordKind, SingleRecord, Value
from venire.workspace.records.tables import JOURNAL, OLD_TABLES, SPARE_FILES, TABLES

FORMAT = 1
LOCK_WAIT_SECONDS = 2
LEDGER = "ledger.sqlite"
# Every copy of these tables is kept for good. The others can be built again.
ANSWER_TABLES = ("ratings", "norms", "judgments")

Row = tuple[bytes, bytes, bytes, int]  # a record's kind, key, value and checksum

_SCHEMA = f"""
BEGIN;
CREATE TABLE records (
    kind TEXT NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL, checksum INTEGER NOT NULL,
    PRIMARY KEY (kind, key)
) WITHOUT ROWID;
PRAGMA user_version = {FORMAT};
COMMIT;
"""
_DELETE = "DELETE FROM records WHERE kind = ? AND key = ?"
_UPSERT = """
INSERT INTO records VALUES (?, ?, ?, ?) ON CONFLICT (kind, key) DO UPDATE
SET value = excluded.value, checksum = excluded.checksum
WHERE value != excluded.value OR checksum != excluded.checksum
"""


class Workspace:
    """An open workspace: its file store and its ledger.

    Any thread may store files; only the opener may use the ledger.
    """

    def __init__(self, root: Path, ledger: sqlite3.Connection, writing: bool = False) -> None:
        self.root = root
        self.writing = writing  # whether this holds the lock
        self.leftover_sizes: list[int] = []  # of the temporary files that it held when opened
        self.journal = Journal(root)
        self.recovered = 0  # transactions that the ledger lacked when opened, and the journal had
        self._ledger = ledger
        self._changes: list[Change] = []  # of the open transaction
        self._cached: dict[Row, Any] = {}  # by the whole row, so that no entry can go stale

    def path(self, file_hash: str) -> Path:
        return _stored_path(self.root, file_hash)

    def put(self, data: bytes) -> str:
        """Store a file, or repair a damaged copy of it. Returns its hash."""
        file_hash = digest(data)
        if not self.holds(file_hash):
            self.write(self.path(file_hash), data)
        return file_hash

    def write(self, path: Path, data: bytes) -> None:
        """Write a file inside the workspace atomically."""
        atomic_write(path, data, self.root / "drafts" / uuid.uuid4().hex)

    def holds(self, file_hash: str) -> bool:
        """Whether the file is there, and undamaged."""
        path = self.path(file_hash)
        return path.is_file() and file_digest(path) == file_hash

    def size(self, file_hash: str) -> int:
        """In bytes, and 0 for a missing file: `get` is the one to complain."""
        path = self.path(file_hash)
        return path.stat().st_size if path.is_file() else 0

    def get(self, file_hash: str) -> bytes:
        return read_stored(self.root, file_hash)

    def records(self, kind: RecordKind[Value]) -> dict[str, Value]:
        """All records of a kind, by key."""
        rows = self._ledger.execute("SELECT * FROM records WHERE kind = ?", (kind.name,))
        parse = self._parsed_once if kind.cached else self._parsed
        return {self._text(row[1]): parse(kind, row) for row in rows}

    def record(self, kind: RecordKind[Value], key: str) -> Value | None:
        """One record, or None."""
        query = "SELECT * FROM records WHERE kind = ? AND key = ?"
        row = self._ledger.execute(query, (kind.name, key)).fetchone()
        return self._parsed(kind, row) if row else None

    def single(self, record: SingleRecord[Value]) -> Value | None:
        return self.record(record.kind, record.key)

    def put_single(self, record: SingleRecord[Value], value: Value) -> None:
        self.put_records(record.kind, {record.key: value})

    def kind_names(self) -> list[str]:
        rows = self._ledger.execute("SELECT DISTINCT kind FROM records")
        return [self._text(kind) for (kind,) in rows]

    def check_ledger(self) -> None:
        """Raises a CheckError unless SQLite finds every page in order."""
        (found,) = self._ledger.execute("PRAGMA integrity_check(1)").fetchone()
        if found != b"ok":
            raise damaged_ledger(self._text(found).splitlines()[-1], self.root / LEDGER)

    def compact(self) -> None:
        """Rewrite the ledger, so that no deleted record lingers in its free pages."""
        self._ledger.execute("VACUUM")

    def put_records(self, kind: RecordKind[Value], records: Mapping[str, Value]) -> None:
        """Add these records, or replace those with the same keys."""
        texts = ((key, json.dumps(value, default=asdict)) for key, value in records.items())
        self._change(_change_of(kind.name, key, text) for key, text in texts)

    def delete_records(self, kind: RecordKind[Value], keys: Iterable[str]) -> None:
        self._change(_change_of(kind.name, key, None) for key in keys)

    def copy_ledger(self, source: "Workspace") -> None:
        """Make every record what it is in `source`, a dry run of this workspace."""
        with self.transaction():
            for name in {*self.kind_names(), *source.kind_names()}:
                kind = RecordKind[object](name, object)
                wanted = source.records(kind)
                self.delete_records(kind, self.records(kind).keys() - wanted.keys())
                self.put_records(kind, wanted)

    def table(self, name: TableName) -> pd.DataFrame:
        file_hash = self.record(TABLES, name)
        if file_hash is None:
            return make_table(name, [])
        return checked(name, self.frame(file_hash))

    def frame(self, file_hash: str) -> pd.DataFrame:
        """A stored Parquet file, unchecked."""
        return pd.read_parquet(arrow_reader(self.get(file_hash)))

    def save_table(self, name: TableName, frame: pd.DataFrame) -> None:
        data = checked(name, frame).to_parquet(index=False)
        if self.writing and name in ANSWER_TABLES and not self.size(digest(data)):
            self.journal.announce([digest(data)])
        file_hash = self.put(data)
        with self.transaction():
            old = self.record(TABLES, name)
            if old and old != file_hash and name not in ANSWER_TABLES:
                self.put_records(SPARE_FILES, {old: OLD_TABLES})
            self.put_records(TABLES, {name: file_hash})

    @property
    def in_transaction(self) -> bool:
        return self._ledger.in_transaction

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Keep all of the block's changes to the ledger, or none. Blocks may nest."""
        if self.in_transaction:
            yield
            return
        self._changes, entry = [], None
        with self._ledger:
            self._ledger.execute("BEGIN IMMEDIATE")
            yield
            if self._changes and self.writing:
                entry = self.journal.entry(self._changes)
                self._apply(_change_of(JOURNAL.name, entry[0], str(entry[1])))
        if entry:
            self.journal.append(*entry)

    def replay_journal(self) -> None:
        """Redo what the journal has and the ledger lacks. A reader does that in memory."""
        missed = list(self.journal.missed(self.records(JOURNAL)))
        if missed and not self.writing:
            self._ledger = in_memory(self._ledger)
        for name, size, changes in missed:
            with self.transaction():
                if all(change == _change_of(*change[:3]) for change in changes):
                    for change in changes:
                        self._apply(change)
                self._apply(_change_of(JOURNAL.name, name, str(size)))
        self.recovered = len(missed)

    def _change(self, changes: Iterable[Change]) -> None:
        with self.transaction():
            self._changes += filter(self._apply, changes)

    def _apply(self, change: Change) -> bool:
        """Returns whether the record was otherwise before."""
        if change[2] is None:
            return bool(self._ledger.execute(_DELETE, change[:2]).rowcount)
        return bool(self._ledger.execute(_UPSERT, change).rowcount)

    def _text(self, data: bytes) -> str:
        try:
            return str(data, "utf-8")
        except (ValueError, TypeError):
            raise damaged_ledger("a record cannot be read", self.root / LEDGER) from None

    def _parsed_once(self, kind: RecordKind[Value], row: Row) -> Value:
        if row not in self._cached:
            self._cached[row] = self._parsed(kind, row)
        return cast(Value, self._cached[row])

    def _parsed(self, kind: RecordKind[Value], row: Row) -> Value:
        name, key, value = map(self._text, row[:3])
        if _checksum(name, key, value) != row[3]:
            raise damaged_ledger("a record has changed", self.root / LEDGER)
        try:
            return kind.parse(json.loads(value))
        except ValueError:
            raise damaged_ledger(WRONG_SHAPE, self.root / LEDGER) from None


def _stored_path(root: Path, file_hash: str) -> Path:
    return root / "files" / file_hash[:2] / file_hash


def read_stored(root: Path, file_hash: str) -> bytes:
    """A stored file never changes, so this needs no open workspace."""
    path = _stored_path(root, file_hash)
    data = path.read_bytes() if path.is_file() else None
    if data is None or digest(data) != file_hash:
        raise CheckError(
            f"A stored file is {'missing' if data is None else 'damaged'}.",
            where=str(path),
            fix=f"See what it is, and how to get it back: venire verify {root.parent}",
        )
    return data


@contextmanager
def open_workspace(root: Path, *, write: bool = True) -> Iterator[Workspace]:
    """Open a workspace, for one writer at a time. A reader creates nothing and does not wait."""
    with storage_errors(root / LEDGER), ExitStack() as stack:
        if write:
            root.mkdir(parents=True, exist_ok=True)
            stack.enter_context(locked(root / "lock", "using this workspace", root))
        ledger = stack.enter_context(closing(_open_ledger(root, write)))
        workspace = Workspace(root, ledger, write)
        workspace.replay_journal()
        stack.callback(workspace._ledger.close)
        if write and workspace.recovered:
            logging.getLogger("venire").warning(
                "The ledger was older than the rest of the workspace, and got %s back from the "
                "journal.",
                pluralize(workspace.recovered, "change"),
            )
        for leftover in (root / "drafts").glob("*"):
            with suppress(FileNotFoundError):
                workspace.leftover_sizes.append(leftover.stat().st_size)
                if write:  # so it was left by a command that was killed
                    leftover.unlink()
        yield workspace


@contextmanager
def open_untouched(root: Path) -> Iterator[Workspace]:
    """Read a workspace from a copy of its ledger.

    Even a reader lets SQLite undo the last transaction of a killed command, which is a write.
    """
    with storage_errors(root / LEDGER), TemporaryDirectory() as scratch, ExitStack() as stack:
        hot = root / f"{LEDGER}-journal"
        if hot.exists():
            with suppress(FileNotFoundError):  # of a writer that has just finished
                shutil.copyfile(hot, Path(scratch, hot.name))
                shutil.copyfile(root / LEDGER, Path(scratch, LEDGER))
        if not Path(scratch, LEDGER).exists():
            yield stack.enter_context(open_workspace(root, write=False))
            return
        workspace = Workspace(
            root, stack.enter_context(closing(_open_ledger(Path(scratch), False)))
        )
        workspace.replay_journal()
        yield workspace


def in_memory(ledger: sqlite3.Connection) -> sqlite3.Connection:
    ledger.backup(copy := _connect(":memory:"))
    return copy


@contextmanager
def locked(lock: Path, doing: str, where: Path) -> Iterator[None]:
    """Keep other commands out. The system lifts the lock if its holder is killed."""
    try:
        held = FileLock(lock).acquire(timeout=LOCK_WAIT_SECONDS)
    except Timeout:
        fix = "Run this one again when the other has finished."
        raise StoppedError(f"Another venire command is {doing}.", str(where), fix) from None
    with held:
        yield


def _change_of(kind: str, key: str, value: str | None) -> Change:
    return kind, key, value, _checksum(kind, key, value or "")


def _checksum(kind: str, key: str, value: str) -> int:
    """SQLite checks its own structure, but would pass a changed digit in a record."""
    return zlib.crc32(f"{kind}\0{key}\0{value}".encode())


def _open_ledger(root: Path, write: bool) -> sqlite3.Connection:
    location = root / LEDGER
    # Looked at first: a writer that is at work makes the ledger before it stores any file.
    has_files = (root / "files").exists()
    stored = _format_of(location)
    if stored > FORMAT:
        what = f"This workspace has format {stored}, and this venire reads up to {FORMAT}."
        raise InputError(what, str(root), "Upgrade venire.")
    if not stored and has_files:
        raise CheckError(
            "The workspace has files, but its ledger is missing or empty.",
            where=str(location),
            fix=f"{FROM_BACKUP} To start afresh and pay again, move the workspace away.",
        )
    if not stored and write:
        # The ledger knows who the raters are, so it must not reach a repository by accident.
        atomic_write(root / ".gitignore", "*\n")
    ledger = _connect(location if stored or write else ":memory:")
    if not stored:
        ledger.executescript(_SCHEMA)
    return ledger


def _format_of(location: Path) -> int:
    if not location.exists():
        return 0
    with closing(_connect(location)) as ledger:
        return int(ledger.execute("PRAGMA user_version").fetchone()[0])


def _connect(location: Path | str) -> sqlite3.Connection:
    ledger = sqlite3.connect(location, timeout=30, isolation_level=None)
    ledger.text_factory = bytes  # decoded by the reader, which can tell damage from other faults
    return ledger
