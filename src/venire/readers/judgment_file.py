"""A user's file of scores, as rows of the judgments table."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from venire._util.errors import InputError, did_you_mean
from venire._util.files import expand_home
from venire._util.text import abbreviate_list, pluralize
from venire._util.votes import ORDERS, VOTE_SPELLINGS, VOTES
from venire.readers.inputs import Data, LoadedInput, RatingInput, load_inputs
from venire.readers.judgment_columns import OPTIONAL, score_rows
from venire.readers.options import JudgmentOptions
from venire.readers.ratings.answers import MISSING_WORDS, usual_spellings
from venire.readers.ratings.orders import holds_orders, standard_orders
from venire.readers.suggestions import AmbiguityError, with_suggestions
from venire.readers.summary import Summary, summarize
from venire.readers.table.cells import constant, series_column
from venire.readers.table.numbers import parse_numbers
from venire.readers.table.table import header_key, is_named
from venire.tables import make_table
from venire.tables.judgments import JUDGMENTS, REQUEST_KEY, TASKS, TEXTS, VIEWS

DEFAULT_CONDITION = "default"
_VERDICTS = {"accept": 1, "yes": 1, "true": 1, "reject": 0, "no": 0, "false": 0}
_TEXTS_OF = {"grounding": TEXTS[:2], "ranking": TEXTS[2:]}

Refuse = Callable[[pd.Series, str, str], None]


@dataclass(frozen=True)
class JudgmentFile:
    """Every row of the file. Those with no usable score have an outcome that says why."""

    judgments: pd.DataFrame
    content: pd.DataFrame  # by id, what the file says of probes and triplets
    notes: tuple[str, ...]
    set_aside: dict[str, int]
    summary: Summary


def load_judgments(data: Sequence[Data], options: JudgmentOptions) -> list[LoadedInput]:
    sources = [one if isinstance(one, pd.DataFrame) else expand_home(one) for one in data]
    options = replace(options, sheet=None)  # which is the ratings'
    return [load_inputs([RatingInput(one)], options)[0] for one in sources]


def read_judgments(
    loaded: LoadedInput, options: JudgmentOptions, questions: Mapping[str, Mapping[float, str]]
) -> JudgmentFile:
    """Read one file. `questions` are those that were rated, each with its words if it has any."""
    # Where one sheet holds both, --ignore keeps the judges' columns out of the ratings.
    ignore = (one for one in options.ignore if not any(is_named(s, [one]) for s in options.score))
    return with_suggestions(
        lambda tried: _read(loaded.selection(tried)[0], tried, questions),
        replace(options, ignore=tuple(ignore)),
    )


def _read(
    loaded: LoadedInput, options: JudgmentOptions, questions: Mapping[str, Mapping[float, str]]
) -> JudgmentFile:
    file = score_rows(loaded, options, list(questions))
    rows, where = file.rows.rename(columns={"item": "item_id"}), file.where
    if rows.empty:
        raise InputError("There are no judgments.", loaded.name, "Check that it is the right file.")
    rows = rows.assign(**{name: "" for name in ("question", *OPTIONAL) if name not in rows})
    judges, notes = usual_spellings(series_column(rows["judge"]), "judge")
    rows["judge"] = pd.Series(judges, dtype="str")

    def refuse(bad: pd.Series, what: str, fix: str) -> None:
        if bad.any():
            raise InputError(what, where(int(bad.argmax())), fix)

    for column, name in (("item_id", "item"), ("judge", "judge")):
        refuse(rows[column].eq(""), f"A score has no {name}.", "Fill it in, or remove the row.")
    rows["condition"] = rows["condition"].replace("", DEFAULT_CONDITION)
    given_orders = rows["order"].copy()
    _set_tasks(rows, where, refuse)
    notes += _set_questions(rows, list(questions))
    voted = rows["question"].isin([name for name in questions if questions[name] == VOTES])
    if given_orders[voted].replace("", None).nunique() == len(ORDERS):  # so it counts no trials
        standard_orders(series_column(given_orders.where(voted, "")), where)
    if questions and (unsaid := rows["question"].eq("")).any():
        raise AmbiguityError(
            "A score does not say which question it answers.",
            where(int(unsaid.argmax())),
            "Add a column 'question', or name one with --judgment-question, that holds one of: "
            f"{abbreviate_list(list(questions), 10)}.",
            *(
                {"judgment_question": h}
                for h, own in loaded.table.cells.items()
                if own.isin(list(questions)).any()
            ),
        )
    _set_values(rows, options, questions, where, refuse)
    notes += _set_samples(rows, refuse)
    notes += _notes_on_unreadable(rows, loaded.name, questions)
    optional = [name for name, column in JUDGMENTS.columns.items() if column.nullable]
    texts = rows.columns.intersection([*optional, "group_id", "edit", "size"]).drop("value")
    rows[texts] = rows[texts].replace("", None)
    content = rows[rows["task"].ne("rating")].groupby("item_id")[["group_id", "edit", "size"]]
    judgments = make_table("judgments", rows[rows.columns.intersection(list(JUDGMENTS.columns))])
    ids = {"item": series_column(rows["item_id"]), "rater": judges, "pool": constant("", len(rows))}
    summary = summarize(pd.DataFrame(ids), file.sources, file.set_aside, "judgment", "judge")
    return JudgmentFile(judgments, content.first(), (*file.notes, *notes), file.set_aside, summary)


def _set_tasks(rows: pd.DataFrame, where: Callable[[int], str], refuse: Refuse) -> None:
    implied = pd.Series("rating", rows.index, dtype="str")
    for task, texts in _TEXTS_OF.items():
        implied[rows["text"].isin(texts)] = task
    rows["task"] = rows["task"].mask(rows["task"].eq(""), implied)
    rows["view"] = rows["view"].where(rows["task"].eq("grounding"), "").replace("", "image")
    ranked = rows["order"].where(rows["task"].eq("ranking"), "").str.replace(" ", "")
    sides = series_column(rows["order"].where(rows["task"].eq("rating"), ""))
    compared = pd.Series(
        standard_orders(sides, where) if holds_orders(sides) else "", rows.index, "str"
    )
    rows["order"] = ranked + compared
    checks = [("task", rows["task"].ne(""), tuple(TASKS)), ("view", rows["view"].ne(""), VIEWS)]
    checks += [("text", rows["text"].ne(""), TEXTS)]
    checks += [("text", rows["task"].eq(task), texts) for task, texts in _TEXTS_OF.items()]
    for column, among, known in checks:
        if (bad := among & ~rows[column].isin(known)).any():
            word = rows[column][bad].iloc[0]
            refuse(bad, f"The {column} cannot be '{word}' here.", did_you_mean(word, known))


def _set_questions(rows: pd.DataFrame, known: Sequence[str]) -> list[str]:
    rated = rows["task"].eq("rating")
    given, notes = rows["question"][rated].unique(), []
    spelled = {_question_key(name): name for name in known}
    names = {n: n if n in known else spelled.get(_question_key(n), n) for n in given}
    if len(known) == 1 and "" in names:
        names[""] = known[0]
    elif len(known) == len(given) == 1 and names[given[0]] != known[0]:
        names[given[0]] = known[0]
        notes.append(f"Took the judges' question '{given[0]}' for the raters' '{known[0]}'.")
    rows["question"] = rows["question"].map(names).where(rated, rows["task"])
    return notes


def _question_key(name: str) -> str:
    return header_key(name).rstrip(".。")


def _set_values(
    rows: pd.DataFrame,
    options: JudgmentOptions,
    questions: Mapping[str, Mapping[float, str]],
    where: Callable[[int], str],
    refuse: Refuse,
) -> None:
    answers = rows["answer"].drop_duplicates()
    numbers = parse_numbers(answers.tolist(), lambda position: where(answers.index[position]))
    values = rows["answer"].map(pd.Series(numbers, answers.to_numpy())).astype(float)
    words = rows["answer"].str.casefold()
    empty = words.isin(["", "none", *MISSING_WORDS, *map(str.casefold, options.missing)])
    empty |= values.isin(parse_numbers(options.missing, lambda _: "--missing")) & values.notna()
    binary, off_scale = rows["task"].isin(["grounding", "fact"]), pd.Series(False, rows.index)
    # A judge whose verdicts are all 1 or 0 gave no scores, whatever the scale of its ratings.
    graded = rows["task"].eq("grounding") & ~empty & values.notna() & ~values.isin([0, 1])
    scored = rows["task"].eq("grounding") & graded.groupby(rows["judge"]).transform("any")
    numeric = scored | rows["task"].eq("rating")
    for question, choices in questions.items():
        if choices:
            own = rows["task"].eq("rating") & rows["question"].eq(question)
            spellings = {word.casefold(): code for code, word in choices.items()}
            coded = words[own].map(VOTE_SPELLINGS if choices == VOTES else spellings)
            values[own], numeric[own] = coded.astype(float), False
            empty[own] &= coded.isna()
    if options.judge_scale:
        low, high = options.judge_scale
        off_scale = numeric & values.notna() & ~values.between(low, high)
        scored &= values.notna()
        values[scored] = (values[scored] > (low + high) / 2).astype(float)
    values = values.fillna(words[binary].map(_VERDICTS).astype(float))
    refuse(
        binary & ~empty & values.notna() & ~values.isin([0, 1]),
        "A verdict is 1 or 0, and this is neither.",
        "If these are scores, give their scale with --judge-scale LOW HIGH.",
    )
    stated = ~rows["outcome"].isin(["", "ok"]) & (empty | values.isna())
    reasons: list[Any] = [rows["outcome"].to_numpy(object), "empty", "off the scale", "unreadable"]
    rows["outcome"] = np.select([stated, empty, off_scale, values.isna()], reasons, "ok")
    rows["value"] = values.where(rows["outcome"].eq("ok"))


def _notes_on_unreadable(
    rows: pd.DataFrame, file: str, questions: Mapping[str, Mapping[float, str]]
) -> Iterator[str]:
    unread = rows[rows["outcome"].eq("unreadable") & rows["answer"].ne("")]
    wanted = {
        name: f"one of the raters' answers: {abbreviate_list(list(words.values()), 10)}"
        for name, words in questions.items()
        if words
    }
    forms = unread["question"].map(lambda name: wanted.get(name, "a number"))
    for form, answers in unread["answer"].groupby(forms, sort=False):
        examples = abbreviate_list([f"'{answer[:30]}'" for answer in answers.unique()], 3)
        scores = pluralize(len(answers), "score")
        yield f"{scores} in {file} cannot be read: {examples}. Write each as {form}."


def _set_samples(rows: pd.DataFrame, refuse: Refuse) -> list[str]:
    if rows["sample"].ne("").any():
        refuse(
            rows.duplicated([*REQUEST_KEY, "sample"]),
            "A judge has two scores for the same item, condition and sample.",
            "Remove one, or give it another number in the column 'sample'.",
        )
        rows["sample"] = pd.factorize(rows["sample"].str.zfill(20), sort=True)[0]
        return []
    rows["sample"] = rows.groupby(REQUEST_KEY, sort=False).cumcount()
    if repeats := int(rows["sample"].gt(0).sum()):
        return [
            f"Took {pluralize(repeats, 'repeated score')} of an item as further samples. If they "
            "come from other prompts, add a column 'condition'."
        ]
    return []
