"""An ordinary table of any shape, as one row for each answer."""

import ast
import json
from collections import Counter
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
from venire.readers.ratings.answers import rough_numbers, with_values
from venire.readers.ratings.checks import check_ids, without_repeats
from venire.readers.ratings.rating_file import RatingFile
from venire.readers.ratings.shapes import question_of, resolve_shape
from venire.readers.ratings.survey_exports import responses_only
from venire.readers.ratings.wide_columns import ValueColumn
from venire.readers.table.cells import (
    coded,
    constant,
    holds,
    in_use,
    joined,
    pruned,
    renamed,
    text_column,
)
from venire.readers.table.table import Table, header_key


def table_ratings(table: Table, options: RatingOptions, pool: str | None) -> RatingFile:
    table, previews = responses_only(table)
    if table.cells.empty:
        raise InputError("There is a header, but no row below it.", table.name, "Check the export.")
    columns = map_rating_columns(table, options)
    shape, values = resolve_shape(columns, options)
    if shape == "long":
        columns.table = _exploded(columns, values)
    file = _melted(columns, shape, values, options)
    file = replace(file, set_aside=file.set_aside | previews)
    file = with_pool(file, table, pool, options)
    if shape == "counts":
        file = _expanded(file)
    file = check_ids(with_values(file, options), columns)
    if "seconds" in file.rows:
        seconds = coded(file.rows, "seconds")
        file = file.having(seconds=rough_numbers(seconds.categories.tolist())[seconds.codes])
    return file.having(label_studio=False)


def id_columns(columns: ColumnMap) -> dict[str, pd.Categorical]:
    return {
        role: joined([coded(columns.table.cells, header) for header in headers])
        for role, headers in columns.headers.items()
    }


def with_pool(
    file: RatingFile, table: Table, pool: str | None, options: RatingOptions
) -> RatingFile:
    name = pool or options.pool_name
    if "pool" not in file.rows:
        return file.having(pool=constant(name or "", len(file.rows)))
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
        file = file.noting(
            f"{table.name}: all rows are in the pool {pool}, not in {abbreviate_list(pools)}."
        )
    return file.having(pool=constant(name, len(file.rows)))


def _melted(
    columns: ColumnMap, shape: Shape, values: Sequence[ValueColumn], options: RatingOptions
) -> RatingFile:
    """One row for each filled cell, so that a sparse crowd stays small."""
    table = columns.table
    cells = [coded(table.cells, column.header) for column in values]
    filled = [np.flatnonzero(~holds(column, "")) for column in cells]
    positions = np.concatenate(filled)
    which = np.repeat(np.arange(len(values), dtype=np.int32), [len(rows) for rows in filled])
    empty = len(table.cells) * len(values) - len(positions)
    ids = id_columns(columns)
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
        rows["question"] = from_headers([c.question or question_of(table, options) for c in values])
    elif len({column.question for column in values}) > 1:
        rows["question"] = joined(
            [rows["question"], from_headers([c.question or "" for c in values])]
        )
    rows["question"] = spec_spelling(rows["question"], options)
    rows.setdefault("rater", constant("", len(positions)))
    numbers, where = table.cells.index, replace(table, cells=pd.DataFrame()).where

    def locate(label: int) -> str:
        place = where(numbers[positions[label]])
        return f"{place}, column {values[which[label]].header}" if len(values) > 1 else place

    set_aside = dict(+Counter(empty=0 if shape == "counts" else empty))
    return RatingFile(
        pd.DataFrame(rows, copy=False), set_aside, (*table.notes, *columns.notes), locate
    )


def spec_spelling(questions: pd.Categorical, options: RatingOptions) -> pd.Categorical:
    known = {header_key(name): name for name in options.questions}
    if not known:
        return questions
    return renamed(
        questions,
        [
            q if q in options.questions else known.get(header_key(q), q)
            for q in questions.categories
        ],
    )


def _expanded(file: RatingFile) -> RatingFile:
    """A row for each rating that a table of counts stands for."""
    counts = pruned(coded(file.rows, "count"))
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
    file = file.having(count=numbers.astype(np.int64))
    file = without_repeats(file, ("item", "question", "pool", "answer"), ("count",))
    source, locate = np.repeat(np.arange(len(file.rows)), file.rows["count"]), file.locate
    rows = file.rows.drop(columns="count").take(source).reset_index(drop=True)
    return replace(file, rows=rows, locate=lambda label: locate(int(source[label])))


def _exploded(columns: ColumnMap, values: Sequence[ValueColumn]) -> Table:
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
