"""A user's table of prompts and outputs. Its texts keep their line breaks and indentation."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from venire._util.errors import InputError, did_you_mean
from venire._util.hashing import digest
from venire._util.text import abbreviate_list
from venire.readers.options import ITEM_FIELDS
from venire.readers.table.cells import as_text, trim, trim_shown
from venire.readers.table.load import parse_file, read_file
from venire.readers.table.parquet import is_parquet, parquet_rows
from venire.readers.table.records import Records
from venire.readers.table.table import header_key
from venire.tables.items import IMAGE_COLUMNS, SHOWN_COLUMNS

_OTHER_NAMES = {"id": ("item", "item_id"), "group": ("group_id",)}

Columns = Mapping[str, str | None]  # by field, the file's own name; None leaves a column out


@dataclass(frozen=True)
class ItemRows:
    """The fields that a table has, as text: "" where a cell is empty.

    Attributes:
        where: The place of a row, by its position.
        embedded: The images inside the file, by the name that their cells have been given.
    """

    cells: pd.DataFrame
    where: Callable[[int], str]
    embedded: dict[str, bytes] = field(default_factory=dict)
    notes: tuple[str, ...] = ()


def usual_names(columns: Columns, more: Sequence[str] = ()) -> dict[str, tuple[str, ...]]:
    """For each field that `columns` does not name, the headers that stand for it."""
    return {f: (f, *_OTHER_NAMES.get(f, ())) for f in (*ITEM_FIELDS, *more) if f not in columns}


def read_item_file(
    path: Path,
    columns: Columns,
    more: Sequence[str] = (),
    sheet: str | None = None,
    encoding: str | None = None,
) -> ItemRows:
    """Read the fields, and those that `more` names."""
    data = read_file(path)
    if is_parquet(data):
        rows = parquet_rows(data, path.name)
        return item_rows(rows, columns, more, path.name, lambda n: f"{path.name}, row {n + 1}")
    expected = [*filter(None, columns.values()), *ITEM_FIELDS]
    content = parse_file(data, path, expected, sheet, encoding)
    if isinstance(content, Records):
        rows, numbers = content.objects, content.numbers
    else:
        for name in filter(None, (*columns.values(), *usual_names(columns))):
            content.column(name)  # which refuses a header that stands twice
        rows, numbers = content.cells.astype("str").to_dict("records"), content.cells.index.tolist()
    name, unit = content.name, content.unit
    return item_rows(
        rows, columns, more, name, lambda n: f"{name}, {unit} {numbers[n]}", content.notes
    )


def item_rows(
    rows: Sequence[Mapping[Any, Any]],
    columns: Columns,
    more: Sequence[str],
    name: str,
    where: Callable[[int], str],
    notes: Sequence[str] = (),
) -> ItemRows:
    if not rows:
        raise InputError("There are no rows.", name, "Check that it is the right file.")
    headers = list(dict.fromkeys(header for row in rows for header in row))
    paths = _paths(headers, columns, more, name)
    cells: dict[str, list[str]] = {}
    embedded: dict[str, bytes] = {}
    for key, path in paths.items():
        values = [value_at(row, path) for row in rows]
        if nested := [n for n, value in enumerate(values) if isinstance(value, list | dict)]:
            column = ".".join(path)
            raise InputError(
                f"'{column}' holds a list or an object, and `{key}` takes one value.",
                where(nested[0]),
                f"Name a part of it, like `columns: {{{key}: {column}.0}}`, or give it null.",
            )
        if key in columns and all(value is None for value in values):
            what = f"'{columns[key]}' (`columns.{key}`) is in no row."
            raise InputError(what, name, "Check each part of its name, or remove it.")
        if key in IMAGE_COLUMNS:
            embedded |= {digest(value): value for value in values if isinstance(value, bytes)}
            values = [digest(value) if isinstance(value, bytes) else value for value in values]
        texts = (v.decode(errors="replace") if isinstance(v, bytes) else as_text(v) for v in values)
        is_shown_text = key in SHOWN_COLUMNS and key not in IMAGE_COLUMNS
        cells[key] = list(map(trim_shown if is_shown_text else trim, texts))
    if unread := [header for header in headers if header not in {p[0] for p in paths.values()}]:
        notes = [*notes, f"{name}: did not read {abbreviate_list(unread, 20)}."]
    frame = pd.DataFrame(cells, index=pd.RangeIndex(len(rows)), dtype="str")
    return ItemRows(frame, where, embedded, tuple(notes))


def _paths(
    headers: Sequence[str], columns: Columns, more: Sequence[str], name: str
) -> dict[str, list[str]]:
    """By field: a header, and the keys and list positions that lead into its cells."""

    def find(names: Iterable[str]) -> str | None:
        spelled = (h for n in names for h in (n, *headers) if header_key(h) == header_key(n))
        return next((header for header in spelled if header in headers), None)

    paths = {}
    for key, own in ((key, own) for key, own in columns.items() if own):
        first, *inner = [own] if find([own]) else own.split(".")
        if not (header := find([first])):
            what = f"There is no column '{own}' (`columns.{key}`)."
            raise InputError(what, name, did_you_mean(own, headers))
        paths[key] = [header, *inner]
    taken = {path[0] for path in paths.values()}
    for key, names in usual_names(columns, more).items():
        if (header := find(names)) and header not in taken:
            paths[key] = [header]
    return paths


def value_at(value: Any, path: Sequence[str]) -> Any:
    """What these keys and list positions lead to, or None. A list of one stands for its entry."""
    for step in path:
        if isinstance(value, list) and step.isdecimal():
            value = value[int(step)] if int(step) < len(value) else None
        else:
            value = value.get(step) if isinstance(value, Mapping) else None
    if isinstance(value, list) and len(value) < 2:
        value = value[0] if value else None
    if isinstance(value, dict) and value.keys() == {"bytes", "path"}:  # as `datasets` writes it
        return value["bytes"] or value["path"]
    return value
