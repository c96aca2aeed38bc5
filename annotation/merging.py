"""Matched rows joined to the stored tables, without counting any answer twice."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from venire.annotation.matching import Problems, value_of
from venire.core.errors import InputError
from venire.core.raters import give_pseudonyms, identity
from venire.core.tables import SCHEMAS, TableName, make_table
from venire.core.workspace import Workspace
from venire.specs.spec import Spec

_NORM_KEY = ["item_id", "question", "pool", "round", "shown"]
_RATING_KEY = [*_NORM_KEY, "rater", "role"]


@dataclass(frozen=True)
class Merged:
    table: TableName
    added: pd.DataFrame
    already_there: int
    set_aside: Counter[str] = field(default_factory=Counter)


def merge_ratings(
    spec: Spec, workspace: Workspace, rows: pd.DataFrame, problems: Problems
) -> Merged:
    values = problems.resolve(
        rows[["question", "answer", "value"]],
        lambda name, answer, number: value_of(spec.questions[name], name, answer, number),
    )
    people = problems.resolve(rows[["pool", "rater"]], lambda pool, who: _person(spec, pool, who))
    _refuse_both_kinds(rows, workspace.table("norms"), problems)
    problems.raise_any()

    aliases = give_pseudonyms(workspace, set(people))
    rows = rows.assign(value=values, rater=[aliases[person] for person in people], role="normal")
    rows = rows.assign(choice=choice_names(spec, rows))
    return _merge("ratings", _RATING_KEY, ["value"], workspace, rows, problems)


def merge_norms(spec: Spec, workspace: Workspace, rows: pd.DataFrame, problems: Problems) -> Merged:
    for name, norms in rows.groupby("question"):
        question = spec.questions[str(name)]
        low, high = question.span
        # Every answer at one end or the other gives the largest SD; a little more is rounding.
        widest = (high - low) / 2 * np.sqrt(norms["n"] / (norms["n"] - 1).clip(lower=1)) * 1.01
        faults = {
            f"'{name}' has choices, which have no mean.": norms["n"].gt(0) & bool(question.choices),
            f"This mean lies outside {low:g} to {high:g}.": ~norms["mean"].between(low, high),
            f"No answers from {low:g} to {high:g} can have this SD.": norms["sd"] > widest,
        }
        for what, wrong in faults.items():
            if wrong.any():
                problems.add(norms.index[wrong], what, "Check the columns, and the spec's scale.")
    _refuse_both_kinds(rows, workspace.table("ratings"), problems)
    problems.raise_any()
    return _merge("norms", _NORM_KEY, ["mean", "sd", "n"], workspace, rows, problems)


def choice_names(spec: Spec, ratings: pd.DataFrame) -> pd.Series:
    """The name of each chosen answer. Answers on a scale have none."""
    names = pd.Series(None, index=ratings.index, dtype="str")
    for name, question in spec.questions.items():
        asked = ratings["question"].eq(name)
        if question.choices and asked.any():
            names[asked] = ratings.loc[asked, "value"].map(dict(enumerate(question.choices, 1)))
    return names


def _person(spec: Spec, pool: str, who: str) -> tuple[str, str]:
    if not who:
        fix = "Name the raters' column with --rater, or import summaries with --mean, --sd and --n."
        raise InputError("This rating has no rater.", fix=fix)
    members = spec.pools[pool].members
    if members and identity(who) not in map(identity, members):
        fix = "Add them to its `members`, or remove their rows."
        raise InputError(f"'{who}' is not a member of the pool '{pool}'.", fix=fix)
    return pool, identity(who)


def _refuse_both_kinds(rows: pd.DataFrame, others: pd.DataFrame, problems: Problems) -> None:
    real = others[~others["simulated"]]
    taken = set(zip(real["pool"], real["question"], strict=True))
    for (pool, question), part in rows.groupby(["pool", "question"]):
        if (pool, question) in taken:
            problems.add(
                part.index,
                f"The pool '{pool}' cannot have both single ratings and norms for '{question}'.",
                "The same people would count twice. Give these a pool of their own.",
            )


def _merge(
    table: TableName,
    key: list[str],
    answer: list[str],
    workspace: Workspace,
    rows: pd.DataFrame,
    problems: Problems,
) -> Merged:
    stored = workspace.table(table)
    new = rows[[column for column in SCHEMAS[table].columns if column in rows]]
    both = pd.concat([stored.set_axis(np.full(len(stored), -1)), new])
    repeated = both.duplicated([*key, *answer]).to_numpy()
    conflicting = both[both.duplicated(key).to_numpy() & ~repeated & (both.index >= 0)]
    for label, row in conflicting.head(1000).iterrows():
        who = f"The rater {row['rater']}" if "rater" in key else f"The pool '{row['pool']}'"
        problems.add(
            pd.Index([label]),
            f"{who} already has another answer to '{row['question']}' on '{row['item_id']}' in "
            f"the round '{row['round']}'.",
            "Correct the file, or import it as another round with --round.",
        )
    problems.raise_any()
    added = make_table(table, new[~repeated[len(stored) :]])
    if len(added):
        workspace.save_table(table, pd.concat([stored, added], ignore_index=True))
    return Merged(table, added, len(new) - len(added))
