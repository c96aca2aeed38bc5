"""Inter-rater reliability from files of ratings or norms that come with no spec."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, get_args

import pandas as pd

from venire._util.display import displayed
from venire._util.errors import InputError, did_you_mean
from venire._util.progress import progress
from venire.readers.columns import CARRIED
from venire.readers.inputs import LoadedInput
from venire.readers.options import RatingOptions
from venire.readers.ratings.label_studio_json import is_export
from venire.readers.ratings.load import read_ratings
from venire.readers.ratings.norms import has_only_norms, is_norms, read_norms
from venire.readers.ratings.orders import holds_orders, second_orders
from venire.readers.ratings.rating_file import RatingFile
from venire.readers.suggestions import with_suggestions
from venire.readers.summary import Summary
from venire.readers.table.cells import coded, in_use, renamed
from venire.validation.agreement.answer_coding import CodedAnswers, check_on_scale, code_answers
from venire.validation.agreement.pools import QuestionData, agreement
from venire.validation.agreement.question_agreement import QuestionAgreement, agreement_fields
from venire.validation.agreement.votes import on_ordered_votes
from venire.validation.stats.estimates import Level

ONLY_POOL = "all"


@displayed
@dataclass(frozen=True)
class AgreementResult:
    """The result of `venire.agree`.

    Attributes:
        questions: The agreement within and between pools, by question.
        set_aside: How many answers, rows or columns were left out, by reason.
        notes: What was assumed about the files.
        report: The HTML report, if one was written.
        read: One line on how many ratings were read, and from which columns.
    """

    questions: dict[str, QuestionAgreement]
    set_aside: dict[str, int]
    notes: tuple[str, ...]
    report: Path | None = None
    read: str = ""

    def _display_fields(self) -> dict[str, Any]:
        return agreement_fields(self.questions)

    def as_dict(self, details: bool = False) -> dict[str, Any]:
        """The JSON of `venire agree`. With `details`, every item and rater too."""
        return {
            "read": self.read,
            "questions": {name: found.as_dict(details) for name, found in self.questions.items()},
            "set_aside": self.set_aside,
            "notes": list(self.notes),
            "report": self.report and str(self.report),
        }


def agreement_in_files(
    inputs: Sequence[LoadedInput],
    options: RatingOptions,
    scale: tuple[float, float] | None,
    seed: int,
) -> AgreementResult:
    if holds_norms(inputs, options) and has_only_norms(inputs[0], options):
        if scale is None:  # the range of the means would make a small shift look large
            what = "These are norms, and means do not show where their scale ends."
            raise InputError(what, inputs[0].name, "Give it with --scale LOW HIGH.")
        return agreement_in_norms(inputs[0], options, scale, seed)
    read = with_suggestions(partial(_read_and_code, inputs, scale), options)
    file, facets = read.file, _facets(read.file, options.by)
    questions, notes = {}, list(file.notes)
    with progress("Computing agreement", len(read.questions)) as advance:
        for name, (rows, numbers) in read.questions.items():
            answers, repeats = _question_data(rows, numbers), _repeats(rows)
            votes = _votes(rows, answers, repeats) if numbers.votes else None
            if repeats.any():
                answers = replace(answers, ratings=answers.ratings[~repeats])
                notes.append(
                    f"On {name}, {repeats.sum():,} answers repeat a rater's own in the other "
                    "order. Agreement uses one of each two, drawn by chance."
                )
            answers = on_ordered_votes(answers) if numbers.votes else answers
            notes += numbers.notes
            labels = {facet: _by_item(rows, facet) for facet in facets}
            overall = agreement(answers, seed=seed)
            questions[name] = QuestionAgreement(
                answers, overall, labels, numbers.names, seed=seed, votes=votes
            )
            advance()
    return AgreementResult(questions, file.set_aside, tuple(notes), read=read.summary.line)


@dataclass(frozen=True)
class _CodedFile:
    file: RatingFile
    questions: dict[str, tuple[pd.DataFrame, CodedAnswers]]
    summary: Summary


def _read_and_code(
    inputs: Sequence[LoadedInput], scale: tuple[float, float] | None, options: RatingOptions
) -> _CodedFile:
    file, level = read_ratings(inputs, options), _checked_level(options.level)
    if "flag" in file.rows:
        file = file.without(file.rows["flag"].eq("overwritten").to_numpy(), "overwritten")
    questions = {
        name: (rows, code_answers(file, name, rows, level, scale, options.order))
        for name, rows in _by_question(file)
    }
    return _CodedFile(file, questions, file.summary)


def holds_norms(inputs: Sequence[LoadedInput], options: RatingOptions) -> bool:
    if len(inputs) != 1 or is_export(inputs[0].content):  # which is slow to read as a table
        return False
    try:
        return is_norms(inputs[0], options)
    except InputError:  # no plain table: the reader of ratings knows more forms, or says why not
        return False


def agreement_in_norms(
    loaded: LoadedInput, options: RatingOptions, scale: tuple[float, float] | None, seed: int
) -> AgreementResult:
    file = read_norms(loaded, options)
    check_on_scale(file, "mean", file.rows["mean"], scale)
    rows = file.rows.astype(dict.fromkeys(file.rows.select_dtypes("category").columns, "str"))
    rows = rows.rename(columns={"item": "item_id"}).replace({"pool": {"": ONLY_POOL}})
    labels = rows.drop_duplicates("item_id").set_index("item_id").replace("", None)
    facets = {name: labels[name] for name in (*options.by, *CARRIED) if name in labels}
    no_ratings = pd.DataFrame({"item_id": [], "pool": [], "value": []})
    questions = {}
    for name, norms in rows.groupby("question", sort=False):
        answers = QuestionData(no_ratings, "interval", norms, labels.get("cluster"), scale)
        overall = agreement(answers, seed=seed)
        questions[str(name)] = QuestionAgreement(answers, overall, facets, seed=seed)
    return AgreementResult(questions, file.set_aside, file.notes, read=file.summary.line)


def _checked_level(level: str | None) -> Level | None:
    levels: tuple[Level, ...] = get_args(Level)
    if level is not None and level not in levels:
        raise InputError(f"Unknown level '{level}'.", fix=did_you_mean(level, levels))
    return next((known for known in levels if known == level), None)


def _by_question(file: RatingFile) -> Iterator[tuple[str, pd.DataFrame]]:
    questions = coded(file.rows, "question")
    if len(questions.categories) == 1:
        yield questions.categories[0], file.rows
        return
    for name, rows in file.rows.groupby("question", observed=True, sort=False):
        yield str(name), rows


def _question_data(rows: pd.DataFrame, numbers: CodedAnswers) -> QuestionData:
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


def _has_orders(rows: pd.DataFrame) -> bool:
    return "order" in rows and holds_orders(coded(rows, "order"))


def _repeats(rows: pd.DataFrame) -> "pd.Series[bool]":
    if not _has_orders(rows):
        return pd.Series(False, rows.index)
    return second_orders(rows, ["item", "pool", "rater"]) & rows["rater"].ne("")


def _votes(rows: pd.DataFrame, answers: QuestionData, repeats: pd.Series) -> pd.DataFrame:
    orders = rows["order"].astype("str").replace("", None) if _has_orders(rows) else None
    return answers.ratings.assign(order=orders, repeat=repeats)


def _facets(file: RatingFile, asked: Sequence[str]) -> list[str]:
    """The columns to split by. One that varies within an item cannot be used."""
    facets = []
    for name in dict.fromkeys((*asked, *CARRIED)):
        if name not in file.rows:
            continue
        labelled = file.rows.loc[file.rows[name].ne(""), ["item", name]].drop_duplicates()
        if not (twice := labelled["item"].duplicated()).any():
            facets.append(name)
        elif name in asked:
            raise InputError(
                f"--by splits items, and '{labelled['item'][twice].iloc[0]}' varies in {name}.",
                where=file.where(labelled.index[twice][0]),
                fix=f"To compare groups of raters, pass --pool {name}.",
            )
    return facets


def _by_item(rows: pd.DataFrame, column: str) -> pd.Series:
    labelled = rows.loc[rows[column].ne(""), ["item", column]].drop_duplicates("item").astype("str")
    return labelled.set_index("item")[column]
