"""Authorization: whose answers count. On Label Studio any account can rate in any project."""

from collections import Counter, defaultdict
from collections.abc import Mapping

import pandas as pd

from venire._util.text import abbreviate_list
from venire.annotation.assignments.rater_slots import SlotOwners, accounts_by_slot, listed_members
from venire.annotation.assignments.tasks import record_answered
from venire.annotation.importing.matching import Problems
from venire.specs.spec import Spec
from venire.workspace.pseudonyms import normalize_rater_id, pseudonyms
from venire.workspace.records.annotation import (
    ADMINS,
    CHANGED_FORM_TIMES,
    RaterSlot,
    RatingTask,
)
from venire.workspace.store import Workspace

_REFUSALS = {
    "outsider": "'{who}' is in no pool.",
    "wrong pool": "'{who}' is not in the pool '{pool}'.",
    "wrong project": "'{who}' rated in another rater's project.",
    "changed form": "The project's form had been changed.",
}
SLOT_SEPARATOR = "#"  # joins a slot and a user id that has no email

Slots = list[RaterSlot | None]


def authorize_rows(
    spec: Spec,
    workspace: Workspace,
    tasks: Mapping[str, RatingTask],
    rows: pd.DataFrame,
    problems: Problems,
) -> tuple[pd.DataFrame, list[str]]:
    """Set aside the matched rows of raters who do not belong. Returns the others, and notes."""
    rows = rows.assign(rater=[normalize_rater_id(who) for who in rows["rater"].tolist()])
    slots = [tasks[key].slot if key and tasks[key].number else None for key in rows["task"]]
    listed, owners = listed_members(spec), SlotOwners.load(workspace)
    members = {who for _, who in listed}
    admins = set(workspace.records(ADMINS)) - members
    rows["rater"], notes = _accounts_by_slot(rows["rater"], slots, owners, admins, members)
    record_rated(workspace, rows)
    rated = accounts_by_slot(workspace)
    owners.claim(spec, {(s, who): n for (s, who), n in rated.items() if who not in admins})
    owners.save(workspace)

    unlisted = {name for name, pool in spec.pools.items() if not pool.members}
    people = listed | {(s.pool, who) for s, who in owners.items() if who and s.pool in unlisted}
    known = {who for _, who in people}

    def refusal_reason(pool: str, who: str, slot: RaterSlot | None) -> str:
        if (pool, who) in people:
            return "visitor" if slot and owners.get(slot) != who else ""
        if who in known:
            return "wrong pool"
        return "" if who and not slot and pool in unlisted and who not in admins else "outsider"

    found = list(map(refusal_reason, rows["pool"], rows["rater"], slots))
    reasons = _refuse_second_answers(rows, pd.Series(found, rows.index, "str"))
    changed_form_times = workspace.records(CHANGED_FORM_TIMES)
    changed = [
        str(time) in changed_form_times.get(task, ())
        for task, time in zip(rows["task"], rows["submitted"], strict=True)
    ]
    reasons = reasons.mask(pd.Series(changed, reasons.index), "changed form")
    if visitors := sorted(set(rows.loc[reasons.eq("visitor"), "rater"])):
        notes.append(
            f"{abbreviate_list(visitors)} rated untouched tasks in another project of their pool. "
            "Those answers count. Check that everyone has their own link."
        )
    notes += _former_members(spec, workspace, rows[reasons.isin(["outsider", "wrong pool"])])
    for reason, refused in rows[reasons.isin([*_REFUSALS])].groupby(reasons):
        first = refused.iloc[0]
        what = _REFUSALS[str(reason)].format(who=first["rater"], pool=first["pool"])
        annotations = len(refused.drop_duplicates(["item", "pool", "rater"]))
        problems.count(str(reason), annotations, refused.index[0], what)
    return rows[~reasons.isin([*_REFUSALS])], notes


def _accounts_by_slot(
    raters: pd.Series, slots: Slots, owners: SlotOwners, admins: set[str], members: set[str]
) -> tuple[list[str], list[str]]:
    """Each row's account, and notes.

    A bare user id means nothing outside its project: on each rater's own server it is 1.
    """
    accounts = [
        f"{slot}{SLOT_SEPARATOR}{who}" if slot and "@" not in who and who not in members else who
        for slot, who in zip(slots, raters, strict=True)
    ]
    top_raters: dict[RaterSlot, str] = {}
    for (slot, who), _ in Counter(zip(slots, accounts, strict=True)).most_common():
        if slot and who not in admins:
            top_raters.setdefault(slot, who)
    same: dict[tuple[RaterSlot | None, str], str] = {
        (slot, top): owner
        for slot, top in top_raters.items()
        if (owner := owners.get(slot))
        and top not in owners.values()
        and is_numbered_account(top) != is_numbered_account(owner)
    }
    note = (
        "The export names no emails, so whoever rated most of a project is taken for its rater. "
        "A users.json beside it would name them."
    )
    named = [same.get(pair, pair[1]) for pair in zip(slots, accounts, strict=True)]
    return named, [note] if any(map(is_numbered_account, top_raters.values())) else []


def is_numbered_account(account: str) -> bool:
    """Whether it is known only by its slot and Label Studio's user id, and by no email."""
    return SLOT_SEPARATOR in account and "@" not in account


def record_rated(workspace: Workspace, rows: pd.DataFrame) -> None:
    """Record who answered each task."""
    own = rows[rows["task"].ne("")].drop_duplicates(["task", "rater"])
    by_task = defaultdict(list)
    for task, who in zip(own["task"].tolist(), own["rater"].tolist(), strict=True):
        by_task[task].append(who)
    record_answered(workspace, by_task)


def notes_on_former_members(spec: Spec, rows: pd.DataFrame) -> list[str]:
    """For rows that need no authorization."""
    people = set(zip(rows["pool"], rows["rater"], strict=True)) - listed_members(spec)
    excluded = set(map(normalize_rater_id, [*spec.exclude.raters, *spec.exclude.withdrawn]))
    return [
        f"{who} is no longer in the pool '{pool}'. Their answers count unless you exclude them."
        for pool, who in sorted(people)
        if spec.pools[pool].members and who not in excluded
    ]


def _former_members(spec: Spec, workspace: Workspace, refused: pd.DataFrame) -> list[str]:
    """Notes on refused raters whose earlier ratings still count: no import takes one back."""
    aliases, excluded = pseudonyms(workspace), set(map(normalize_rater_id, spec.exclude.raters))
    return [
        f"{who} is no longer in the pool '{pool}', but what was imported earlier still counts. "
        f"To leave it out, exclude the rater {alias}."
        for pool, who in sorted(set(zip(refused["pool"], refused["rater"], strict=True)))
        if (alias := aliases.get((pool, who))) and not excluded & {alias, who}
    ]


def _refuse_second_answers(rows: pd.DataFrame, reasons: "pd.Series[str]") -> "pd.Series[str]":
    """Refuse an answer in a colleague's slot that follows another's, or is the rater's second."""
    if not reasons.eq("visitor").any():
        return reasons
    by_time = rows.sort_values("submitted", kind="stable")
    first = by_time.groupby("task")["rater"].transform("first")
    answer_key = [rows[name] for name in ("pool", "rater", "round", "role", "question", "shown")]
    in_own_slot = reasons.eq("").groupby(answer_key).transform("any")
    seen = first.loc[rows.index].ne(rows["rater"])
    return reasons.mask(reasons.eq("visitor") & (seen | in_own_slot), "wrong project")
