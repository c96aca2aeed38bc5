"""Signs that a table's rows or columns are not all ratings. Each stops the reading."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import compress

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from venire._util.text import abbreviate_list
from venire.readers.columns import ColumnMap
from venire.readers.options import FileOptions
from venire.readers.ratings.answers import is_missing, rough_numbers
from venire.readers.suggestions import AmbiguityError
from venire.readers.table.cells import coded, in_use
from venire.readers.table.table import Table, header_key

_SAMPLED_ROWS, _SAMPLED_CELLS = 500, 200_000
_TRIAL_HEADER = re.compile(r"(trial|test|sender|zone|block)(type|part|name)?|type|task|phase")
_NOT_RATED = re.compile(
    r"(practi[cs]e|instructions|fixation|attention|catch|warmup|consent)(trials?|checks?|block)?\d*"
)
_NO_PERSON = re.compile(r"mean|average|avg|median|majority(vote)?|consensus|gold|groundtruth")
_WORD = re.compile(r"\d+|[\u2e80-\ud7af]|[^\W\d_]+")


def number_matrix(table: Table, headers: Sequence[str]) -> NDArray[np.float64]:
    """The first rows of these columns, with NaN for what is no number."""
    rows = min(_SAMPLED_ROWS, _SAMPLED_CELLS // len(headers))
    cells = table.cells.iloc[:rows][list(headers)].to_numpy(object)
    codes, texts = pd.factorize(cells.ravel())
    return rough_numbers(texts.tolist())[codes].reshape(cells.shape)


def refuse_columns(table: Table, what: str, odd: list[str]) -> None:
    if odd:
        names = [f"{h} ('{table.wording[h][:60]}')" if h in table.wording else h for h in odd]
        fix = "Leave them out with --ignore. If they hold ratings too, name them with --value."
        raise AmbiguityError(f"{what}: {', '.join(names)}.", table.name, fix, {"ignore": (*odd,)})


def oddly_worded(table: Table, headers: Sequence[str]) -> list[str]:
    """Where most columns share their words, like `dish 1` and `dish 2`: those that stand alone."""
    texts = (re.sub(r"\.[a-z]{3,4}$", "", table.wording.get(h, h).casefold()) for h in headers)
    words = [frozenset(_WORD.findall(re.sub(r"\d+", "0", text))) for text in texts]
    alike, counts = Counter(words), Counter(word for own in words for word in own)
    usual = frozenset(word for word, count in counts.items() if count > 0.6 * len(headers))
    if len(headers) < 4 or (len(usual) < 3 and alike[usual] <= 0.6 * len(headers)):
        return []
    # Passages of text share a few small words by chance, and a question's wording far more.
    least = len(usual) * (0.75 if 2 * len(usual) >= np.median([*map(len, words)]) else 0.2)
    odd = (alike[own] == 1 and len(own & usual) < least for own in words)
    return list(compress(headers, odd))


def computed_columns(table: Table, headers: Sequence[str]) -> list[str]:
    """Those that hold the mean or the sum of all the others in every row."""
    numbers = number_matrix(table, headers)
    given = ~np.isnan(numbers)
    sums = np.nansum(numbers, axis=1, keepdims=True) - numbers
    means = sums / np.maximum(given.sum(axis=1, keepdims=True) - 1, 1)
    # Raters who agree also equal each other's mean, so only rows that vary are evidence.
    spread = np.fmax.reduce(numbers, axis=1) - np.fmin.reduce(numbers, axis=1)
    telling = given[spread > 0].sum(axis=0) >= 5
    rounding = min(0.051, 0.1 * np.median(spread[spread > 0])) if telling.any() else 0
    fits = [(np.abs(numbers - one) <= rounding) | ~given for one in (means, sums)]
    found = telling & (fits[0].all(axis=0) | fits[1].all(axis=0)) & (len(headers) > 2)
    return [header for header, computed in zip(headers, found, strict=True) if computed]


def check_rows(columns: ColumnMap, answers: Sequence[str], options: FileOptions) -> None:
    """Refuse mixed kinds of trial, and a summary among the raters, unless --where decides."""
    table = columns.table
    decided = options.filtered_by(table)
    for header in (h for h in columns.free if _TRIAL_HEADER.fullmatch(header_key(h))):
        if header in (*decided, *answers):
            continue
        cells = [coded(table.cells, one) for one in answers]
        blank = [c.isin([t for t in c.categories if not t or is_missing(t)]) for c in cells]
        kinds = in_use(coded(table.cells, header)[~np.logical_and.reduce(blank)])
        odd = [kind for kind in kinds if _NOT_RATED.fullmatch(header_key(kind))]
        by_plugin = header == "trial_type" and "trial_index" in table.cells  # as jsPsych writes it
        if len(kinds) > 1 and (odd or by_plugin):
            wanted = [(f"{header}={kind}",) for kind in kinds if kind not in odd] * by_plugin
            raise _mixed_rows(table, header, "kinds of trial", kinds, odd, *wanted)
    for header in set(columns.headers.get("rater", ())) - decided:
        names = in_use(coded(table.cells, header))
        if odd := [name for name in names if _NO_PERSON.fullmatch(header_key(name))]:
            raise _mixed_rows(table, header, "people and a summary of them", odd, odd)


def _mixed_rows(
    table: Table, header: str, what: str, kinds: list[str], odd: list[str], *wanted: tuple[str]
) -> AmbiguityError:
    without = [tuple(f"{header}!={kind}" for kind in odd)] * bool(odd)
    candidates = ({"where": one} for one in (*wanted, *without))
    what = f"The column '{header}' mixes {what}: {abbreviate_list(kinds, 10)}."
    fix = "Pick the rows to read with --where, in which * stands for all of them."
    return AmbiguityError(what, table.name, fix, *candidates)


def check_joined_lists(columns: ColumnMap, answers: Sequence[str]) -> None:
    """Refuse cells like `1,0,1` as an item's only answer."""
    table, raters = columns.table, columns.headers.get("rater", ())
    rows = table.cells.iloc[:_SAMPLED_ROWS]
    ids = [h for role in ("item", "question", "pool") for h in columns.headers.get(role, ())]
    texts = [rows[header].astype("str") for header in (answers[0], *raters[:1])]
    for separator in ",;| ":
        parts = [column.str.count(re.escape(separator)) for column in texts]
        numbers = rf"-?[\d.]+(\s*{re.escape(separator)}\s*-?[\d.]+){{{1 + (separator == ',')},}}"
        joined = (
            (parts[0] > 0) & (parts[0] == parts[-1]) if raters else texts[0].str.fullmatch(numbers)
        )
        plausible = separator != " " or bool(texts[0].str.fullmatch(numbers).any())
        plausible &= not (raters and texts[-1].str.fullmatch(r"\D+, \D+").all())  # Lee, Kim
        if joined.mean() > 0.5 and plausible and not table.cells.duplicated(ids).any():
            what = f"Cells like '{texts[0][joined].iloc[0][:40]}' seem to hold several answers."
            fix = "Name the character between them with --list-separator."
            raise AmbiguityError(what, table.name, fix, {"list_separator": separator})
