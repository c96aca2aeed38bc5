"""Finds stored replies and answers that the ledger does not know, and the journal did not bring.

They are what is left of work done after a backup whose ledger was then restored.
"""

import json
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from venire._util.errors import CheckError
from venire._util.hashing import HASH
from venire._util.text import abbreviate_list, pluralize
from venire.tables import SCHEMAS, TableName
from venire.tables.items import NORM_KEY, RATING_KEY
from venire.workspace.call_ledger import CallLedger
from venire.workspace.file_refs import referenced_files
from venire.workspace.records.tables import SPARE_FILES, TABLES, readable_table
from venire.workspace.store import ANSWER_TABLES, Workspace

PAY_AGAIN = (
    "Restore a newer ledger. Or move the files that `venire verify` lists out of the workspace, "
    "take their cost off `budget_usd`, and pay for those calls again."
)
_PARQUET = b"PAR1"
_PAID_REPLY_KEYS = {"candidates", "choices", "usage", "usageMetadata", "usage_metadata"}
# No import or judge run lowers the number of values of the last column, for any of the others.
_NEVER_FEWER = {
    "ratings": ["shown", "question", "pool", "round", "rater"],
    "norms": ["question", "pool", "round", "shown"],
    "judgments": ["judge", "condition", "task", "item_id"],
}


@dataclass(frozen=True)
class UnrecordedTable:
    """A copy of an answer table that holds rows which the current one lacks."""

    hash: str
    name: TableName
    rows: pd.DataFrame
    lacking: int


@dataclass(frozen=True)
class Unrecorded:
    replies: list[str]
    tables: list[UnrecordedTable]


def unrecorded_files(workspace: Workspace) -> Unrecorded:
    # Listed first: a writer at work records a file only after it has stored it.
    stored = {path.name for path in (workspace.root / "files").glob("*/*")}
    stored -= {*CallLedger(workspace, None).reply_files().values(), *workspace.records(SPARE_FILES)}
    # The current tables too, so that a sound workspace need not read all its records below.
    stored -= {*workspace.journal.announced(), *workspace.records(TABLES).values()}
    starts = {name: _start(workspace, name) for name in sorted(filter(HASH.fullmatch, stored))}
    suspects = [name for name, start in starts.items() if start == _PARQUET or start[:1] == b"{"]
    known = referenced_files(workspace, ()) if suspects else set()
    suspects = [name for name in suspects if name not in known and workspace.holds(name)]
    tables = (_lost_table(workspace, name) for name in suspects if starts[name] == _PARQUET)
    replies = [name for name in suspects if _is_paid_reply(workspace.get(name))]
    return Unrecorded(replies, sorted(filter(None, tables), key=lambda table: -len(table.rows)))


def refuse_unrecorded_replies(workspace: Workspace) -> None:
    """Before spending: the budget counts only the calls that the ledger knows."""
    if replies := unrecorded_files(workspace).replies:
        paid = pluralize(len(replies), "paid reply", "paid replies")
        raise CheckError(
            f"Nothing was sent. The workspace holds {paid} that its ledger does not know, so the "
            "ledger is older than the files, and their calls would be paid for again.",
            where=abbreviate_list([str(workspace.path(name)) for name in replies], 1),
            fix=PAY_AGAIN,
        )


def _start(workspace: Workspace, file_hash: str) -> bytes:
    try:
        with workspace.path(file_hash).open("rb") as file:
            return file.read(len(_PARQUET))
    except OSError:  # which the check of every file reports
        return b""


def _is_paid_reply(data: bytes) -> bool:
    try:
        return not _PAID_REPLY_KEYS.isdisjoint(json.loads(data))
    except (ValueError, RecursionError):
        return False


def _lost_table(workspace: Workspace, file_hash: str) -> UnrecordedTable | None:
    try:
        rows = workspace.frame(file_hash)
    except pa.ArrowException:
        return None
    for name in ANSWER_TABLES:
        if all(column in rows for column, rule in SCHEMAS[name].columns.items() if rule.required):
            current = workspace.record(TABLES, name)
            now = readable_table(workspace, current) if current else rows[:0]
            if now is None:
                return None
            # A rehearsal and the spec's own list of files are replaced as a whole.
            kept = rows[~rows["simulated"]] if "simulated" in rows else rows
            kept = kept[kept["declared"].isna()] if "declared" in kept else kept
            if _lacking(name, kept, now):
                # venire 0.1.0 stored a listed file's rows once before it marked them.
                kept = kept[~once_listed(workspace, name, kept)]
            lacking, kept = (
                _lacking(name, kept, now),
                kept.drop(columns="declared", errors="ignore"),
            )
            return UnrecordedTable(file_hash, name, kept, lacking) if lacking else None
    return None


def _lacking(name: TableName, earlier: pd.DataFrame, now: pd.DataFrame) -> int:
    *keys, counted = _NEVER_FEWER[name]
    then, still = (one.groupby(keys)[counted].nunique() for one in (earlier, now))
    return int((then - still.reindex(then.index, fill_value=0)).clip(lower=0).sum())


def once_listed(workspace: Workspace, name: TableName, rows: pd.DataFrame) -> NDArray[np.bool_]:
    """Which of these ratings or norms the spec's `ratings` gave, in any copy of the table."""
    found = np.zeros(len(rows), bool)
    key = {"ratings": RATING_KEY, "norms": NORM_KEY}.get(name, [])
    for path in (workspace.root / "files").glob("*/*") if key else ():
        if _start(workspace, path.name) == _PARQUET:
            with suppress(CheckError, pa.ArrowException):
                stored = workspace.frame(path.name)
                if "declared" in stored and ("rater" in stored) == ("rater" in rows):
                    listed = pd.MultiIndex.from_frame(stored.loc[stored["declared"].notna(), key])
                    found |= pd.MultiIndex.from_frame(rows[key]).isin(listed)
    return found
