"""Which columns of a wide table hold answers, and what their headers say."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from venire._util.errors import InputError
from venire._util.text import abbreviate_list
from venire.readers.ratings.answers import is_missing, rough_numbers
from venire.readers.ratings.columns import flags, matching, required
from venire.readers.ratings.layout import Layout, Shape
from venire.readers.ratings.rating_file import coded, in_use
from venire.readers.ratings.survey_exports import (
    crossed_parts,
    is_metadata,
    is_survey,
    split_header,
)
from venire.readers.table import Table, header_key

RATER_HEADER = re.compile(
    r"(rater|annotator|coder|judge|observer|reviewer|worker|expert|评分者|评委)(\d+|[a-z])|r\d+"
)
_SUMMARY = re.compile(
    r"(total|sum|mean|average|avg|median|sd|std|stdev|variance|majority|consensus|gold|truth"
    r"|groundtruth|agreement)(label|vote|score|rating)?|comments?|notes?|remarks?|id|index"
    r"|column1|unnamed:0|合计|总计|平均[值分]?|备注"
)
_SUMMARY_WORDS = {"total", "sum", "mean", "median", "sd", "std", "mos", "dmos", "ci"}
_ABOUT_THE_RATER = {"age", "gender", "sex", "consent", "country", "language", "年龄", "性别"}


@dataclass(frozen=True)
class ValueColumn:
    """A column of answers. `about` is the rater, item or answer that its header names."""

    header: str
    about: str = ""
    question: str | None = None


def wide_columns(
    table: Table, layout: Layout, shape: Shape, taken: set[str]
) -> tuple[list[ValueColumn], list[str]]:
    """The columns of answers, and notes on how they were chosen."""
    free = [header for header in table.cells.columns if header not in taken]
    if layout.values:
        chosen = [c for name in layout.values for c in _named(table, name, free, layout, taken)]
        return list(dict.fromkeys(chosen)), []
    survey = is_survey(table)
    headers = [
        header
        for header in free
        if not _is_summary(table, header, shape, layout)
        and not (survey and is_metadata(header))
        and not (shape == "items" and header_key(header) in _ABOUT_THE_RATER)
    ]
    columns = [
        ValueColumn(h, *parts) for h in headers if (parts := split_header(h, layout.questions))
    ]
    notes = []
    if not columns:
        headers = _alike(table, headers, shape)
        columns = [ValueColumn(header, header) for header in headers]
        if shape != "counts" and not (layout.question_name or layout.question):
            notes += _one_question(table, headers, shape)
    used = [column.header for column in columns]
    if not used:
        raise InputError("No column holds answers.", table.name, "Name them with --value.")
    if shape != "counts":
        _check_has_header(table, used)
    if twice := table.repeated.intersection(used):
        table.column(min(twice))
    unread = set(free).difference(used)
    if left := [h for h in free if h in unread and not (survey and is_metadata(h))]:
        notes.append(
            f"{table.name}: did not read {abbreviate_list(left, 12)}. --value picks the columns."
        )
    kind = "answers" if shape == "counts" else shape
    return columns, [
        f"{table.name}: the {kind} are the columns {abbreviate_list(used, 12)}.",
        *notes,
    ]


def _is_summary(table: Table, header: str, shape: Shape, layout: Layout) -> bool:
    if shape == "counts" and header_key(header) == "average":  # as in poor, average, good
        return not all(text.isdigit() for text in in_use(coded(table.cells, header)) if text)
    # An item may be called anything, but `c_total` or `MOS_z` is no rater and no answer.
    about = (split_header(header, layout.questions) or (header,))[0]
    words = set() if shape == "items" else set(re.findall("[a-z]+", about.casefold()))
    return bool(_SUMMARY.fullmatch(header_key(header)) or words & _SUMMARY_WORDS)


def _named(
    table: Table, name: str, free: Sequence[str], layout: Layout, taken: set[str]
) -> list[ValueColumn]:
    """What one --value means: a column, a pattern, or a question that headers join to an id."""
    if headers := matching(table, name, taken):
        return [ValueColumn(h, *(split_header(h, layout.questions) or (h,))) for h in headers]
    parts = {header: split_header(header, layout.values) for header in free}
    columns = [ValueColumn(h, *split) for h, split in parts.items() if split and split[1] == name]
    return columns or [ValueColumn(required(table, name, "value"))]


def _alike(table: Table, headers: Sequence[str], shape: Shape) -> list[str]:
    """The columns whose cells look like answers to one question."""
    texts = {
        header: [t for t in in_use(coded(table.cells, header)) if t and not is_missing(t)]
        for header in headers
    }
    distinct = list({text for found in texts.values() for text in found})
    number = dict(zip(distinct, rough_numbers(distinct), strict=True))
    numbers = {
        h: [number[t] for t in found if np.isfinite(number[t])] for h, found in texts.items()
    }
    numeric = [header for header in headers if 2 * len(numbers[header]) >= len(texts[header]) > 0]
    seen = Counter(text.casefold() for found in texts.values() for text in found)
    verbal = [
        header
        for header in headers
        if header not in numeric and any(seen[text.casefold()] > 1 for text in texts[header])
    ]
    if shape == "counts" or len(numeric) >= max(len(verbal), 1):
        if shape != "counts":
            _check_one_scale(table, {header: numbers[header] for header in numeric})
        chosen = set(numeric)
    else:
        chosen = set(verbal or headers)
    named = {header for header in headers if RATER_HEADER.fullmatch(header_key(header))}
    if shape == "raters" and len(named) > 1:
        if others := [header for header in headers if header in chosen - named]:
            raise InputError(
                f"It is not clear whether these columns are raters too: {abbreviate_list(others)}.",
                table.name,
                f"Name the raters' columns: {flags('value', sorted(named))}",
            )
        chosen = named
    return [header for header in headers if header in chosen or not texts[header]]


def _check_has_header(table: Table, headers: Sequence[str]) -> None:
    """Headers that repeat a number are a first row of answers."""
    if table.repeated and not np.isnan(rough_numbers([h.split(" (")[0] for h in headers])).any():
        raise InputError(
            "The first row holds numbers that repeat, so it seems to be no header.",
            table.name,
            "Add a first row with a different name for each column.",
        )


def _check_one_scale(table: Table, numbers: dict[str, list[float]]) -> None:
    """An age or an id among the answers would wreck every figure."""
    if len(numbers) < 3:
        return
    outliers = (len(numbers) + 1) // 4
    low = sorted(map(min, numbers.values()))[outliers]
    high = sorted(map(max, numbers.values()))[-1 - outliers]
    reach = max(high - low, 4) * 1.5
    far = [h for h, found in numbers.items() if not low - reach <= np.median(found) <= high + reach]
    if far:
        near = [header for header in numbers if header not in far]
        raise InputError(
            f"The numbers under {abbreviate_list(far)} lie far from those in the other columns.",
            table.name,
            f"Name the columns that hold ratings ({flags('value', near)}), or all: --value '*'",
        )


def _one_question(table: Table, headers: Sequence[str], shape: Shape) -> list[str]:
    if not (parts := crossed_parts(headers)):
        return []
    advice = f"If {abbreviate_list(parts)} are questions, add {flags('value', parts)}"
    if any(part.isdigit() for header in headers for part in re.split(r"[_.\- ]", header)[-1:]):
        return [f"{table.name}: read every column as an answer to the same question. {advice}"]
    raise InputError(
        f"Headers such as '{headers[0]}' may join {shape} and questions.",
        table.name,
        f"{advice}. If the file holds one question, add --value '*'",
    )
