"""Matched rows appended to the stored tables, without counting any answer twice."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from venire._util.errors import InputError
from venire._util.votes import SWAPPED, A, B
from venire.annotation.importing.duplicate_raters import check_new_raters
from venire.annotation.importing.matching import Problems, from_export, value_of
from venire.readers.ratings.orders import second_orders
from venire.specs.spec import Spec
from venire.tables import SCHEMAS, TableName, make_table
from venire.tables.items import NORM_KEY, RATING_KEY
from venire.workspace.pseudonyms import assign_pseudonyms, normalize_rater_id
from venire.workspace.records.annotation import TASKS, RatingTask
from venire.workspace.store import Workspace

_TIME = "datetime64[us, UTC]"


@dataclass(frozen=True)
class Appended:
    table: TableName
    added: pd.DataFrame
    already_there: int
    replaced: int = 0  # answers that their rater has now changed
    outdated: int = 0  # a sheet's answers that were replaced before, and stay so


def append_ratings(
    spec: Spec, workspace: Workspace, rows: pd.DataFrame, problems: Problems
) -> Appended:
    values = problems.resolve(
        rows[["question", "answer", "value"]].assign(in_task=rows["task"].ne("")),
        lambda name, *given: value_of(spec.questions[name], name, *given),
        "out of range",
    )
    from_tables = rows.loc[~from_export(rows), ["pool", "rater"]]
    problems.resolve(from_tables, lambda pool, who: _check_rater(spec, pool, who))
    _refuse_both_kinds(rows, workspace.table("norms"), problems)
    problems.raise_any()

    rows = _naming_outputs(spec, rows.assign(value=values.astype(float))[values.notna()])
    rows = rows.assign(rater=[normalize_rater_id(who) for who in rows["rater"].tolist()])
    check_new_raters(rows, workspace, bool(spec.base))
    people = list(zip(rows["pool"].tolist(), rows["rater"].tolist(), strict=True))
    aliases = assign_pseudonyms(workspace, set(people))
    rows = rows.assign(rater=[aliases[person] for person in people])
    rows = _with_repeats(rows.assign(choice=choice_names(spec, rows)), workspace)
    if "seconds" in rows:
        rows = rows.assign(seconds=rows["seconds"].mask(from_export(rows) & rows["seconds"].lt(0)))
    revisable = from_export(rows) | rows["task"].ne("")
    plain = _append("ratings", workspace, rows[~revisable], problems)
    if not revisable.any():
        return plain
    rows = rows.assign(sheet_task=rows["task"].astype("str").mask(from_export(rows)))
    revised = _append_revisable(spec, workspace, rows[revisable])
    added = pd.concat([plain.added, revised.added], ignore_index=True)
    return replace(revised, added=added, already_there=len(rows) - len(added))


def append_norms(
    spec: Spec, workspace: Workspace, rows: pd.DataFrame, problems: Problems
) -> Appended:
    for name, norms in rows.groupby("question"):
        question = spec.questions[str(name)]
        low, high = question.span
        # Answers at the two ends alone give the largest SD for their mean, but for rounding.
        slack = (high - low) / 50
        room = (norms["mean"] - low + slack).abs() * (high - norms["mean"] + slack).abs()
        widest = np.sqrt(room * norms["n"] / (norms["n"] - 1).clip(lower=1))
        too_wide = norms["sd"] > widest
        faults = {
            f"'{name}' has choices, which have no mean.": norms["n"].gt(0) & (not question.scale),
            f"This mean lies outside {low:g} to {high:g}.": ~norms["mean"].between(low, high),
            f"No answers from {low:g} to {high:g} with this mean have this SD.": too_wide,
        }
        for what, wrong in faults.items():
            if wrong.any():
                problems.add(norms.index[wrong], what, "Check the columns, and the spec's scale.")
    _refuse_both_kinds(rows, workspace.table("ratings"), problems)
    problems.raise_any()
    return _append("norms", workspace, rows, problems)


def choice_names(spec: Spec, ratings: pd.DataFrame) -> pd.Series:
    """The name of each chosen answer. Answers on a scale have none."""
    names = pd.Series(None, index=ratings.index, dtype="str")
    for name, question in spec.questions.items():
        asked = ratings["question"].eq(name)
        if question.names and asked.any():
            names[asked] = ratings.loc[asked, "value"].map(question.names)
    return names


def _naming_outputs(spec: Spec, rows: pd.DataFrame) -> pd.DataFrame:
    """A vote in a task names a position. A stored one names the output that stood there."""
    swapped = rows["task"].ne("") & rows["order"].eq(SWAPPED)
    swapped &= rows["question"].isin(spec.vote_questions)
    columns = (name for name in ("value", "expected") if name in rows)
    return rows.assign(**{c: rows[c].mask(swapped, rows[c].replace({A: B, B: A})) for c in columns})


def _with_repeats(rows: pd.DataFrame, workspace: Workspace) -> pd.DataFrame:
    """Of a rater's answers in both orders, one counts and the other is a repeat."""
    plain = rows["task"].eq("") & rows["order"].notna()
    if not plain.any():
        return rows
    key = [name for name in RATING_KEY if name != "role"]
    stored = workspace.table("ratings").query("role == 'normal'").reindex(columns=[*key, "order"])
    new = rows.loc[plain, [*key, "order"]]
    repeats = second_orders(new, key, stored.astype("str").dropna())
    return rows.assign(
        role=rows["role"].mask(repeats.reindex(rows.index, fill_value=False), "repeat")
    )


def _check_rater(spec: Spec, pool: str, who: str) -> None:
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


def _append(
    table: TableName, workspace: Workspace, rows: pd.DataFrame, problems: Problems
) -> Appended:
    """Append the rows that are new. One that contradicts a stored row is an error."""
    key, answer = (NORM_KEY, ["mean", "sd", "n"]) if table == "norms" else (RATING_KEY, ["value"])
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
    return Appended(table, added, len(new) - len(added))


def _append_revisable(spec: Spec, workspace: Workspace, rows: pd.DataFrame) -> Appended:
    """Store answers that can change later.

    Every state is kept, and the last counts, in whatever order and form the exports come.
    """
    stored = workspace.table("ratings")
    columns = list(dict.fromkeys([*stored.columns, "order", "text", "submitted", "sheet_task"]))
    new = make_table("ratings", rows[[name for name in columns if name in rows]])
    stored, new = (
        part.reindex(columns=columns).astype({"submitted": _TIME}) for part in (stored, new)
    )
    optional = [name for name, one in spec.questions.items() if one.optional or one.free_text]
    exported = new.assign(task=rows["task"].to_numpy())[new["sheet_task"].isna()]
    if optional and len(gone := _cleared(stored, exported, optional, workspace.records(TASKS))):
        # A deleted comment is stored as an empty one. Any other answer has no such value.
        written = gone["text"].notna()
        new = pd.concat([new, gone[written].assign(text="", value=0.0)])
        stored.loc[gone.index[~written], "status"] = "replaced"
    both = pd.concat([stored.assign(fresh=False), new.assign(fresh=True)], ignore_index=True)
    # A crowd worker can meet an item again in another batch. That is no correction: the first
    # answer counts, and each attention check stands on its own.
    task = both["sheet_task"] = both["sheet_task"].astype("str")
    first = task.groupby([both[name] for name in RATING_KEY]).transform("first")
    both.loc[task.notna() & task.ne(first) & both["role"].eq("normal"), "role"] = "repeat"
    occasion = task.where(both["role"].ne("normal")).fillna("")
    both["answer"] = both.groupby([*RATING_KEY, occasion], sort=False).ngroup()
    touched = both["answer"].isin(both.loc[both["fresh"], "answer"])
    states = both[touched].sort_values("submitted", kind="stable", na_position="first")

    # Only a full export shows that someone else made an edit, which a flat one knows by its time.
    same = ["answer", "value", "submitted"]
    foreign = states["status"].eq("overwritten")
    foreign = foreign.groupby([states[name] for name in same], dropna=False).transform("any")
    overwritten = states[foreign].drop_duplicates(same).assign(status="overwritten")
    own = _without_restatements(states[~foreign].drop_duplicates(same))
    replaced = own.duplicated("answer", keep="last")
    newly = int((replaced & own["status"].eq("ok")).sum())
    own["status"] = replaced.map({True: "replaced", False: "ok"}).astype("str")

    table = pd.concat([both[~touched], overwritten, own]).sort_index()
    workspace.save_table("ratings", make_table("ratings", table[columns]))
    added, counting = table.loc[table["fresh"], columns], own[~replaced].set_index("answer")
    in_sheet = both[both["fresh"] & task.notna()].drop_duplicates("answer", keep="last")
    outdated = int(in_sheet["value"].ne(in_sheet["answer"].map(counting["value"])).sum())
    return Appended("ratings", added, len(rows) - len(added), newly, outdated)


def _cleared(
    stored: pd.DataFrame,
    exported: pd.DataFrame,
    optional: list[str],
    tasks: Mapping[str, RatingTask],
) -> pd.DataFrame:
    """The optional answers that a later state of their annotation lacks, with that state's time."""
    key = [name for name in RATING_KEY if name not in ("question", "shown")]
    given = stored["question"].isin(optional) & stored["text"].ne("") & stored["status"].eq("ok")
    answers = stored.loc[given, RATING_KEY].reset_index(names="row")
    states = answers.merge(exported, on=key, suffixes=("_given", ""))
    # An empty box on another version of the item takes nothing back.
    asked = zip(states["task"], states["question_given"], states["shown_given"], strict=True)
    same = [not task or tasks[task].shown.get(name) == shown for task, name, shown in asked]
    states = states[np.array(same, bool)]
    latest = states.query("status == 'ok'").groupby("row")["submitted"].max().rename("latest")
    written = states.query("question == question_given").groupby("row")["submitted"].max()
    found = stored[given].join(latest).join(written.rename("written"))
    gone = found[found["latest"].gt(found["submitted"]) & ~found["written"].ge(found["latest"])]
    return gone.assign(submitted=gone["latest"])[stored.columns]


def _without_restatements(states: pd.DataFrame) -> pd.DataFrame:
    """Drop states that repeat the last: updating one answer of a task dates them all anew."""
    states = states.sort_values("answer", kind="stable")
    run = states[["answer", "value"]].diff().ne(0).any(axis=1).cumsum()
    states = states.assign(submitted=states["submitted"].groupby(run).transform("max"), run=run)
    return states.sort_values(["run", "fresh"], kind="stable").drop_duplicates("run")
