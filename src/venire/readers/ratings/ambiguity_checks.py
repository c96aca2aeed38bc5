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
from venire.readers.options import FileOptions, Texts
from venire.readers.ratings.answers import is_missing, rough_numbers
from venire.readers.suggestions import AmbiguityError
from venire.readers.table.cells import coded, in_use
from venire.readers.table.table import Table, header_key

_SAMPLED_ROWS, _SAMPLED_CELLS = 500, 200_000
_TRIAL_HEADER = re.compile(r"(trial|test|sender|zone|block)(type|part|name)?|type|task|phase")
_NOT_RATED = re.compile(r"(practi[cs]e|fixation|warmup|consent|welcome)\w*|attentionchecks?")
# These are ordinary categories too, unless they stand beside a name for the real trials.
_PERHAPS_NOT_RATED = re.compile(r"(instructions?|attention|catch)(trials?|block)?\d*")
_RATED = re.compile(r"(main|test|experiment(al)?|normal|rating|target|trial)s?(trials?)?\d*")
_ABOUT_YOU = re.compile(r"(?=.*\byour?\b).*\b(age|old|gender|sex|education|income)\b", re.I)
_FILE_NAME = re.compile(r"[^<>]+\.\w{3,4}")
_NO_PERSON = re.compile(r"mean|average|avg|median|majority(vote)?|consensus|gold|groundtruth")
# What varies within a series of headers: a number or a letter, or else the row of a grid.
_SLOTS = (r"\d+|(?<![^\W_])[a-z](?![^\W_])", r"\[.*\]| - .*")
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
    """Those that ask about the rater, or stand alone beside a series like `dish 1`, `dish 2`."""
    texts = [re.sub(r"\.[a-z]{3,4}$", "", table.wording.get(h, h).casefold()) for h in headers]
    personal = [h for h, text in zip(headers, texts, strict=True) if _ABOUT_YOU.match(text)]
    if 0 < len(personal) < len(headers) / 2:
        return personal + oddly_worded(table, [h for h in headers if h not in personal])
    for slot in _SLOTS:
        templates = [re.sub(slot, "0", text) for text in texts]
        sizes = Counter(templates)
        if max(sizes.values()) >= max(3, len(headers) / 2.5):
            return [h for h, one in zip(headers, templates, strict=True) if sizes[one] == 1]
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
    """Those that hold, in every row, the others' mean or sum, or the whole numbers' mean or SD."""
    numbers = pd.DataFrame(number_matrix(table, headers), columns=list(headers))
    # Raters who agree also equal each other's mean, so only rows that vary are evidence.
    spread = numbers.max(axis=1) - numbers.min(axis=1)
    telling = numbers[spread > 0].count() >= 5
    if len(headers) < 3 or not telling.any():
        return []
    rounding = min(0.051, 0.1 * spread[spread > 0].median())
    sums = numbers.rsub(numbers.sum(axis=1), axis=0)
    gaps = [numbers - sums, numbers - sums.div((numbers.count(axis=1) - 1).clip(lower=1), axis=0)]
    whole = numbers.loc[:, (numbers.fillna(0) % 1 == 0).all()]
    if 1 < len(whole.columns) < len(headers):
        statistics = whole.mean(axis=1), whole.std(axis=1), whole.std(axis=1, ddof=0)
        gaps += [numbers.drop(columns=whole.columns).sub(one, axis=0) for one in statistics]
    fitting = {
        h for gap in gaps for h in gap.columns[~gap.abs().gt(rounding).any() & gap.notna().any()]
    }
    return [header for header in headers if header in fitting and telling[header]]


def within_the_others(table: Table, headers: Sequence[str], header: str) -> bool:
    """Whether a column never leaves the range of the others, as their median or maximum does."""
    numbers = pd.DataFrame(number_matrix(table, headers), columns=list(headers))
    own, others = numbers[header], numbers.drop(columns=header)
    return not (own.lt(others.min(axis=1)) | own.gt(others.max(axis=1))).any()


def separating_columns(table: Table, key: Sequence[str], free: Sequence[str]) -> list[str]:
    """Columns of a few labels that tell apart the rows which have one key."""
    cells = table.cells
    if not cells.duplicated(list(key)).any():
        return []
    labels = (header for header in free if 1 < cells[header].nunique() <= len(cells) / 3)
    return [header for header in labels if not cells.duplicated([*key, header]).any()]


def check_rows(columns: ColumnMap, answers: Sequence[str], options: FileOptions) -> None:
    """Refuse mixed kinds of trial, and a summary among the raters, unless --where decides."""
    table = columns.table
    decided, from_jspsych = options.filtered_by(table), "trial_index" in table.cells
    for header in (h for h in columns.free if _TRIAL_HEADER.fullmatch(header_key(h))):
        if header in (*decided, *answers):
            continue
        cells = [coded(table.cells, one) for one in answers]
        blank = [c.isin([t for t in c.categories if not t or is_missing(t)]) for c in cells]
        kinds = in_use(coded(table.cells, header)[~np.logical_and.reduce(blank)])
        keys = {kind: header_key(kind) for kind in kinds}
        doubtful = [_NOT_RATED, *[_PERHAPS_NOT_RATED] * any(map(_RATED.fullmatch, keys.values()))]
        odd = [kind for kind in kinds if any(one.fullmatch(keys[kind]) for one in doubtful)]
        by_plugin = from_jspsych and header in ("trial_type", "task")
        if len(kinds) > 1 and (odd or by_plugin):
            wanted = [(f"{header}={kind}",) for kind in kinds if kind not in odd] * by_plugin
            raise _mixed_rows(table, header, "kinds of trial", kinds, odd, *wanted)
    for header in set(columns.headers.get("item", ()) if from_jspsych else ()) - decided:
        shown = in_use(coded(table.cells, header))
        files = [one for one in shown if _FILE_NAME.fullmatch(one)]
        if len(shown) / 2 < len(files) < len(shown) - shown.count(""):
            endings = tuple(dict.fromkeys(f"{header}=*.{one.rpartition('.')[2]}" for one in files))
            screens = [one[:40] for one in shown if one not in files]
            raise _mixed_rows(table, header, "files with screens of text", screens, [], endings)
    for header in set(columns.headers.get("rater", ())) - decided:
        names = in_use(coded(table.cells, header))
        if odd := [name for name in names if _NO_PERSON.fullmatch(header_key(name))]:
            raise _mixed_rows(table, header, "people and a summary of them", odd, odd)


def _mixed_rows(
    table: Table, header: str, what: str, kinds: list[str], odd: list[str], *wanted: Texts
) -> AmbiguityError:
    without = [tuple(f"{header}!={kind}" for kind in odd)] * bool(odd)
    candidates = ({"where": one} for one in (*wanted, *without))
    what = f"The column '{header}' mixes {what}: {abbreviate_list(kinds, 10)}."
    fix = "Pick the rows to read with --where, in which * stands for all of them."
    return AmbiguityError(what, table.name, fix, *candidates)


def check_items(columns: ColumnMap, options: FileOptions, listed: bool) -> None:
    """Refuse items that may be several in one, or one in several. `listed` is for rows of lists."""
    table, item = columns.table, columns.headers["item"]
    key = [h for role in ("item", "question", "pool") for h in columns.headers.get(role, ())]
    if listed and (parts := separating_columns(table, key, columns.free)):
        what = f"Several rows of answers have one '{'+'.join(item)}', and differ in '{parts[0]}'."
        fix = "If they are different items, name both columns with --item. If not, --ignore it."
        joined = ({"item": "+".join([*item, header])} for header in parts)
        raise AmbiguityError(what, table.name, fix, *joined)
    inputs = [header for header in columns.free if header.startswith("Input.")]
    if inputs and not options.item and header_key(item[0]) == "hitid":  # Mechanical Turk
        posted = table.cells[[item[0], *inputs]].drop_duplicates()
        if posted.duplicated(inputs).any():
            what, fix = "Several HITs have the same input.", "Name the items' column with --item."
            raise AmbiguityError(what, table.name, fix, {"item": "+".join(inputs)})


def check_joined_lists(columns: ColumnMap, answers: Sequence[str]) -> None:
    """Refuse cells like `1,0,1` as an item's only answer."""
    table, raters = columns.table, columns.headers.get("rater", ())
    rows = table.cells.iloc[:_SAMPLED_ROWS]
    ids = [h for role in ("item", "question", "pool") for h in columns.headers.get(role, ())]
    texts = [rows[header].astype("str") for header in (answers[0], *raters[:1])]
    for separator in ",;|/ ":
        parts = [column.str.count(re.escape(separator)) for column in texts]
        numbers = rf"-?[\d.]+(\s*{re.escape(separator)}\s*-?[\d.]+){{{1 + (separator in ',/')},}}"
        joined = (
            (parts[0] > 0) & (parts[0] == parts[-1]) if raters else texts[0].str.fullmatch(numbers)
        )
        plausible = separator != " " or bool(texts[0].str.fullmatch(numbers).any())
        plausible &= not (raters and texts[-1].str.fullmatch(r"\D+, \D+").all())  # Lee, Kim
        if joined.mean() > 0.5 and plausible and not table.cells.duplicated(ids).any():
            what = f"Cells like '{texts[0][joined].iloc[0][:40]}' seem to hold several answers."
            fix = "Name the character between them with --list-separator."
            raise AmbiguityError(what, table.name, fix, {"list_separator": separator})
