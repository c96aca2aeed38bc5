"""Codes the answers in a file with no spec as numbers, and infers their level of measurement."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from venire._util.errors import InputError, did_you_mean
from venire._util.text import abbreviate_list
from venire._util.votes import TIE, VOTE_SPELLINGS, VOTES, A, B
from venire.readers.ratings.rating_file import RatingFile
from venire.readers.suggestions import AmbiguityError
from venire.validation.stats.estimates import Level


@dataclass(frozen=True)
class CodedAnswers:
    values: pd.Series
    level: Level
    scale: tuple[float, float] | None
    names: dict[float, str] = field(default_factory=dict)  # the words that numbers stand for
    notes: tuple[str, ...] = ()
    votes: bool = False  # whether they choose between two outputs


def code_answers(
    file: RatingFile,
    name: str,
    rows: pd.DataFrame,
    level: Level | None,
    scale: tuple[float, float] | None,
    order: Sequence[str],
) -> CodedAnswers:
    """One question's answers. `order` lists answers in words, from the lowest."""
    if not rows["value"].isna().any():
        return _numbers(file, name, rows["value"], level, scale)
    texts, wordy = rows["answer"].astype("str"), rows["value"].isna()
    if wordy.mean() > 0.5 and texts.str.contains(r"[^\W\d]").all():  # `3 Rock` beside `Jazz`
        wordy[:] = True
    percent = pd.to_numeric(texts.str.extract(r"^(-?[\d.]+) ?%$")[0], errors="coerce")
    if percent.notna().all():
        return _numbers(file, name, percent, level, scale)
    places = texts.str.casefold().map({word.casefold(): n for n, word in enumerate(order, 1)})
    if places.notna().all():
        names = {float(n): word for n, word in enumerate(order, 1)}
        return CodedAnswers(places.astype(float), level or "ordinal", (1, len(order)), names)
    if places.notna().any():
        row = places.index[places.isna()][0]
        what = f"The answer '{texts[row]}' to {name} is not in --order."
        raise InputError(what, file.where(row), f"{did_you_mean(texts[row], order)} Or add it.")

    votes = texts.str.casefold().map(VOTE_SPELLINGS)
    if votes.notna().all() and votes.isin([A, B]).any() and level != "ratio":
        note = f"Alpha takes the votes on {name} as nominal. --level ordinal orders a, tie and b."
        notes = (note,) if level is None and votes.eq(TIE).any() else ()
        return CodedAnswers(votes.astype(float), level or "nominal", None, VOTES, notes, votes=True)

    texts = texts.where(wordy, rows["value"].map("{:g}".format))
    codes, words = pd.factorize(texts, sort=True)
    # Between two answers, every level gives the same alpha.
    if level != "nominal" and not (wordy.all() and (level is None or len(words) <= 2)):
        # The rarer kind of answer is the likelier slip.
        stray_number = 0.5 < wordy.mean() < 1
        strays = texts[wordy != stray_number]
        fault = "is a number among words" if stray_number else "is not a number"
        raise AmbiguityError(
            f"The answer '{strays.iloc[0]}' to {name} {fault}.",
            file.where(strays.index[0]),
            "Correct it, or name it with --missing if it means no answer. List ordered words with "
            "--order, or take the answers as categories with --level nominal.",
            *[{"missing": (*strays.unique()[:5],)}] * (not wordy.all()),
            {"level": "nominal"},
        )
    note = (
        f"The answers to {name} are words, so they are taken as nominal. If they have an order, "
        "list them from the lowest: --order WORD --order WORD ..."
    )
    notes = (note,) if level is None and len(words) > 2 else ()
    values = pd.Series(codes, rows.index, float)
    return CodedAnswers(values, "nominal", None, dict(enumerate(words)), notes)


def check_on_scale(
    file: RatingFile, noun: str, values: pd.Series, scale: tuple[float, float] | None
) -> None:
    if scale and (outside := ~values.between(*scale)).any():
        raise InputError(
            f"The {noun} {values[outside].iloc[0]:g} lies outside {scale[0]:g} to {scale[1]:g}.",
            where=file.where(values.index[outside][0]),
            fix="Correct it or the scale, or name it with --missing.",
        )


def _numbers(
    file: RatingFile,
    name: str,
    values: pd.Series,
    level: Level | None,
    scale: tuple[float, float] | None,
) -> CodedAnswers:
    check_on_scale(file, "answer", values, scale)
    far = [] if scale or level == "nominal" else _far_off(values)
    note = (
        f"Some answers to {name} lie far from the rest: {abbreviate_list(far)}. --missing sets one "
        "aside."
    )
    return CodedAnswers(values, level or "ordinal", scale, notes=(note,) if far else ())


def _far_off(values: pd.Series) -> list[str]:
    """Codes like -99 or 999: much further from the other answers than those are wide."""
    seen = np.sort(values.unique())
    if len(seen) < 4:
        return []
    width = seen[-2] - seen[1]
    gaps = {seen[0]: seen[1] - seen[0], seen[-1]: seen[-1] - seen[-2]}
    return [f"{value:g}" for value, gap in gaps.items() if gap > 3 * width]
