"""Checks for faults that would change a statistic: missing ids, and duplicate ratings."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from venire._util.errors import LISTED_PROBLEMS, InputError, combine_errors
from venire._util.text import abbreviate_list
from venire.readers.columns import CARRIED, ColumnMap
from venire.readers.ratings.rating_file import RatingFile
from venire.readers.suggestions import AmbiguityError, Flags
from venire.readers.table.cells import as_text, coded, holds, in_use, row_keys

_REPEAT_FIX = (
    "If they differ in rater, item, question or pool, say where that is written. If they are "
    "true repeats, keep one, or say with --repeats which counts."
)


def check_ids(file: RatingFile, columns: ColumnMap) -> RatingFile:
    """Refuse an answer with no item, question or rater. One with no pool is set aside."""
    for role in ("item", "question", "rater", "cluster"):
        if role in columns:
            blank = holds(coded(file.rows, role), "")
            if blank.any() and not (role == "rater" and blank.all()):
                raise _blank_error(file, blank, role)
    blank = holds(coded(file.rows, "pool"), "")
    if not blank.any() or blank.all():
        return file
    raters = coded(file.rows, "rater").codes
    if np.isin(raters[blank], raters[~blank]).any():
        raise _blank_error(file, blank, "pool")
    note = f"Some raters have no pool, first at {file.where(np.argmax(blank))}."
    return file.without(blank, "no pool").with_notes(note)


def _blank_error(file: RatingFile, blank: NDArray[np.bool_], role: str) -> InputError:
    fix = f"Give the {role} in every row, even where it repeats the one above, or delete the row."
    return InputError(f"An answer has no {role}.", file.where_all(np.flatnonzero(blank)), fix)


def deduplicate(
    file: RatingFile,
    key: list[str],
    content: list[str],
    among: NDArray[np.bool_] | None = None,
    candidates: Iterable[Flags] = (),
) -> RatingFile:
    """Count identical repeats once, and refuse repeats that differ in their content."""
    keys = row_keys([coded(file.rows, name) for name in key])
    if among is not None and not among.all():
        keys[~among] = -1 - np.flatnonzero(~among)
    if _all_differ(keys):
        return file
    _, firsts, groups = np.unique(keys, return_index=True, return_inverse=True)
    first = firsts[groups]
    repeats = np.flatnonzero(first != np.arange(len(keys)))
    shown = file.rows[content]
    differs = (shown.take(repeats).to_numpy() != shown.take(first[repeats]).to_numpy()).any(axis=1)
    if len(conflicts := repeats[differs]):
        listed = [
            _conflict_error(file, first[n], n, key, content) for n in conflicts[:LISTED_PROBLEMS]
        ]
        # `combine_errors` shows only the first few, but counts them all.
        unlisted = listed[:1] * (len(conflicts) - len(listed))
        error = combine_errors(listed + unlisted, "The same thing is rated twice, differently")
        rater, *others = in_use(coded(file.rows, "rater"))
        cause = f"Every answer has the same rater, '{rater}'. " * bool(rater and not others)
        raise AmbiguityError(cause + error.what, error.where, _REPEAT_FIX, *candidates)
    note = f"Identical repeats count once, such as {file.where(repeats[0])}."
    return file.without(first != np.arange(len(keys)), "identical repeat").with_notes(note)


def _all_differ(keys: NDArray[np.int64]) -> bool:
    if len(keys) and keys.min() >= 0 and keys.max() < 16 * len(keys):
        seen = np.zeros(keys.max() + 1, bool)
        seen[keys] = True
        return np.count_nonzero(seen) == len(keys)
    return bool(np.diff(np.sort(keys)).all())


def _conflict_error(
    file: RatingFile, first: int, second: int, key: list[str], content: list[str]
) -> InputError:
    one, other = file.rows.iloc[first], file.rows.iloc[second]
    ids = ", ".join(f"{name} '{one[name]}'" for name in key if one[name])
    told = (", ".join(as_text(row[name]) for name in content) for row in (one, other))
    return InputError(
        f"There are two entries for {ids}: {' and '.join(repr(text) for text in told)}.",
        f"{file.where(first)} and {file.where(second)}",
    )


def check_item_columns(file: RatingFile) -> RatingFile:
    """An item lies in one cluster, and normally in one category and variant."""
    items = coded(file.rows, "item")
    for name in ("cluster", *CARRIED):
        if name not in file.rows:
            continue
        codes = coded(file.rows, name).codes
        last = np.zeros(len(items.categories), np.int64)
        last[items.codes] = np.arange(len(codes))
        if (differs := codes != codes[last[items.codes]]).any():
            row = int(np.argmax(differs))
            other = int(last[items.codes[row]])
            texts = " and ".join(f"'{file.rows[name].iloc[n]}'" for n in (row, other))
            what = f"The item '{items[row]}' has more than one {name}: {texts}."
            fix = "If these are different items, name them by both columns, as in --item A+B."
            if name == "cluster":
                raise InputError(what, f"{file.where(row)} and {file.where(other)}", fix)
            file = file.with_notes(f"{what} {fix}")
    return file


def note_lookalikes(file: RatingFile) -> RatingFile:
    """Note ids like `Ann` beside `ann`. They are never merged."""
    for name in ("item", "rater"):
        ids = pd.Series(coded(file.rows, name).categories)
        keys = ids.str.lower().str.removesuffix(".0")
        if not keys.equals(ids) and (alike := keys.duplicated(keep=False)).any():
            names = abbreviate_list(sorted(ids[alike], key=str.lower), 6)
            file = file.with_notes(f"These {name}s look alike and were kept apart: {names}.")
    return file
