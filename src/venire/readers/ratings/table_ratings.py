"""An ordinary table of any shape, as one row for each answer."""

import ast
import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from venire._util.errors import InputError
from venire._util.limits import MAX_ROWS, check_limit, check_shape
from venire._util.text import abbreviate_list
from venire.readers.columns import ColumnMap, map_rating_columns
from venire.readers.options import RatingOptions, Shape
from venire.readers.ratings.answers import parse_answers, rough_numbers, spec_spelling
from venire.readers.ratings.checks import check_ids, deduplicate
from venire.readers.ratings.rating_file import RatingFile
from venire.readers.ratings.shapes import question_of, resolve_shape
from venire.readers.ratings.survey_exports import responses_only
from venire.readers.ratings.wide_columns import ValueColumn
from venire.readers.table.cells import coded, constant, holds, in_use, joined, text_column
from venire.readers.table.table import Table, header_key


def table_ratings(table: Table, options: RatingOptions, pool: str | None) -> RatingFile:
    table, previews = responses_only(table)
    if table.cells.empty:
        raise InputError("There is a header, but no row below it.", table.name, "Check the export.")
    columns = map_rating_columns(table, options)
    shape, values = resolve_shape(columns, options)
    if shape == "long":
        columns.table = _explode_lists(columns, values)
    file = _melt(columns, shape, values, options)
    file = with_pool(replace(file, set_aside=file.set_aside | previews), table, pool, options)
    if shape == "counts":
        file = _expand_counts(file)
    file = check_ids(parse_answers(file, options), columns)
    if "seconds" in file.rows:
        seconds = coded(file.rows, "seconds")
        file = file.assign(seconds=rough_numbers(seconds.categories.tolist())[seconds.codes])
    return file.assign(label_studio=False)


def with_pool(
    file: RatingFile, table: Table, pool: str | None, options: RatingOptions
) -> RatingFile:
    """Give every row the pool of `POOL=FILE` or --pool-name, if there is one."""
    name = pool or options.pool_name
    if "pool" not in file.rows:
        return file.assign(pool=constant(name or "", len(file.rows)))
    if name is None:
        return file
    pools = [text for text in in_use(coded(file.rows, "pool")) if text]
    if pool is None and any(header_key(text) != header_key(name) for text in pools):
        raise InputError(
            f"--pool-name says {name}, but the file names its own pools: {abbreviate_list(pools)}.",
            table.name,
            "Leave out --pool-name, or delete the file's column of pools.",
        )
    if pool and set(pools) - {pool}:
        file = file.with_notes(
            f"{table.name}: all rows are in the pool {pool}, not in {abbreviate_list(pools)}."
        )
    return file.assign(pool=constant(name, len(file.rows)))


def _melt(
    columns: ColumnMap, shape: Shape, values: Sequence[ValueColumn], options: RatingOptions
) -> RatingFile:
    """One row for each filled cell, so that a sparse crowd stays small."""
    table = columns.table
    cells = [coded(table.cells, column.header) for column in values]
    filled = [np.flatnonzero(~holds(column, "")) for column in cells]
    positions = np.concatenate(filled)
    which = np.repeat(np.arange(len(values), dtype=np.int32), [len(rows) for rows in filled])
    empty = len(table.cells) * len(values) - len(positions)
    ids = columns.texts()
    if shape == "items" and "rater" not in ids:
        ids["rater"] = text_column(table.where(number) for number in table.cells.index)
    if shape != "items" and "item" not in ids:
        ids["item"] = text_column(range(1, len(table.cells) + 1))
    rows: dict[str, Any]
    if len(values) == 1 and not empty:
        rows = {**ids, "answer": cells[0]}
    else:
        rows = {role: column.take(positions) for role, column in ids.items()}
        rows["answer"] = union_categoricals([c[at] for c, at in zip(cells, filled, strict=True)])

    def from_headers(texts: Sequence[str]) -> pd.Categorical:
        return text_column(texts).take(which)

    if shape == "counts":
        rows["count"] = rows["answer"]
    if role := {"raters": "rater", "items": "item", "counts": "answer"}.get(shape):
        rows[role] = from_headers([column.about for column in values])
    if "question" not in rows:
        rows["question"] = from_headers(
            [c.question or question_of(columns, options) for c in values]
        )
    elif len({column.question for column in values}) > 1:
        in_headers = from_headers([column.question or "" for column in values])
        rows["question"] = joined([rows["question"], in_headers])
    rows["question"] = spec_spelling(rows["question"], options)
    rows.setdefault("rater", constant("", len(positions)))
    numbers, where = table.cells.index, replace(table, cells=pd.DataFrame()).where

    def locate(label: int) -> str:
        place = where(numbers[positions[label]])
        return f"{place}, column {values[which[label]].header}" if len(values) > 1 else place

    set_aside = {"empty": empty} if empty and shape != "counts" else {}
    notes = (*table.notes, *columns.notes)
    return RatingFile(pd.DataFrame(rows, copy=False), set_aside, notes, locate)


def _expand_counts(file: RatingFile) -> RatingFile:
    """A row for each rating that a table of counts stands for."""
    counts = coded(file.rows, "count")
    numbers = rough_numbers(counts.categories.tolist())[counts.codes]
    wrong = ~((numbers >= 0) & (numbers == np.floor(numbers)))
    if wrong.any():
        row = int(np.argmax(wrong))
        raise InputError(
            f"'{counts[row]}' is not a count of raters.",
            file.where(row),
            "Give whole numbers, not shares, or name the columns of counts with --value.",
        )
    if len(numbers):
        largest, fix = file.where(np.argmax(numbers)), "Name the columns of counts with --value."
        check_limit(MAX_ROWS, numbers.clip(max=MAX_ROWS + 1).sum(), "ratings", largest, fix)
    file = file.assign(count=numbers.astype(np.int64))
    file = deduplicate(file, ["item", "question", "pool", "answer"], ["count"])
    repeated = np.repeat(np.arange(len(file.rows)), file.rows["count"])
    return replace(file, rows=file.rows.drop(columns="count")).take(repeated)


def _explode_lists(columns: ColumnMap, values: Sequence[ValueColumn]) -> Table:
    """Give a row to each answer in cells like `[4, 5, 4]`, as published data sets have them."""
    table, raters = columns.table, columns.headers.get("rater", ())
    headers = [*raters, *(column.header for column in values)]
    lists = {}
    for header in headers:
        column = coded(table.cells, header)
        if not column.categories.str.startswith("[").any():
            return table
        parsed = {text: _json_list(text) for text in in_use(column)}
        if None in parsed.values():
            return table
        lists[header] = [parsed[text] or [] for text in map(str, column.tolist())]
    lengths = np.array([[len(cell) for cell in cells] for cells in lists.values()])
    longest = lengths.max(axis=0)
    if raters and (uneven := ((lengths != lengths[0]) & (lengths > 0)).any(axis=0)).any():
        raise InputError(
            "The list of raters and the list of answers differ in length.",
            table.where(table.cells.index[int(np.argmax(uneven))]),
            "Give one answer for each rater, with null where there is none.",
        )
    sizes = np.maximum(longest, 1)
    check_shape(int(sizes.sum()), len(table.cells.columns), table.name)
    cells = table.cells.take(np.repeat(np.arange(len(sizes)), sizes))
    for header, found in lists.items():
        padded = (c + [None] * (size - len(c)) for c, size in zip(found, sizes, strict=True))
        cells[header] = text_column(value for cell in padded for value in cell)
    return replace(table, cells=cells)


def _json_list(text: str) -> list[Any] | None:
    try:
        value = json.loads(text or "[]")
    except (ValueError, RecursionError):
        try:
            value = ast.literal_eval(text)  # as pandas writes a list of words
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return None
    flat = isinstance(value, list) and not any(isinstance(part, list | dict) for part in value)
    return value if flat else None
