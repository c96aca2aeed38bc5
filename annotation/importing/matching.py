"""Rows of a rating file, matched to the spec's pools, questions, items and answers."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import PurePosixPath
from typing import Any

import pandas as pd

from venire._util.errors import InputError, combine_errors, did_you_mean
from venire._util.images import IMAGE_SUFFIXES
from venire._util.text import abbreviate_list
from venire._util.votes import VOTE_SPELLINGS, A, B
from venire.annotation.assignments.task_text import answer_caption, answer_code
from venire.readers.ratings.rating_file import RatingFile
from venire.readers.table.table import header_key
from venire.specs.questions import Question
from venire.specs.spec import Spec
from venire.study.item_versions import ItemVersion
from venire.workspace.opaque_ids import OPAQUE_ID
from venire.workspace.records.annotation import RatingTask

# Advice on an unknown id compares it with every known one, so only the first few get any.
_ADVISED = 10


@dataclass
class Problems:
    """What is wrong with a file, gathered so that one error can list it all.

    Nobody can correct a Label Studio export, so some faults in its rows are counted instead.
    """

    parsed: RatingFile
    found: list[InputError] = field(default_factory=list)
    set_aside: Counter[str] = field(default_factory=Counter)
    examples: dict[str, str] = field(default_factory=dict)  # by reason

    def add(self, rows: pd.Index, what: str, fix: str) -> None:
        self.found.append(InputError(what, self.parsed.where_all(rows), fix))

    def count(self, reason: str, number: int, row: int, what: str) -> None:
        self.set_aside[reason] += number
        self.examples.setdefault(reason, f"{self.parsed.where(row)}: {what}")

    def raise_any(self) -> None:
        if self.found:
            raise combine_errors(self.found, "Nothing was imported")

    def resolve(self, keys: pd.DataFrame, find: Callable[..., Any], reason: str = "") -> pd.Series:
        """Call `find` once for each distinct row of `keys`. Rows that it refuses become None.

        With a `reason`, refused rows of an export are set aside under it.
        """
        distinct = keys.groupby([*keys.columns], observed=True, sort=False, dropna=False).ngroup()
        firsts = distinct.drop_duplicates()
        results: dict[int, Any] = {}
        refused: dict[int, InputError] = {}
        for number, key in zip(firsts, keys.loc[firsts.index].itertuples(index=False), strict=True):
            try:
                results[number] = find(*key)
            except InputError as error:
                refused[number] = error
        for _, rows in distinct[distinct.isin(refused)].groupby(distinct, sort=False):
            refusal = refused[rows.iloc[0]]
            lenient = from_export(self.parsed.rows.loc[rows.index]) & bool(reason)
            if lenient.any():
                self.count(reason, int(lenient.sum()), rows.index[lenient][0], refusal.what)
            if not lenient.all():
                self.add(rows.index[~lenient], refusal.what, refusal.fix or "")
        return distinct.map(results)


def from_export(rows: pd.DataFrame) -> "pd.Series[bool]":
    return rows["label_studio"] if "label_studio" in rows else pd.Series(False, rows.index)


def match_rows(
    spec: Spec,
    versions: Mapping[str, ItemVersion],
    tasks: Mapping[str, RatingTask],
    round_name: str,
    problems: Problems,
) -> pd.DataFrame:
    """The file's rows with the spec's `pool` and `question`, an `item_id`, and what was `shown`.

    A row that names one of venire's own tasks has its `task`, and that task's `round`, `role`
    and `order`.
    """
    rows = problems.parsed.rows
    _refuse_other_copy(versions, tasks, problems)
    keys = problems.resolve(rows[["item"]], partial(_task_of, tasks))
    question_of = partial(_spec_name, "question", spec.questions)
    questions = problems.resolve(rows[["question"]], question_of, "unknown question")
    rows = rows.assign(task=keys.astype("str"), question=questions)
    own, plain = rows[rows["task"].ne("")], rows[rows["task"].eq("")]
    # A task that someone added to one of venire's projects says nothing about its pool.
    strays = from_export(plain) & bool(from_export(own).any()) & ~plain["pool"].isin([*spec.pools])
    if strays.any():
        what = "This task did not come from this workspace. If a copy of it sent it, merge that."
        problems.count("unknown item", int(strays.sum()), plain.index[strays][0], what)
    plain = _match_items(spec, versions, plain[~strays], problems)
    own = _match_tasks(spec, tasks, own[own["question"].notna()], problems)
    parts = [plain.assign(round=round_name, role="normal"), own]
    matched = pd.concat([part for part in parts if len(part)] or [own]).sort_index()
    texts = ("pool", "question", "item_id", "shown", "round", "role")
    given = matched.reindex(columns=["order", "text"]).astype("str")
    given = given.mask(given.eq(""))
    return matched.astype(dict.fromkeys(texts, "str")).assign(
        order=given["order"], text=given["text"]
    )


def notes_on_dropped_questions(
    spec: Spec, tasks: Mapping[str, RatingTask], rows: pd.DataFrame
) -> list[str]:
    """A sheet is read by the spec's questions, so the column of any other would go unnoticed."""
    keys = set(rows.loc[~from_export(rows), "task"]) - {""}
    asked = {question for key in keys for question in tasks[key].shown}
    return [
        f"These tasks also asked '{name}', which the spec no longer has, so those answers were not "
        "read. To keep them, put the question back under that name, and import the file again."
        for name in sorted(asked - spec.questions.keys())
    ]


def _refuse_other_copy(
    versions: Mapping[str, ItemVersion], tasks: Mapping[str, RatingTask], problems: Problems
) -> None:
    """Refuse answers to tasks that another copy of the study sent out: it alone knows them."""
    rows, items = problems.parsed.rows, {version.item_id for version in versions.values()}
    stems = {name: PurePosixPath(name).stem.lower() for name in rows["item"].unique()}
    unknown = [
        name
        for name, stem in stems.items()
        if OPAQUE_ID.fullmatch(stem) and stem not in tasks and stem not in items
    ]
    # Anyone can add a task to a Label Studio project, so in an export a few are only set aside.
    if unknown and (len(unknown) == len(stems) or not from_export(rows).all()):
        raise InputError(
            f"Nothing was imported. {len(unknown):,} of these tasks were sent out by another copy "
            "of the study, so this one needs a merge first.",
            where=problems.parsed.where(rows.index[rows["item"].isin(unknown)][0]),
            fix="Run `venire merge` with this study and that copy, and import the file again.",
        )


def _task_of(tasks: Mapping[str, RatingTask], name: str) -> str:
    """A batch's images are named like its tasks."""
    stem = PurePosixPath(name).stem.lower() if tasks else ""
    return stem if stem in tasks else ""


def _match_tasks(
    spec: Spec, tasks: Mapping[str, RatingTask], rows: pd.DataFrame, problems: Problems
) -> pd.DataFrame:
    def shown(key: str, question: str) -> str:
        if (pool := tasks[key].pool) not in spec.pools:
            what = f"This task went out to the pool '{pool}', which the spec no longer has."
            raise InputError(what, fix="Put that pool back into the spec, under its old name.")
        if question not in tasks[key].shown:
            fix = "Check that the columns are named like the questions that went out."
            raise InputError(f"The task '{key}' never asked '{question}'.", fix=fix)
        return tasks[key].shown[question]

    hashes = problems.resolve(rows[["task", "question"]], shown, "unknown question")
    rows = rows.assign(shown=hashes)[hashes.notna()]
    own = [tasks[key] for key in rows["task"]]
    copied = ("pool", "item_id", "round", "role", "order")
    return rows.assign(
        **{name: [getattr(task, name) for task in own] for name in copied},
        expected=[
            task.expected[1] if task.expected and task.expected[0] == question else float("nan")
            for task, question in zip(own, rows["question"], strict=True)
        ],
    )


def _match_items(
    spec: Spec, versions: Mapping[str, ItemVersion], rows: pd.DataFrame, problems: Problems
) -> pd.DataFrame:
    pools = problems.resolve(rows[["pool"]], partial(_spec_name, "pool", spec.pools))
    problems.raise_any()
    rows = rows.assign(pool=pools)[rows["question"].notna()]
    index = _VersionIndex(spec, versions)
    items = problems.resolve(rows[["item"]], index.item_of, "unknown item")
    rows = rows.assign(item_id=items)[items.notna()]
    shown = problems.resolve(rows[["item", "item_id", "pool", "question"]], index.shown)
    return rows.assign(shown=shown)[shown.notna()]


def value_of(question: Question, name: str, answer: str, number: float, in_task: bool) -> float:
    """The stored value of an answer, which may be a number, a choice or a label.

    Args:
        in_task: Whether it answers one of venire's tasks, in which a vote names a position.
    """
    if question.free_text or (question.scale and question.allows(number)):
        return number
    names = question.names
    spellings = [names, {place: answer_code(question, place) for place in names}]
    labels = [question.labels_in(language) for language in question.labels]
    if question.compare and in_task:
        labels.append({value: answer_caption(question, "", value) for value in names})
    elif question.compare:  # `first` or `left` would not say which output was there
        unsided = [{v: text for v, text in own.items() if v not in (A, B)} for own in labels]
        spellings, labels = [{v: text} for text, v in VOTE_SPELLINGS.items() if v in names], unsided
    for options in (spellings, labels):
        values = {v for each in options for v, text in each.items() if _same(text, answer, number)}
        if len(values) == 1:
            return float(values.pop())
    codes = ", ".join(answer_code(question, value) for value in names)
    offered = f"one of {codes}" if question.compare and in_task else question.describe_answers()
    edited = " If the question was edited after this task went out, undo that edit instead."
    raise InputError(
        f"'{answer}' is no answer to '{name}', which takes {offered}.",
        fix=f"Correct it, or pass --missing '{answer}' if it means that there is no answer."
        + edited * in_task,
    )


def _same(text: str, answer: str, number: float) -> bool:
    return text.casefold() == answer.casefold() or text == f"{number:g}"


def _spec_name(kind: str, known: Iterable[str], name: str) -> str:
    names = list(known)
    unnamed = name == "" or (kind == "question" and header_key(name) == "value")
    for candidate in sorted(names, key=lambda candidate: candidate != name):
        if header_key(candidate) == header_key(name) or (unnamed and len(names) == 1):
            return candidate
    if unnamed:
        fix = f"Add a '{kind}' column, or pass --{kind}-name with one of: {abbreviate_list(names)}."
        raise InputError(f"The file does not say which {kind} this is.", fix=fix)
    raise InputError(f"The spec has no {kind} '{name}'.", fix=did_you_mean(name, names))


class _VersionIndex:
    """Every version of every item, to be looked up by the id in a rating file."""

    def __init__(self, spec: Spec, versions: Mapping[str, ItemVersion]) -> None:
        self.spec, self.versions = spec, versions
        self.history: dict[str, list[ItemVersion]] = {}
        self.unknown = 0
        for version in versions.values():
            self.history.setdefault(version.item_id, []).append(version)
        # A renamed item keeps the ids that its versions went out under.
        self.items = {key.rpartition("@")[0]: version.item_id for key, version in versions.items()}
        self.items |= {item: item for item in self.history}

    def item_of(self, name: str) -> str:
        if name in self.versions:
            return self.versions[name].item_id
        path = PurePosixPath(name)
        stem = name.removesuffix(path.suffix) if path.suffix.lower() in IMAGE_SUFFIXES else name
        for candidate in (name, stem):
            if candidate in self.items:
                return self.items[candidate]
        self.unknown += 1
        advice = did_you_mean(stem, self.history) if self.unknown <= _ADVISED else ""
        raise InputError(f"Unknown item '{name}'.", fix=advice)

    def shown(self, name: str, item: str, pool: str, question: str) -> str:
        language = self.spec.pools[pool].language
        candidates = [self.versions[name]] if name in self.versions else self.history[item]
        hashes = {one.shown.get(language, {}).get(question, "") for one in candidates} - {""}
        if len(hashes) == 1:
            return hashes.pop()
        raise InputError(
            f"The image or the words of '{item}' have changed, so its plain id does not say "
            "which version was rated."
            if hashes
            else f"The version '{name}' never asked '{question}' in '{language}'.",
            fix="Use the id of the version that the raters saw; reports/versions.csv lists them "
            f"with dates: {abbreviate_list([version.id for version in self.history[item]])}.",
        )
