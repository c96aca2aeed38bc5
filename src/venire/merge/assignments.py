"""Merges rater slots and their tasks, so that either copy can import the other's sheets."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

from venire.annotation.assignments.rater_slots import SlotOwners
from venire.annotation.assignments.tasks import record_answered, record_tasks
from venire.annotation.importing.authorization import SLOT_SEPARATOR, is_numbered_account
from venire.merge.state import MergeState
from venire.workspace.pseudonyms import Person
from venire.workspace.records.annotation import (
    ANSWERED_TASKS,
    CHANGED_FORM_TIMES,
    EXPORT_STAMPS,
    PROJECTS,
    ROUND_SAMPLES,
    SERVER_URL,
    TASKS,
    RaterSlot,
    RatingTask,
)


def merge_assignments(state: MergeState, ids: Mapping[Person, str]) -> dict[Person, str]:
    """Returns the new id of each account that is named after a slot which has moved.

    Args:
        ids: The id that a rater of the other copy has here, where that differs.
    """
    ours, theirs = state.ours.records(TASKS), state.theirs.records(TASKS)
    owners, their_owners = SlotOwners.load(state.ours), SlotOwners.load(state.theirs)
    answered = state.theirs.records(ANSWERED_TASKS)
    our_queues, their_queues = _queues(ours), _queues(theirs)
    numbers = {slot: slot.number for slot in their_queues}
    moved: dict[Person, str] = {}
    for slot, account in their_owners.items():
        owner = ids.get((slot.pool, account), account) if account else None
        taken = {RaterSlot(one.pool, numbers[one]) for one in their_owners if one < slot}
        place = _same_slot(slot, owner, their_queues[slot], ours, our_queues[slot], owners)
        if place is None or place in taken:
            last = max(one.number for one in (*owners, *their_owners) if one.pool == slot.pool)
            place = RaterSlot(slot.pool, last + 1)
        numbers[slot] = place.number
        if owner and owner.startswith(f"{slot}{SLOT_SEPARATOR}") and place != slot:
            moved[slot.pool, owner] = owner = str(place) + owner.removeprefix(str(slot))
        owners[place] = owners.get(place) or owner

    owners.save(state.ours)
    new = (task for key, task in theirs.items() if key not in ours)
    record_tasks(state.ours, (replace(task, number=numbers[task.slot]) for task in new))
    named, pools = {**ids, **moved}, {key: task.pool for key, task in theirs.items()}
    answered = {
        key: [named.get((pools.get(key, ""), who), who) for who in accounts]
        for key, accounts in answered.items()
    }
    record_answered(state.ours, answered)
    for kind in (ROUND_SAMPLES, CHANGED_FORM_TIMES, EXPORT_STAMPS):
        state.join_lists(kind)
    _merge_projects(state, numbers)
    return moved


def _queues(tasks: Mapping[str, RatingTask]) -> dict[RaterSlot, set[str]]:
    queues = defaultdict(set)
    for key, task in tasks.items():
        queues[task.slot].add(key)
    return queues


def _same_slot(
    slot: RaterSlot,
    owner: str | None,
    queue: set[str],
    our_tasks: Mapping[str, RatingTask],
    our_queue: set[str],
    owners: SlotOwners,
) -> RaterSlot | None:
    """Our slot for one of theirs, or None if it takes a new one."""
    named = owner is not None and not is_numbered_account(owner)
    owned = [one for one, who in owners.items() if who == owner and one.pool == slot.pool]
    if named and owned:
        return owned[0]
    # Where an earlier merge put its tasks.
    elsewhere = sorted({our_tasks[key].slot for key in queue & our_tasks.keys()} - {slot})
    place = elsewhere[0] if elsewhere else slot
    if named and (holder := owners.get(place)) and not is_numbered_account(holder):
        return None
    # Each copy filled the slot by itself, and so gave its link to someone else.
    apart = queue and our_queue and queue.isdisjoint(our_queue)
    return None if apart and not elsewhere else place


def _merge_projects(state: MergeState, numbers: Mapping[RaterSlot, int]) -> None:
    ours, theirs = state.ours.records(PROJECTS), state.theirs.records(PROJECTS)
    server = state.ours.single(SERVER_URL)
    if server and server == state.theirs.single(SERVER_URL):
        for key, project in theirs.items():
            if key not in ours or (project.spoiled and not ours[key].spoiled):
                ours[key] = replace(project, number=numbers.get(project.slot, project.number))
        state.ours.put_records(PROJECTS, ours)
    elif any(key not in ours or ours[key].made != one.made for key, one in theirs.items()):
        state.notes.append(
            "Their Label Studio projects are on another server. For answers given there since "
            "their last pull, have them pull, and merge again."
        )
