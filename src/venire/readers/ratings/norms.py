"""Published norms: a mean, an SD and a count for each item and pool."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from venire._util.errors import InputError, combine_errors
from venire.readers.columns import ColumnMap, map_rating_columns
from venire.readers.inputs import LoadedInput
from venire.readers.options import RatingOptions
from venire.readers.ratings.answers import is_missing, spec_spelling, unify_spelling
from venire.readers.ratings.checks import check_ids, deduplicate
from venire.readers.ratings.rating_file import RatingFile
from venire.readers.ratings.shapes import question_of
from venire.readers.ratings.table_ratings import with_pool
from venire.readers.suggestions import AmbiguityError, with_suggestions
from venire.readers.summary import quoted
from venire.readers.table.cells import coded, constant, pruned
from venire.readers.table.numbers import parse_numbers

_RULES = {
    "mean": "a number",
    "sd": "a number of 0 or more (it may be empty where n is 1)",
    "n": "a whole number of raters",
}


def is_norms(loaded: LoadedInput, options: RatingOptions) -> bool:
    """Whether the flags, or else the columns `mean`, `sd` and `n`, say that a file holds norms."""
    if options.mean or options.sd or options.n:
        return True
    if options.value or options.rater or options.shape or options.rater_per_file:
        return False
    table = loaded.selection(options)[0].table
    summaries = all(map(ColumnMap(table).likeliest, _RULES))
    return summaries and not table.column("rater") and not table.column("value")


def has_only_norms(loaded: LoadedInput, options: RatingOptions) -> bool:
    """Whether no column is left that could hold the single ratings behind the summaries."""
    columns = map_rating_columns(loaded.selection(options)[0].table, options)
    return set(columns.free) <= set(map(ColumnMap(columns.table).likeliest, _RULES))


def read_norms(loaded: LoadedInput, options: RatingOptions) -> RatingFile:
    """Read norms into rows of `item`, `question`, `pool`, `mean`, `sd` and `n`."""
    options = replace(options, pool_name=loaded.pool or options.pool_name)
    return with_suggestions(partial(_read, loaded), options)


def _read(loaded: LoadedInput, options: RatingOptions) -> RatingFile:
    loaded = loaded.selection(options)[0]
    loaded.check_unwrapped(options)
    table = loaded.table
    columns = map_rating_columns(table, options)
    if "item" not in columns:
        if not (header := columns.only("item", columns.taken, weak=True)):
            what = f"No column names the items. {columns.listing}"
            raise AmbiguityError(
                what, table.name, "Name it with --item.", *({"item": h} for h in columns.free[:1])
            )
        columns.assume("item", header)
    size, lines = len(table.cells), table.cells.index
    ids = {role: column for role, column in columns.texts().items() if role != "seconds"}
    if "question" not in ids:
        ids["question"] = constant(question_of(columns, options), size)
    ids |= {"question": spec_spelling(ids["question"], options), "rater": constant("", size)}
    headers = {role: _header(ColumnMap(table), role, getattr(options, role)) for role in _RULES}
    sources = columns.sources() | {role: quoted(header) for role, header in headers.items()}
    notes, set_aside = (*table.notes, *columns.notes), dict(table.set_aside)
    file = RatingFile(pd.DataFrame(ids), set_aside, notes, lambda n: table.where(lines[n]), sources)
    cells = {role: pruned(coded(table.cells, header)) for role, header in headers.items()}
    mean, no_mean = _numbers(file, cells["mean"], options)
    sd, no_sd = _numbers(file, cells["sd"], options)
    n, _ = _numbers(file, cells["n"], options, whole=True)
    sd[no_sd & (n == 1)] = 0
    unrated = no_mean | (n == 0)
    valid = {"mean": ~np.isnan(mean), "sd": sd >= 0, "n": (n >= 1) & (n == n.round()) & (n < 1e12)}
    problems = [
        InputError(
            f"'{cells[role][row]}' under {headers[role]} is not {rule}.",
            file.where(row),
            f"Correct it, or name another column with --{role}.",
        )
        for role, rule in _RULES.items()
        for row in np.flatnonzero(~valid[role] & ~unrated)
    ]
    if problems:
        raise combine_errors(problems, "These norms cannot be read")
    file = with_pool(file, table, None, options).assign(mean=mean, sd=sd, n=n)
    file = check_ids(file.without(unrated, "missing"), columns)
    file = unify_spelling(unify_spelling(file, "pool"), "question")
    file = deduplicate(file, ["item", "question", "pool"], list(_RULES))
    if file.rows.empty:
        raise InputError("There are no norms here.", table.name, "Check the file and --mean.")
    rows = file.rows.drop(columns="rater").astype({"n": "int64"})
    return replace(file, rows=rows).tidy(["item", "question", "pool", *_RULES])


def _header(columns: ColumnMap, role: str, name: str | None) -> str:
    return (None if name else columns.likeliest(role)) or columns.required(name or role, role)


def _numbers(
    file: RatingFile, column: pd.Categorical, options: RatingOptions, whole: bool = False
) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """A column's numbers, and where it has none on purpose."""
    texts: list[str] = column.categories.tolist()
    given = ("", *options.missing)
    absent = np.array([text in given or is_missing(text, numeric=True) for text in texts], bool)
    numbers = parse_numbers(texts, partial(file.where_first, column), whole=whole)
    return np.where(absent, np.nan, numbers)[column.codes], absent[column.codes]
