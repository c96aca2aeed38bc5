"""Parses raters' answers: numbers, labelled numbers, words and missing values."""

import re
from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from venire._util.hashing import text_number
from venire._util.text import abbreviate_list
from venire.readers.options import RatingOptions
from venire.readers.ratings.rating_file import RatingFile
from venire.readers.table.cells import as_text, coded, holds, pruned, renamed, row_keys, text_column
from venire.readers.table.numbers import parse_numbers, plain_digits
from venire.readers.table.table import header_key

MISSING_WORDS = {"n/a", "na", "n.a.", "#n/a", "#na", "nan", "<na>", "null", "\\n", "#null!"}
# Among words these can be real answers, as in none, mild, severe.
_MISSING_AMONG_NUMBERS = {"none", "nil", "missing", "-", "--", "---", "—", ".", "?", "/", "无"}
_MEDIA = (".png", ".jpg", ".jpeg", ".webp", ".gif", ".wav", ".mp3", ".mp4", ".txt")  # as in 11.wav
_CANONICAL_NUMBER = r"0|-?([1-9][0-9]*|(0|[1-9][0-9]*)\.[0-9]*[1-9])"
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
    if not (text.replace(".", "").isdigit() or text.lower().endswith(_MEDIA)):
        plain = plain_digits(text)
        for pattern in _LABELLED:
            if found := pattern.fullmatch(plain):
                return found["number"], re.sub(r"\W", "", found["label"]).casefold()
    return text, ""


def is_missing(text: str, *, numeric: bool = False) -> bool:
    """Whether a text stands for no answer. More do in a column that must be `numeric`."""
    word = plain_digits(text).casefold()
    return word in MISSING_WORDS or (numeric and word in _MISSING_AMONG_NUMBERS)


def rough_numbers(texts: Sequence[str]) -> NDArray[np.float64]:
    """Numbers good enough to tell what kind of column this is. It never raises."""
    numbers = [plain_digits(split_label(text)[0]).replace(",", ".") for text in texts]
    parsed = pd.to_numeric(pd.Series(numbers, dtype=object), errors="coerce").to_numpy(np.float64)
    return np.where(np.isfinite(parsed), parsed, np.nan)


def mark_free_text(file: RatingFile, options: RatingOptions) -> RatingFile:
    """Move free-text answers to the column `text`. A hash of each takes its place."""
    written = file.rows["question"].isin(options.free_text)
    if not written.any():
        return file
    texts = file.rows["answer"].astype("str")
    numbers = texts[written].map(text_number).astype("str")
    answers = text_column(texts.mask(written, numbers))
    return file.assign(text=text_column(texts.where(written, "")), answer=answers)


def parse_answers(file: RatingFile, options: RatingOptions) -> RatingFile:
    """Set aside the cells of one file that hold no answer, and give the others their `value`."""
    file = mark_free_text(file.without(holds(coded(file.rows, "answer"), ""), "empty"), options)
    answers = pruned(coded(file.rows, "answer"))
    texts = pd.Series(answers.categories)
    # Most answers are plain numbers, so only the others are looked at one by one.
    odd = texts[~texts.str.fullmatch(_CANONICAL_NUMBER)]
    odd_codes = odd.index.to_numpy()
    split = [split_label(text) for text in odd.tolist()]
    labels = {code: label for code, (_, label) in zip(odd.index, split, strict=True) if label}
    folded = [plain_digits(text).casefold() for text in odd.tolist()]
    given = {plain_digits(text).strip().casefold() for text in options.missing}
    given_labels = {re.sub(r"\W", "", text) for text in given}

    absent, ambiguous = np.zeros((2, len(texts)), bool)
    absent[odd_codes] = [text in MISSING_WORDS or text in given for text in folded]
    absent[[code for code, label in labels.items() if label in given_labels]] = True
    ambiguous[odd_codes] = [text in _MISSING_AMONG_NUMBERS for text in folded]
    digits = texts.copy()
    digits.iloc[odd_codes] = [number for number, _ in split]
    numbers = parse_numbers(pd.Index(digits.mask(absent, "")), partial(file.where_first, answers))
    absent |= np.isin(numbers, rough_numbers(options.missing))
    values = numbers[answers.codes]
    unwanted = absent[answers.codes] if absent.any() else np.zeros(len(answers), bool)

    missing_words = (MISSING_WORDS | _MISSING_AMONG_NUMBERS) - given
    markers = {
        code: text for code, text in zip(odd_codes, folded, strict=True) if text in missing_words
    }
    declared = _is_on_offer(file, answers, values, markers, options)
    unwanted &= ~declared

    if labels := {code: label for code, label in labels.items() if not absent[code]}:
        in_words, notes = _labels_that_disagree(file, answers, numbers, labels)
        values[in_words] = np.nan
        file = file.with_notes(*notes)
    if np.isnan(values[~unwanted]).any():
        dropped = np.unique(answers.codes[unwanted])
        if own := [texts[code] for code in dropped if code in markers]:
            keep = "A choice in the spec" if options.words else "A word in --order"
            note = f"Among answers in words, these were read as no answer: {abbreviate_list(own)}."
            file = file.with_notes(f"{note} {keep} is kept.")
    if ambiguous.any():
        questions, blank = coded(file.rows, "question").codes, ambiguous[answers.codes]
        verbal = questions[np.isnan(values) & ~unwanted & ~blank]
        numeric = questions[~np.isnan(values) & ~unwanted]
        unwanted |= blank & ~declared & np.isin(questions, np.setdiff1d(numeric, verbal))

    respelled = [code for code in odd_codes if code not in labels and not np.isnan(numbers[code])]
    padded = texts.iloc[respelled].str.extract(r"^(\d+\.\d*[1-9])0+$")[0].dropna()
    if len(shorter := texts[texts.isin(padded.tolist())]):  # in a codebook, 1.10 follows 1.9
        longer = texts[padded.index[padded == shorter.iloc[0]][0]]
        file = file.with_notes(f"Read '{longer}' and '{shorter.iloc[0]}' as one answer.")
    texts.iloc[respelled] = [as_text(number) for number in numbers[respelled]]
    return file.assign(answer=renamed(answers, texts), value=values).without(unwanted, "missing")


def _is_on_offer(
    file: RatingFile,
    answers: pd.Categorical,
    values: NDArray[np.float64],
    markers: dict[int, str],
    options: RatingOptions,
) -> NDArray[np.bool_]:
    """Rows whose answer looks like no answer, as `NA` does, but is on offer for its question."""
    declared, questions = np.zeros(len(answers), bool), coded(file.rows, "question")
    if not markers or not (options.words or options.order):
        return declared
    for number, name in enumerate(questions.categories):
        asked = questions.codes == number
        if len(options.words) == 1:  # a file need not name the only question
            (words,) = options.words.values()
        else:
            words = options.words.get(name, options.order if np.isnan(values[asked]).all() else ())
        offered = {plain_digits(word).casefold() for word in words}
        codes = [code for code, text in markers.items() if text in offered]
        declared |= asked & np.isin(answers.codes, codes)
    return declared


def _labels_that_disagree(
    file: RatingFile, answers: pd.Categorical, numbers: NDArray[np.float64], labels: dict[int, str]
) -> tuple[NDArray[np.bool_], list[str]]:
    """Rows like `1 dog` beside `1 cat`: with two labels in one pool, a number is no scale point."""
    questions, pools = coded(file.rows, "question"), coded(file.rows, "pool")
    _, firsts = np.unique(row_keys([questions, pools, answers]), return_index=True)
    seen: dict[tuple[int, int, float, bool], int] = {}
    clashes: dict[int, str] = {}
    for row in firsts:
        question, code = questions.codes[row], answers.codes[row]
        if label := labels.get(code):
            scale_point = (question, pools.codes[row], numbers[code], label.isascii())
            other = seen.setdefault(scale_point, code)
            if labels[other] != label:
                clashes[question] = (
                    f"Read the answers to {questions[row]} as words, not as numbers, because "
                    f"they include both '{answers.categories[other]}' and '{answers[row]}'."
                )
    example = next(iter(labels))
    note = f"Read answers like '{answers.categories[example]}' as {as_text(numbers[example])}."
    in_words = np.isin(questions.codes, list(clashes)) & np.isin(answers.codes, list(labels))
    return in_words, list(clashes.values()) or [note]


def note_non_numeric(file: RatingFile) -> RatingFile:
    """Note the non-numeric answers among a question's numbers, which are often typos."""
    is_text = np.isnan(file.rows["value"].to_numpy())
    if is_text.all() or not is_text.any():
        return file
    for question, share in pd.Series(is_text).groupby(file.rows["question"]).mean().items():
        if 0 < share <= 0.5:
            rows = file.rows[is_text & (file.rows["question"] == question)]
            found = abbreviate_list([repr(text) for text in rows["answer"].unique()])
            file = file.with_notes(
                f"Some answers to {question} are no number: {found}, first at "
                f"{file.where(rows.index[0])}. --missing sets such an answer aside."
            )
    return file


def unify_answers(file: RatingFile) -> RatingFile:
    """Make equal answers one category: `Yes` and `yes`, or `4` and `4 - Agree`."""
    if coded(file.rows, "answer").categories.str.fullmatch(r"-?[0-9.]+(e[+-][0-9]+)?").all():
        return file
    file = unify_spelling(file, "answer")
    answers, values = coded(file.rows, "answer"), file.rows["value"].to_numpy()
    of_answer = np.full(len(answers.categories), np.nan)
    of_answer[answers.codes] = values
    if not pd.Series(of_answer).dropna().duplicated().any():
        return file
    spellings = file.rows.groupby(["question", "value"], observed=True)["answer"]
    mixed = (spellings.transform("nunique") > 1).groupby(file.rows["question"]).transform("any")
    texts = np.where(mixed & ~np.isnan(values), values.astype(object), np.asarray(answers))
    return file.assign(answer=text_column(texts))


def unify_spelling(file: RatingFile, name: str) -> RatingFile:
    column, notes = usual_spellings(coded(file.rows, name), name)
    return file.assign(**{name: column}).with_notes(*notes)


def usual_spellings(column: pd.Categorical, name: str) -> tuple[pd.Categorical, list[str]]:
    """Give texts that differ only in case, width, spacing or a full stop their usual spelling."""
    column = pruned(column)
    texts: list[str] = column.categories.tolist()
    keys = [" ".join(plain_digits(text).casefold().split()) for text in texts]
    keys = [re.sub(r"(?<=\w)[.。]$", "", key) for key in keys]
    if len(set(keys)) == len(keys):
        return column, []
    usual: dict[str, str] = {}
    for code in np.argsort(-np.bincount(column.codes), kind="stable"):
        usual.setdefault(keys[code], texts[code])
    spelled = [usual[key] for key in keys]
    changes = [f"'{old}' as '{new}'" for old, new in zip(texts, spelled, strict=True) if old != new]
    return renamed(column, spelled), [f"Read the {name} {abbreviate_list(changes)}."]


def spec_spelling(questions: pd.Categorical, options: RatingOptions) -> pd.Categorical:
    """The questions under the spec's names, where they differ only in case or separators."""
    known = {header_key(name): name for name in options.questions}
    if not known:
        return questions
    given = questions.categories
    names = [q if q in options.questions else known.get(header_key(q), q) for q in given]
    return renamed(questions, names)
