"""Whose annotations count. On Label Studio any account can rate in any project."""

from collections import Counter, defaultdict
from collections.abc import Mapping

import pandas as pd

from venire._util.text import abbreviate_list
from venire.annotation.assignments.rater_slots import (
    Owners,
    claim_seats,
    record_owners,
    roster,
    seat_owners,
)
from venire.annotation.assignments.tasks import record_answered
from venire.annotation.importing.matching import Problems
from venire.specs.spec import Spec
from venire.workspace.pseudonyms import identity, pseudonyms
from venire.workspace.records.annotation import (
    ADMINS,
    ANSWERED_TASKS,
    DOUBTED_TIMES,
    RaterSlot,
    RatingTask,
)
from venire.workspace.store import Workspace

_WHY = {
    "outsider": "'{who}' is in no pool.",
    "wrong pool": "'{who}' is not in the pool '{pool}'.",
    "wrong project": "'{who}' rated in another rater's project.",
    "changed form": "The project's form had been changed.",
}
_BARE = "#"


def screen(
    spec: Spec,
    workspace: Workspace,
    tasks: Mapping[str, RatingTask],
    rows: pd.DataFrame,
    problems: Problems,
) -> tuple[pd.DataFrame, list[str]]:
    """The matched rows of exports less those of people who do not belong, and notes."""
    rows = rows.assign(rater=[identity(who) for who in rows["rater"].tolist()])
    seats = pd.Series(
        [tasks[key].slot if key and tasks[key].number else None for key in rows["task"]],
        rows.index,
        object,
    )
    listed = {(pool, member) for pool in spec.pools for member in roster(spec, pool)}
    admins = set(workspace.records(ADMINS)) - {who for _, who in listed}
    owners = seat_owners(workspace)
    rows["rater"], notes = _by_seat(rows, seats, owners, admins, {who for _, who in listed})
    _settle_seats(spec, workspace, tasks, rows, owners, admins)

    unlisted = {pool for pool in spec.pools if not roster(spec, pool)}
    people = listed | {(s.pool, who) for s, who in owners.items() if who and s.pool in unlisted}
    known = {who for _, who in people}

    def standing(pool: str, who: str, seat: RaterSlot | None) -> str:
        if (pool, who) in people:
            return "visitor" if seat and owners.get(seat) != who else ""
        if who in known:
            return "wrong pool"
        return "" if who and not seat and pool in unlisted and who not in admins else "outsider"

    why = pd.Series(
        [standing(*row) for row in zip(rows["pool"], rows["rater"], seats, strict=True)],
        rows.index,
        "str",
    )
    why = _visits(rows, why)
    doubted = workspace.records(DOUBTED_TIMES)
    changed = [
        str(time) in doubted.get(task, ())
        for task, time in zip(rows["task"], rows["submitted"], strict=True)
    ]
    why = why.mask(pd.Series(changed, why.index), "changed form")
    if visitors := sorted(set(rows.loc[why.eq("visitor"), "rater"])):
        notes.append(
            f"{abbreviate_list(visitors)} rated untouched tasks in another project of their pool. "
            "Those answers count. Check that everyone has their own link."
        )
    notes += _former_members(spec, workspace, rows[why.isin(["outsider", "wrong pool"])])
    for reason, refused in rows[why.isin([*_WHY])].groupby(why):
        first = refused.iloc[0]
        what = _WHY[str(reason)].format(who=first["rater"], pool=first["pool"])
        annotations = len(refused.drop_duplicates(["item", "pool", "rater"]))
        problems.count(str(reason), annotations, refused.index[0], what)
    return rows[~why.isin([*_WHY])], notes


def _by_seat(
    rows: pd.DataFrame, seats: pd.Series, owners: Owners, admins: set[str], listed: set[str]
) -> tuple[list[str], list[str]]:
    """A bare user id means nothing outside its project: on each rater's own server it is 1."""
    accounts = [
        f"{seat}{_BARE}{who}" if seat and "@" not in who and who not in listed else who
        for seat, who in zip(seats, rows["rater"], strict=True)
    ]
    leads: dict[RaterSlot, str] = {}
    for (seat, who), _ in Counter(zip(seats, accounts, strict=True)).most_common():
        if seat and who not in admins:
            leads.setdefault(seat, who)
    same = {
        (seat, lead): owner
        for seat, lead in leads.items()
        if (owner := owners.get(seat))
        and lead not in owners.values()
        and _is_bare(lead) != _is_bare(owner)
    }
    note = (
        "The export names no emails, so whoever rated most of a project is taken for its rater. "
        "A users.json beside it would name them."
    )
    named = [same.get(pair, pair[1]) for pair in zip(seats, accounts, strict=True)]
    return named, [note] if any(map(_is_bare, leads.values())) else []


def _is_bare(account: str) -> bool:
    return _BARE in account and "@" not in account


def _settle_seats(
    spec: Spec,
    workspace: Workspace,
    tasks: Mapping[str, RatingTask],
    rows: pd.DataFrame,
    owners: Owners,
    admins: set[str],
) -> None:
    own = rows[rows["task"].ne("")].drop_duplicates(["task", "rater"])
    by_task = defaultdict(list)
    for task, who in zip(own["task"].tolist(), own["rater"].tolist(), strict=True):
        by_task[task].append(who)
    record_answered(workspace, by_task)
    rated = Counter(
        (tasks[key].slot, who)
        for key, accounts in workspace.records(ANSWERED_TASKS).items()
        for who in accounts
        if who not in admins and tasks[key].number and tasks[key].pool in spec.pools
    )
    claim_seats(spec, owners, rated)
    record_owners(workspace, owners)


def _former_members(spec: Spec, workspace: Workspace, refused: pd.DataFrame) -> list[str]:
    """An import never takes a rating back, so the user must hear of those that it now would."""
    aliases, excluded = pseudonyms(workspace), set(map(identity, spec.exclude.raters))
    return [
        f"{who} is no longer in the pool '{pool}', but what was imported earlier still counts. "
        f"To leave it out, exclude the rater {alias}."
        for pool, who in sorted(set(zip(refused["pool"], refused["rater"], strict=True)))
        if (alias := aliases.get((pool, who))) and not excluded & {alias, who}
    ]


def _visits(rows: pd.DataFrame, why: "pd.Series[str]") -> "pd.Series[str]":
    """Swapped links lose nothing, but nobody counts after seeing another's answer, or twice."""
    if not why.eq("visitor").any():
        return why
    first = rows.sort_values("submitted").groupby("task")["rater"].transform("first")
    showing = [rows[name] for name in ("pool", "rater", "round", "role", "question", "shown")]
    at_home = why.eq("").groupby(showing).transform("any")
    seen = first.loc[rows.index].ne(rows["rater"])
    return why.mask(why.eq("visitor") & (seen | at_home), "wrong project")
