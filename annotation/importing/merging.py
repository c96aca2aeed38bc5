"""Matched rows joined to the stored tables, without counting any answer twice."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from venire._util.errors import InputError
from venire.annotation.importing.duplicate_raters import check_new_raters
from venire.annotation.importing.matching import Problems, from_export, value_of
from venire.annotation.importing.revisions import revise
from venire.specs.spec import Spec
from venire.tables import SCHEMAS, TableName, make_table
from venire.tables.items import RATING_KEY
from venire.workspace.pseudonyms import assign_pseudonyms, normalize_rater_id
from venire.workspace.store import Workspace

_NORM_KEY = ["item_id", "question", "pool", "round", "shown"]


@dataclass(frozen=True)
class MergeResult:
    table: TableName
    added: pd.DataFrame
    already_there: int
    replaced: int = 0  # answers that their rater has now changed


def merge_ratings(
    spec: Spec, workspace: Workspace, rows: pd.DataFrame, problems: Problems
) -> MergeResult:
    values = problems.resolve(
        rows[["question", "answer", "value"]],
        lambda name, answer, number: value_of(spec.questions[name], name, answer, number),
        "out of range",
    )
    tabled = rows.loc[~from_export(rows), ["pool", "rater"]]
    problems.resolve(tabled, lambda pool, who: _check_person(spec, pool, who))
    _refuse_both_kinds(rows, workspace.table("norms"), problems)
    problems.raise_any()

    rows = rows.assign(value=values.astype(float))[values.notna()]
    people = list(
        zip(rows["pool"].tolist(), map(normalize_rater_id, rows["rater"].tolist()), strict=True)
    )
    check_new_raters(rows.assign(rater=[who for _, who in people]), workspace, bool(spec.base))
    aliases = assign_pseudonyms(workspace, set(people))
    rows = rows.assign(rater=[aliases[person] for person in people])
    rows = rows.assign(choice=choice_names(spec, rows))
    if "seconds" in rows:
        rows = rows.assign(seconds=rows["seconds"].mask(from_export(rows) & rows["seconds"].lt(0)))
    revisable = from_export(rows) | rows["task"].ne("")
    plain = _merge("ratings", RATING_KEY, ["value"], workspace, rows[~revisable], problems)
    if not revisable.any():
        return plain
    rows = rows.assign(sheet_task=rows["task"].astype("str").mask(from_export(rows)))
    table, added, replaced = revise(workspace.table("ratings"), rows[revisable])
    workspace.save_table("ratings", table)
    added = pd.concat([plain.added, added], ignore_index=True)
    return MergeResult("ratings", added, len(rows) - len(added), replaced)


def merge_norms(
    spec: Spec, workspace: Workspace, rows: pd.DataFrame, problems: Problems
) -> MergeResult:
    for name, norms in rows.groupby("question"):
        question = spec.questions[str(name)]
        low, high = question.span
        # Answers at the two ends alone give the largest SD for their mean, but for rounding.
        slack = (high - low) / 50
        room = (norms["mean"] - low + slack).abs() * (high - norms["mean"] + slack).abs()
        widest = np.sqrt(room * norms["n"] / (norms["n"] - 1).clip(lower=1))
        faults = {
            f"'{name}' has choices, which have no mean.": norms["n"].gt(0) & bool(question.choices),
            f"This mean lies outside {low:g} to {high:g}.": ~norms["mean"].between(low, high),
            f"No answers from {low:g} to {high:g} with this mean have this SD.": norms["sd"]
            > widest,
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


def _check_person(spec: Spec, pool: str, who: str) -> None:
    if not who:
        fix = "Name the raters' column with --rater, or import summaries with --mean, --sd and --n."
        raise InputError("This rating has no rater.", fix=fix)
    members = spec.pools[pool].members
    if members and normalize_rater_id(who) not in map(normalize_rater_id, members):
        fix = "Add them to its `members`, or remove their rows."
        raise InputError(f"'{who}' is not a member of the pool '{pool}'.", fix=fix)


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
) -> MergeResult:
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
    return MergeResult(table, added, len(new) - len(added))
