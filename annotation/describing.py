"""Agreement in rating files that come with no spec."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

import pandas as pd

from venire.annotation.files import Layout, RatingFile, Source, read_ratings
from venire.annotation.files.result import coded, in_use, renamed
from venire.core.errors import InputError, nearest
from venire.core.progress import progress
from venire.validation.agreement import Answers, agreement
from venire.validation.findings import Finding
from venire.validation.stats.results import Level

ONLY_POOL = "all"


@dataclass(frozen=True)
class Described:
    """Agreement on each question of some rating files."""

    questions: dict[str, Finding]
    set_aside: dict[str, int]  # by reason
    notes: tuple[str, ...]
    report: Path | None = None

    def as_dict(self, details: bool = False) -> dict[str, Any]:
        """The JSON of `venire agree`. With `details`, every item and rater too."""
        return {
            "questions": {name: found.as_dict(details) for name, found in self.questions.items()},
            "set_aside": self.set_aside,
            "notes": list(self.notes),
            "report": self.report and str(self.report),
        }


def describe_files(
    sources: Sequence[Source],
    layout: Layout,
    level: str | None,
    scale: tuple[float, float] | None,
    seed: int,
) -> Described:
    read = read_ratings(sources, layout)
    if "flag" in read.rows:
        read = read.without(read.rows["flag"].eq("overwritten").to_numpy(), "overwritten")
    facets = [
        name for name in dict.fromkeys((*layout.by, "category", "variant")) if name in read.rows
    ]
    questions, notes = {}, list(read.notes)
    with progress("Computing agreement", len(in_use(coded(read.rows, "question")))) as advance:
        for name, rows in _by_question(read):
            answers, names = _answers(read, name, rows, _checked_level(level), scale)
            if names and level is None:
                notes.append(f"The answers to {name} are words, so they are taken as nominal.")
            questions[name] = Finding(
                answers,
                agreement(answers, seed=seed),
                {facet: _by_item(rows, facet) for facet in facets},
                names,
                seed=seed,
            )
            advance()
    return Described(questions, read.set_aside, tuple(notes))


def _checked_level(level: str | None) -> Level | None:
    levels: tuple[Level, ...] = get_args(Level)
    if level is not None and level not in levels:
        raise InputError(f"Unknown level '{level}'.", fix=nearest(level, levels))
    return next((known for known in levels if known == level), None)


def _by_question(read: RatingFile) -> Iterator[tuple[str, pd.DataFrame]]:
    questions = coded(read.rows, "question")
    if len(questions.categories) == 1:
        yield questions.categories[0], read.rows
        return
    for name, rows in read.rows.groupby("question", observed=True, sort=False):
        yield str(name), rows


def _answers(
    read: RatingFile,
    name: str,
    rows: pd.DataFrame,
    level: Level | None,
    scale: tuple[float, float] | None,
) -> tuple[Answers, dict[float, str]]:
    """One question's data, and the words for which its numbers stand, if they do."""
    values, names = rows["value"], dict[float, str]()
    wordy = values.isna()
    if wordy.any():
        if level != "nominal" and not (level is None and wordy.all()):
            raise _not_a_number(read, name, rows[wordy])
        level, scale = "nominal", None
        texts = rows["answer"].astype("str")
        codes, words = pd.factorize(texts.where(wordy, values.map("{:g}".format)), sort=True)
        values, names = pd.Series(codes, rows.index, float), dict(enumerate(words))
    elif scale and (outside := ~values.between(*scale)).any():
        raise InputError(
            f"The answer {values[outside].iloc[0]:g} lies outside {scale[0]:g} to {scale[1]:g}.",
            where=read.where(rows.index[outside][0]),
            fix="Correct it or the scale, or name it with --missing.",
        )
    pools, raters = coded(rows, "pool"), coded(rows, "rater")
    ratings = pd.DataFrame(
        {
            "item_id": rows["item"],
            "pool": renamed(pools, [pool or ONLY_POOL for pool in pools.categories]),
            "rater": raters.remove_categories("") if "" in raters.categories else raters,
            "value": values,
        },
        copy=False,
    )
    groups = _by_item(rows, "cluster") if "cluster" in rows else None
    order = tuple(sorted(in_use(coded(ratings, "pool"))))
    return Answers(ratings, level or "ordinal", groups=groups, scale=scale, pools=order), names


def _not_a_number(read: RatingFile, name: str, rows: pd.DataFrame) -> InputError:
    answer = rows["answer"].iloc[0]
    return InputError(
        f"The answer '{answer}' to {name} is not a number.",
        where=read.where(rows.index[0]),
        fix=f"Correct it, pass --missing '{answer}' if it means no answer, or pass --level "
        "nominal if the answers have no order.",
    )


def _by_item(rows: pd.DataFrame, column: str) -> pd.Series:
    labelled = rows.loc[rows[column].ne(""), ["item", column]].drop_duplicates("item").astype("str")
    return labelled.set_index("item")[column]
