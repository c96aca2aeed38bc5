"""Agreement in rating files that come with no spec."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

import pandas as pd

from venire._util.errors import InputError, did_you_mean
from venire._util.progress import progress
from venire.api.answer_coding import Scored, scored
from venire.readers.ratings import Layout, RatingFile, RatingInput, read_ratings
from venire.readers.ratings.rating_file import coded, in_use, renamed
from venire.validation.agreement.pools import QuestionData, agreement
from venire.validation.agreement.questions import QuestionAgreement
from venire.validation.stats.estimates import Level

ONLY_POOL = "all"


@dataclass(frozen=True)
class AgreementResult:
    """Agreement on each question of some rating files."""

    questions: dict[str, QuestionAgreement]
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


def agreement_in_files(
    sources: Sequence[RatingInput],
    layout: Layout,
    level: str | None,
    scale: tuple[float, float] | None,
    seed: int,
) -> AgreementResult:
    read = read_ratings(sources, layout)
    if "flag" in read.rows:
        read = read.without(read.rows["flag"].eq("overwritten").to_numpy(), "overwritten")
    facets = _facets(read, layout.by)
    questions, notes = {}, list(read.notes)
    with progress("Computing agreement", len(in_use(coded(read.rows, "question")))) as advance:
        for name, rows in _by_question(read):
            numbers = scored(read, name, rows, _checked_level(level), scale, layout.order)
            answers = _answers(rows, numbers)
            notes += numbers.notes
            questions[name] = QuestionAgreement(
                answers,
                agreement(answers, seed=seed),
                {facet: _by_item(rows, facet) for facet in facets},
                numbers.names,
                seed=seed,
            )
            advance()
    return AgreementResult(questions, read.set_aside, tuple(notes))


def _checked_level(level: str | None) -> Level | None:
    levels: tuple[Level, ...] = get_args(Level)
    if level is not None and level not in levels:
        raise InputError(f"Unknown level '{level}'.", fix=did_you_mean(level, levels))
    return next((known for known in levels if known == level), None)


def _by_question(read: RatingFile) -> Iterator[tuple[str, pd.DataFrame]]:
    questions = coded(read.rows, "question")
    if len(questions.categories) == 1:
        yield questions.categories[0], read.rows
        return
    for name, rows in read.rows.groupby("question", observed=True, sort=False):
        yield str(name), rows


def _answers(rows: pd.DataFrame, numbers: Scored) -> QuestionData:
    pools, raters = coded(rows, "pool"), coded(rows, "rater")
    ratings = pd.DataFrame(
        {
            "item_id": rows["item"],
            "pool": renamed(pools, [pool or ONLY_POOL for pool in pools.categories]),
            "rater": raters.remove_categories("") if "" in raters.categories else raters,
            "value": numbers.values,
        },
        copy=False,
    )
    groups = _by_item(rows, "cluster") if "cluster" in rows else None
    order = tuple(sorted(in_use(coded(ratings, "pool"))))
    return QuestionData(ratings, numbers.level, groups=groups, scale=numbers.scale, pools=order)


def _facets(read: RatingFile, asked: Sequence[str]) -> list[str]:
    """The columns to split by. One that varies within an item cannot be used."""
    facets = []
    for name in dict.fromkeys((*asked, "category", "variant")):
        if name not in read.rows:
            continue
        labelled = read.rows.loc[read.rows[name].ne(""), ["item", name]].drop_duplicates()
        if not (twice := labelled["item"].duplicated()).any():
            facets.append(name)
        elif name in asked:
            raise InputError(
                f"--by splits items, and '{labelled['item'][twice].iloc[0]}' varies in {name}.",
                where=read.where(labelled.index[twice][0]),
                fix=f"To compare groups of raters, pass --pool {name}.",
            )
    return facets


def _by_item(rows: pd.DataFrame, column: str) -> pd.Series:
    labelled = rows.loc[rows[column].ne(""), ["item", column]].drop_duplicates("item").astype("str")
    return labelled.set_index("item")[column]
