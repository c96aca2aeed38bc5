"""The union of two tables of ratings, norms or judgments, in which nothing counts twice.

Both tables must name raters and items alike.
"""

from dataclasses import dataclass
from typing import Literal

import pandas as pd

from venire.tables import TableName, make_table
from venire.tables.items import NORM_KEY, RATING_KEY
from venire.tables.judgments import JUDGMENT_KEY

Side = Literal["ours", "theirs"]

_NORM = ["mean", "sd", "n"]
_WORKSPACE_COLUMNS = {"submitted": "datetime64[us, UTC]", "sheet_task": "str"}


@dataclass(frozen=True)
class JoinedTable:
    """The union of two tables.

    Attributes:
        added: How many of its rows were theirs alone.
        disputed: Our row for each answer that differs between the two, with no way to tell which
            is the later, and with the two answers in the columns `ours` and `theirs`.
    """

    rows: pd.DataFrame
    added: int
    disputed: pd.DataFrame


def join_table(
    name: TableName, ours: pd.DataFrame, theirs: pd.DataFrame, prefer: Side
) -> JoinedTable:
    """`prefer` says whose disputed answers count. A rating that loses is kept as `replaced`."""
    if theirs.empty:
        return JoinedTable(ours, 0, ours[:0])
    # Only our own spec's list of rating files may withdraw a row.
    theirs = theirs.drop(columns="declared", errors="ignore")
    join = {"ratings": _ratings, "norms": _norms, "judgments": _judgments}[name]
    both = pd.concat([ours.assign(own=True), theirs.assign(own=False)], ignore_index=True)
    rows, disputed = join(both, prefer)
    added = int((~rows["own"]).sum())
    if not added and rows.sort_index().filter(["status"]).equals(ours.filter(["status"])):
        return JoinedTable(ours, 0, disputed)
    return JoinedTable(make_table(name, rows.drop(columns="own")), added, disputed)


def _norms(both: pd.DataFrame, prefer: Side) -> tuple[pd.DataFrame, pd.DataFrame]:
    stated = both[_NORM].astype("str").fillna("none").agg(", ".join, axis=1)
    return _one_for_each(both, NORM_KEY, stated, both["own"], prefer)


def _judgments(both: pd.DataFrame, prefer: Side) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Two replies of one model to one prompt are no dispute: ours stays, if it could be read."""
    both = make_table("judgments", both)
    rank = 2 * both["outcome"].eq("ok") + both["own"]
    return _one_for_each(both, JUDGMENT_KEY, both["setup"], rank, prefer)


def _one_for_each(
    both: pd.DataFrame, key: list[str], stated: pd.Series, rank: pd.Series, prefer: Side
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Of each key the preferred row, if the two state different things, or else the top-ranking."""
    group = both.groupby(key, dropna=False, sort=False).ngroup()
    differing = stated.groupby(group).transform("nunique") > 1
    theirs = stated[~both["own"]].groupby(group).first()
    disputed = both.assign(ours=stated, theirs=group.map(theirs))[differing & both["own"]]
    rank = rank.astype(int).mask(differing, both["own"].eq(prefer == "ours").astype(int))
    return both.loc[rank.groupby(group).idxmax().sort_values()], disputed


def _ratings(both: pd.DataFrame, prefer: Side) -> tuple[pd.DataFrame, pd.DataFrame]:
    columns = list(both.columns)
    both = both.reindex(columns=list(dict.fromkeys([*columns, *_WORKSPACE_COLUMNS])))
    both = both.astype(_WORKSPACE_COLUMNS)
    both["role"] = _roles(both)
    both["answer"] = both.groupby([*RATING_KEY, _occasions(both)], sort=False).ngroup()
    state = both.groupby(["answer", "value", "status"], sort=False)["own"]
    shared = both.groupby("answer")["own"].transform("nunique") > 1
    differing = (shared & (state.transform("nunique") < 2)).groupby(both["answer"]).transform("any")
    parts, disputed = [both[~differing & (both["own"] | ~shared)]], []
    for _, states in both[differing].groupby("answer", sort=False):
        value, dispute = _counting_value(states, prefer)
        parts.append(_with_statuses(states, value))
        disputed += [dispute] if dispute else []
    disputes = pd.DataFrame(disputed, columns=[*RATING_KEY, "ours", "theirs"])
    return pd.concat(parts)[columns], disputes


def _roles(both: pd.DataFrame) -> pd.Series:
    """A crowd worker who met an item in a batch of each copy has answered once, and repeated it."""
    task, own = both["sheet_task"], both["own"]
    by_task = [task, both["rater"], both["question"]]
    role = both["role"].where(own).groupby(by_task).transform("first").fillna(both["role"])
    role = role.where(~own, both["role"])
    key = [role if name == "role" else both[name] for name in RATING_KEY]
    first = task.groupby(key).transform("first")
    return role.mask(~own & task.notna() & task.ne(first) & role.eq("normal"), "repeat")


def _occasions(both: pd.DataFrame) -> pd.Series:
    """Tells apart a worker's several attention checks or repeats on one item."""
    key = [both[name] for name in RATING_KEY]
    by_task = both["sheet_task"].notna().groupby(key).transform("all")
    # A release has no task ids.
    by_value = both.sort_values("value", kind="stable")
    turn = by_value.groupby([*RATING_KEY, "own", "status"]).cumcount()
    turn = turn.reindex(both.index).where(both["status"].eq("ok"), 0)
    return (
        both["sheet_task"].where(by_task, turn.astype("str")).where(both["role"].ne("normal"), "")
    )


def _counting_value(
    states: pd.DataFrame, prefer: Side
) -> tuple[float | None, dict[str, object] | None]:
    """Which state of one answer counts, and the dispute if that took a preference."""
    counting, edits = (states[states["status"].eq(status)] for status in ("ok", "overwritten"))
    # A flat export does not show that someone else made an edit, which the other copy may know.
    edited = counting.reset_index().merge(edits, on=["value", "submitted"])["index"]
    counting = counting.drop(edited)
    if counting.empty:
        earlier = states[states["status"].eq("replaced")].sort_values("submitted", kind="stable")
        return (float(earlier["value"].iloc[-1]) if len(earlier) else None), None
    if counting["value"].nunique() == 1:
        return float(counting["value"].iloc[0]), None
    ours, theirs = counting.iloc[0], counting.iloc[-1]
    if counting["submitted"].notna().all() and ours["submitted"] != theirs["submitted"]:
        return float(counting.sort_values("submitted")["value"].iloc[-1]), None
    replaced = states[states["status"].eq("replaced")]
    we_know, they_know = (
        row["value"] in set(replaced.loc[replaced["own"].eq(own), "value"])
        for row, own in ((theirs, True), (ours, False))
    )
    if we_know != they_know:
        return float((ours if we_know else theirs)["value"]), None
    dispute = {**ours[RATING_KEY], "ours": ours["value"], "theirs": theirs["value"]}
    return float((ours if prefer == "ours" else theirs)["value"]), dispute


def _with_statuses(states: pd.DataFrame, value: float | None) -> pd.DataFrame:
    """Our states of an answer and those that only they have, with the counting one last."""
    edit = [states["value"], states["submitted"]]
    foreign = states["status"].eq("overwritten").groupby(edit, dropna=False).transform("any")
    states = states.assign(status=foreign.map({True: "overwritten", False: "replaced"}))
    states = states[states["own"] | ~states.duplicated(["value", "status"])]
    fitting = states.index[states["value"].isin([value]) & states["status"].eq("replaced")]
    last = fitting[-1:]
    return pd.concat([states.drop(last), states.loc[last].assign(status="ok")])
