"""From what a rater's cell holds to an answer and its number."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from venire.annotation.files.result import RatingFile, coded, pruned, renamed, row_keys
from venire.core.errors import some
from venire.core.reading import as_text, holds, parse_numbers, plain_digits, text_column

_MISSING = {"n/a", "na", "n.a.", "#n/a", "#na", "nan", "<na>", "null", "\\n", "#null!"}
# Among words these can be real answers, as in none, mild, severe.
_MISSING_AMONG_NUMBERS = {"none", "nil", "missing", "-", "--", "---", "—", ".", "?", "/", "无"}
_NUMBER = r"(?P<number>[+-]?\d+(?:[.,]\d+)?)"
_WORDS = r"(?P<label>[^\W\d_]\D*?)"
_LABELLED = (
    re.compile(rf"[(\[]?{_NUMBER}(?:[)\]]?\s*[-—:=.)、,]\s*|[)\]]\s*|\s+)[(\[\"“]?{_WORDS}"),
    re.compile(rf"[(\[]?{_NUMBER}[)\]]?(?:\s+[-—]\s+|\s*[:=]\s*)(?P<label>[^\W\d_].*)", re.DOTALL),
    re.compile(rf"{_NUMBER}\(?(?P<label>(?<=\()[^\W\d_]\D*|[\u2e80-\ud7af]\D*)"),
    re.compile(rf"{_WORDS}\s*[(\[]{_NUMBER}[)\]]"),
    re.compile(rf"{_WORDS}(?:\s+-\s+|\s*[=:\n]\s*){_NUMBER}"),
)


def split_label(text: str) -> tuple[str, str]:
    """`4 - Agree` as ("4", "agree"). Any other text comes back whole, with no label."""
    if not text.replace(".", "").isdigit():
        plain = plain_digits(text)
        for pattern in _LABELLED:
            if found := pattern.fullmatch(plain):
                return found["number"], re.sub(r"\W", "", found["label"]).casefold()
    return text, ""


def is_missing(text: str) -> bool:
    return plain_digits(text).casefold() in _MISSING


def rough_numbers(texts: Sequence[str]) -> NDArray[np.float64]:
    """Numbers good enough to tell what kind of column this is. It never raises."""
    numbers = [plain_digits(split_label(text)[0]).replace(",", ".") for text in texts]
    parsed = pd.to_numeric(pd.Series(numbers, dtype=object), errors="coerce")
    return np.asarray(parsed, dtype=np.float64)


def with_values(file: RatingFile, missing: Sequence[str]) -> RatingFile:
    """Set aside the cells of one file that hold no answer, and give the others their `value`."""
    file = file.without(holds(coded(file.rows, "answer"), ""), "empty")
    answers = pruned(coded(file.rows, "answer"))
    texts: list[str] = answers.categories.tolist()
    split = [split_label(text) for text in texts]
    folded = [plain_digits(text).casefold() for text in texts]
    codes = {plain_digits(code).strip().casefold() for code in missing}
    labels = {re.sub(r"\W", "", code) for code in codes} - {""}
    absent = np.array(
        [
            text in _MISSING or text in codes or label in labels
            for text, (_, label) in zip(folded, split, strict=True)
        ],
        dtype=bool,
    )
    numbers = parse_numbers(
        ["" if gone else number for gone, (number, _) in zip(absent, split, strict=True)],
        lambda code: file.where(np.argmax(answers.codes == code)),
    )
    absent |= np.isin(numbers, rough_numbers(missing))
    values, unwanted = numbers[answers.codes], absent[answers.codes]

    if any(label for _, label in split):
        values[_counts_of_things(file.rows, answers, numbers, split)] = np.nan
    if (doubtful := np.isin(folded, list(_MISSING_AMONG_NUMBERS))).any():
        questions = coded(file.rows, "question").codes
        doubtful = doubtful[answers.codes]
        in_words = questions[np.isnan(values) & ~unwanted & ~doubtful]
        in_numbers = questions[~np.isnan(values) & ~unwanted]
        unwanted |= doubtful & np.isin(questions, np.setdiff1d(in_numbers, in_words))

    plain = [
        text if label or np.isnan(number) else as_text(number)
        for text, (_, label), number in zip(texts, split, numbers, strict=True)
    ]
    return file.having(answer=renamed(answers, plain), value=values).without(unwanted, "missing")


def _counts_of_things(
    rows: pd.DataFrame,
    answers: pd.Categorical,
    numbers: NDArray[np.float64],
    split: Sequence[tuple[str, str]],
) -> NDArray[np.bool_]:
    """Rows like `1 dog` beside `1 cat`: with two labels in one pool, a number is no scale point."""
    questions, pools = coded(rows, "question"), coded(rows, "pool")
    _, first = np.unique(row_keys([questions, pools, answers]), return_index=True)
    labels = defaultdict(set)
    for question, pool, code in zip(
        *(c.codes[first] for c in (questions, pools, answers)), strict=True
    ):
        if label := split[code][1]:
            labels[question, pool, numbers[code], label.isascii()].add(label)
    in_words = [question for (question, *_), found in labels.items() if len(found) > 1]
    labelled = np.array([bool(label) for _, label in split])
    return np.asarray(np.isin(questions.codes, in_words) & labelled[answers.codes])


def one_spelling(file: RatingFile) -> RatingFile:
    """Make equal answers one category: `Yes` and `yes`, or `4` and `4 - Agree`."""
    file = ignoring_case(file, "answer")
    answers, values = coded(file.rows, "answer"), file.rows["value"].to_numpy()
    of_answer = np.full(len(answers.categories), np.nan)
    of_answer[answers.codes] = values
    if not pd.Series(of_answer).dropna().duplicated().any():
        return file
    spellings = file.rows.groupby(["question", "value"], observed=True)["answer"]
    mixed = (spellings.transform("nunique") > 1).groupby(file.rows["question"]).transform("any")
    texts = np.where(mixed & ~np.isnan(values), values.astype(object), np.asarray(answers))
    return file.having(answer=text_column(texts))


def ignoring_case(file: RatingFile, name: str) -> RatingFile:
    """Give texts that differ only in case, width or spacing the spelling that most rows have."""
    column = pruned(coded(file.rows, name))
    texts: list[str] = column.categories.tolist()
    keys = [" ".join(plain_digits(text).casefold().split()) for text in texts]
    if len(set(keys)) == len(keys):
        return file.having(**{name: column})
    usual: dict[str, str] = {}
    for code in np.argsort(-np.bincount(column.codes), kind="stable"):
        usual.setdefault(keys[code], texts[code])
    spelled = [usual[key] for key in keys]
    changes = [f"'{old}' as '{new}'" for old, new in zip(texts, spelled, strict=True) if old != new]
    return file.having(**{name: renamed(column, spelled)}).noting(
        f"Read the {name} {some(changes)}."
    )
