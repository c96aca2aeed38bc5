"""Takes one rater out of a copy of an imported file, and leaves every other rater in it."""

import json
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import compress
from pathlib import Path
from typing import Any

import pandas as pd

from venire._util.errors import InputError
from venire.annotation.erasure.traces import RaterTraces
from venire.readers.ratings.label_studio_json import is_export, user_id
from venire.readers.table.cells import as_text
from venire.readers.table.csv_writer import csv_text
from venire.readers.table.load import parse_file
from venire.readers.table.records import Records, as_table
from venire.readers.table.table import Table, header_key
from venire.workspace.pseudonyms import normalize_rater_id
from venire.workspace.records.annotation import ImportRecord

RATER_OPTIONS = ("rater", "pool", "sheet", "encoding", "list_separator")  # kept with an import

_RATER_COLUMN = re.compile(
    r"(rater|annotator|coder|worker|participant|respondent|user|subject|person|judge|evaluator)"
    r"s?(id|name|nr)?"
)
_SUMMARIES = ("annotations_results", "annotations_ids", "annotators", "updated_by")  # of a task
_UNREADABLE = (InputError, AttributeError, TypeError)  # the last two of an export that is none


def without_rater(
    data: bytes, name: str, traces: RaterTraces, record: ImportRecord
) -> bytes | None:
    """The same bytes if they are not in it, and None if nothing of it can be kept.

    A table comes back as CSV, whatever its format was. Of a workbook, the imported sheet does.
    """
    traces = traces.within(record.pools)
    is_named = traces.is_id(stem := Path(name).stem)  # a file for each rater
    if is_named and normalize_rater_id(stem) in traces.distinctive:  # `2.csv` may be a batch
        return None
    try:
        content = _parse(data, name, record)
        if isinstance(content, Records) and is_export(content):
            stamps = [
                (user_id(one.get("completed_by")), one.get("updated_at"))
                for one in _annotations(content.objects)
                if "@" not in str(one.get("completed_by"))
            ]
            accounts = {*traces.ids, *traces.numbers(stamps)}
            tasks = without_accounts(content.objects, accounts, traces)
            kept = data if tasks == content.objects else json.dumps(tasks).encode()
        else:
            table = as_table(content)
            if is_named and not _rater_columns(table, record):
                return None
            cells = _other_cells(table, traces, record)
            untouched = cells.equals(table.cells.astype("str")) and not traces.in_file(data)
            kept = data if untouched else csv_text(cells).encode()
    except _UNREADABLE:
        return None if is_named or traces.may_be_in_file(data) else data
    return None if traces.in_file(kept) else kept


def rater_ids(data: bytes, name: str, record: ImportRecord) -> set[str]:
    """All that a table's raters' column holds, also in the rows that an import sets aside."""
    try:
        table = as_table(_parse(data, name, record))
    except _UNREADABLE:
        return set()
    return {who for header in _rater_columns(table, record) for who in table.cells[header]}


def _parse(data: bytes, name: str, record: ImportRecord) -> Table | Records:
    expect = ("item", "rater", "value", *filter(None, [record.options.get("rater")]))
    return parse_file(data, Path(name), expect, *map(record.options.get, ("sheet", "encoding")))


def without_accounts(
    tasks: Iterable[dict[str, Any]], accounts: Collection[str], traces: RaterTraces
) -> list[dict[str, Any]]:
    """A Label Studio export without these accounts' work, or the tasks that only they answered."""

    def is_others(entry: Any) -> bool:
        fields = entry if isinstance(entry, dict) else {}
        drafter = str(fields.get("created_username")).rpartition(", ")[2]  # "email, 3"
        authors = {user_id(fields.get("completed_by")), drafter}
        return authors.isdisjoint(accounts) and not traces.in_text(json.dumps(entry))

    kept = []
    for task in tasks:
        keys = filter(task.get, ("annotations", "drafts"))
        changed = task | {key: list(filter(is_others, task[key])) for key in keys}
        if changed == task:
            kept.append(task)
        elif changed.get("annotations") or not task.get("annotations"):
            kept.append({key: changed[key] for key in changed if key not in _SUMMARIES})
    return kept


def _annotations(tasks: Iterable[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    return (one for task in tasks for one in task.get("annotations") or ())


def _rater_columns(table: Table, record: ImportRecord) -> list[str]:
    given = header_key(record.options.get("rater", ""))
    return [header for header in table.cells.columns if header_key(header) == given] or [
        header for header in table.cells.columns if _RATER_COLUMN.fullmatch(header_key(header))
    ]


def _other_cells(table: Table, traces: RaterTraces, record: ImportRecord) -> pd.DataFrame:
    cells, columns = table.cells.astype("str"), _rater_columns(table, record)
    for header in columns:
        cells = _other_entries(cells, header, traces, record.options.get("list_separator"))
    numbers = set[str]()
    if {"annotator", "updated_at"} <= set(cells):  # a flat export
        numbers = traces.numbers(list(zip(cells["annotator"], cells["updated_at"], strict=True)))

    def is_theirs(header: str, text: str) -> bool:
        if header in columns:
            return traces.is_id(text.removesuffix(".0")) or text in numbers
        return not columns and text in traces.distinctive

    theirs = pd.Series([traces.is_id(table.where(row)) for row in cells.index], cells.index, bool)
    for header in cells.columns:
        found = [t for t in cells[header].unique() if is_theirs(header, t) or traces.in_text(t)]
        theirs |= cells[header].isin(found)
    if not any("@" in who for who in traces.ids):
        others = {pool.casefold() for pool in record.pools if pool != traces.pool}
        for header in cells.columns:
            if header_key(header) == header_key(record.options.get("pool", "pool")):
                theirs &= ~cells[header].str.casefold().isin(others)
    # In a table with a column for each rater, they are a header.
    headers = [one for one in cells.columns if columns or not traces.in_name(f"{one}.csv")]
    return cells.loc[~theirs, headers]


def _other_entries(
    cells: pd.DataFrame, header: str, traces: RaterTraces, separator: str | None
) -> pd.DataFrame:
    """Where a cell lists several raters, their entry leaves each list of that length in its row."""

    def entries(text: str) -> list[Any]:
        with suppress(ValueError):
            if isinstance(listed := json.loads(text), list):
                return listed
        return text.split(separator) if separator else [text]

    cells = cells.copy()
    lists = {text: own for text in cells[header].unique() if len(own := entries(text)) > 1}
    keeps = {text: [not traces.is_id(str(who)) for who in own] for text, own in lists.items()}
    for row in cells.index[cells[header].isin([t for t, keep in keeps.items() if not all(keep)])]:
        keep = keeps[str(cells.at[row, header])]
        for column, text in cells.loc[row].items():
            if len(own := entries(text)) == len(keep):
                left = list(compress(own, keep))
                joined = separator and not text.startswith("[")
                cells.at[row, column] = str(separator).join(left) if joined else as_text(left)
    return cells
