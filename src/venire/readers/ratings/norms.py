"""Published norms: a mean, an SD and a count for each item and pool."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from venire._util.errors import InputError, combine_errors
from venire.readers.ratings.answers import ignoring_case, is_missing
from venire.readers.ratings.checks import check_ids, without_repeats
from venire.readers.ratings.columns import expected_headers, find_roles, listing, required
from venire.readers.ratings.layout import Layout
from venire.readers.ratings.rating_file import RatingFile, coded, constant, pruned
from venire.readers.ratings.shapes import question_of
from venire.readers.ratings.tables import spec_spelling, with_pool
from venire.readers.table import Records, Table, frame_table, load, parse_numbers

_NAMES = {"mean": ("mean", "m"), "sd": ("sd", "std", "stdev"), "n": ("n", "count")}
_RULES = {
    "mean": "a number",
    "sd": "a number of 0 or more (it may be empty where n is 1)",
    "n": "a whole number of raters",
}


def is_norms(data: Path | pd.DataFrame, layout: Layout) -> bool:
    """Whether the flags, or else the columns `mean`, `sd` and `n`, say that a file holds norms."""
    if layout.mean or layout.sd or layout.n:
        return True
    if layout.values or layout.rater or layout.shape:
        return False
    table = _table(data, layout)
    summaries = all(any(map(table.column, names)) for names in _NAMES.values())
    return summaries and not table.column("rater") and not table.column("value")


def read_norms(data: Path | pd.DataFrame, layout: Layout) -> RatingFile:
    """Read norms into rows of `item`, `question`, `pool`, `mean`, `sd` and `n`."""
    table = _table(data, layout)
    roles = find_roles(table, layout)
    if "item" not in roles.headers:
        raise InputError(f"No column names the items. {listing(table)}", table.name, "Add --item.")
    size, lines = len(table.cells), table.cells.index
    ids = {role: column for role, column in roles.columns(table).items() if role != "seconds"}
    if "question" not in ids:
        ids["question"] = constant(question_of(table, layout), size)
    ids |= {"question": spec_spelling(ids["question"], layout), "rater": constant("", size)}
    file = RatingFile(
        pd.DataFrame(ids), {}, table.notes + roles.notes, lambda label: table.where(lines[label])
    )
    headers = {role: _header(table, role, getattr(layout, role)) for role in _NAMES}
    mean, no_mean = _numbers(table, headers["mean"], layout)
    sd, no_sd = _numbers(table, headers["sd"], layout)
    n, _ = _numbers(table, headers["n"], layout, whole=True)
    sd[no_sd & (n == 1)] = 0
    unrated = no_mean | (n == 0)
    sound = {"mean": ~np.isnan(mean), "sd": sd >= 0, "n": (n >= 1) & (n == n.round()) & (n < 1e12)}
    problems = [
        InputError(
            f"'{table.cells[headers[role]].iloc[row]}' under {headers[role]} is not {rule}.",
            file.where(row),
            f"Correct it, or name another column with --{role}.",
        )
        for role, rule in _RULES.items()
        for row in np.flatnonzero(~sound[role] & ~unrated)
    ]
    if problems:
        raise combine_errors(problems, "These norms cannot be read")
    file = with_pool(file, table, None, layout).having(mean=mean, sd=sd, n=n)
    file = check_ids(file.without(unrated, "missing"), roles)
    file = ignoring_case(ignoring_case(file, "pool"), "question")
    file = without_repeats(file, ("item", "question", "pool"), tuple(_NAMES))
    if file.rows.empty:
        raise InputError("There are no norms here.", table.name, "Check the file and --mean.")
    rows = file.rows.drop(columns="rater").astype({"n": "int64"})
    return replace(file, rows=rows).tidied(["item", "question", "pool", *_NAMES])


def _table(data: Path | pd.DataFrame, layout: Layout) -> Table:
    if isinstance(data, pd.DataFrame):
        return frame_table(data, "DataFrame")
    loaded = load(data, expect=expected_headers(layout), sheet=layout.sheet)
    return loaded.table() if isinstance(loaded, Records) else loaded


def _header(table: Table, role: str, flag: str | None) -> str:
    usual = None if flag else next(filter(None, map(table.column, _NAMES[role])), None)
    return usual or required(table, flag or role, role)


def _numbers(
    table: Table, header: str, layout: Layout, whole: bool = False
) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """A column's numbers, and where it has none on purpose."""
    column = pruned(coded(table.cells, header))
    texts: list[str] = column.categories.tolist()
    absent = np.array([t in ("", "-", ".", *layout.missing) or is_missing(t) for t in texts], bool)
    numbers = parse_numbers(
        texts,
        lambda code: table.where(table.cells.index[int(np.argmax(column.codes == code))]),
        whole=whole,
    )
    return np.where(absent, np.nan, numbers)[column.codes], absent[column.codes]
