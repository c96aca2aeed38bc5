"""Each rater's queue: what was given out stays, and only what is missing is added."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from venire._util.hashing import seed_from
from venire.annotation.assignments.needs import Needs
from venire.annotation.assignments.ordering import in_order
from venire.annotation.assignments.rater_slots import Owners, fill_seats, record_owners, seat_owners
from venire.annotation.assignments.task_text import wordings
from venire.annotation.assignments.tasks import OpaqueIds, record_tasks
from venire.workspace.records.annotation import ANSWERED_TASKS, TASKS, RaterSlot, RatingTask
from venire.workspace.store import Workspace


@dataclass(frozen=True)
class Queue:
    slot: RaterSlot
    owner: str | None
    waiting: list[RatingTask]  # in order
    new: int  # of those, how many were assigned just now


def fill_queues(needs: Needs, workspace: Workspace) -> list[Queue]:
    """Assign and record whatever the round lacks. Doing it twice adds nothing."""
    owners, answered = seat_owners(workspace), set(workspace.records(ANSWERED_TASKS))
    given: dict[RaterSlot, list[RatingTask]] = defaultdict(list)
    for task in sorted(workspace.records(TASKS).values(), key=lambda task: task.position):
        if task.round == needs.round:
            given[task.slot].append(task)
    queues = []
    with workspace.transaction():
        disguise = OpaqueIds(workspace)
        for pool in needs.pools:
            seats = fill_seats(needs.spec, pool, owners, needs.excluded[pool])
            waiting = {s: _waiting(needs, given[s], answered, owners[s]) for s in seats}
            dealt = _deal(needs, pool, owners, given, waiting, answered)
            for seat in seats:
                new = _tasks(needs, seat, dealt[seat], given[seat], disguise)
                record_tasks(workspace, new)
                queues.append(Queue(seat, owners[seat], waiting[seat] + new, len(new)))
        record_owners(workspace, owners)
    return queues


def _waiting(
    needs: Needs, tasks: Sequence[RatingTask], answered: set[str], owner: str | None
) -> list[RatingTask]:
    wanted: dict[tuple[str, str], RatingTask] = {}
    for task in tasks:
        rated = task.role == "normal" and owner in needs.done.get((task.pool, task.item_id), ())
        if task.id not in answered and needs.is_current(task) and not rated:
            wanted.setdefault((task.item_id, task.role), task)
    return list(wanted.values())


def _deal(
    needs: Needs,
    pool: str,
    owners: Owners,
    given: dict[RaterSlot, list[RatingTask]],
    waiting: dict[RaterSlot, list[RatingTask]],
    answered: set[str],
) -> dict[RaterSlot, list[str]]:
    """The items that each seat gets now, so that every item reaches its number of ratings."""
    seats = list(waiting)
    each = needs.spec.pools[pool].ratings_per_item or 0
    holders, had, passed = (defaultdict[str, set[RaterSlot]](set) for _ in range(3))
    load = Counter[RaterSlot]()
    for seat in seats:
        normal = [task for task in given[seat] if task.role == "normal"]
        load[seat] = len({task.item_id for task in normal if task.item_id in needs.items})
        for task in normal:
            had[task.item_id].add(seat)
            if task.id in answered and needs.is_current(task):
                passed[task.item_id].add(seat)
        for task in waiting[seat]:
            if task.role == "normal":
                holders[task.item_id].add(seat)

    dealt: dict[RaterSlot, list[str]] = {seat: [] for seat in seats}
    chance = Random(seed_from(needs.spec.seed, needs.round, pool))
    shuffled = chance.sample(sorted(needs.items), len(needs.items))
    # One variant after another, so that everyone gets an even share of each.
    for item in sorted(shuffled, key=lambda item: str(needs.items[item]["variant"])):
        done = needs.done.get((pool, item), set())
        free = [s for s in seats if s not in holders[item] and owners[s] not in done]
        missing = max(each - len(done) - len(holders[item]), 0)
        # A changed item goes back to its raters; a skipped one first to someone else.
        free.sort(key=lambda s: (s in passed[item], s not in had[item], load[s], chance.random()))
        for seat in free[:missing]:
            dealt[seat].append(item)
            load[seat] += seat not in had[item]
    return dealt


def _tasks(
    needs: Needs,
    seat: RaterSlot,
    items: list[str],
    earlier: Sequence[RatingTask],
    disguise: OpaqueIds,
) -> list[RatingTask]:
    if not items:
        return []
    extras = [task for task in earlier if task.role != "normal" and needs.is_current(task)]
    roles, settings = Counter(task.role for task in extras), needs.spec.annotation
    showings = in_order(
        needs,
        sorted(items),
        Random(seed_from(needs.spec.seed, needs.round, seat, len(earlier))),
        checks=max(settings.attention_checks - roles["attention"], 0),
        repeats=max(settings.repeats - roles["repeat"], 0),
        used={task.item_id for task in extras},
    )
    tasks = [
        RatingTask(
            disguise(
                needs.round, seat, position, vars(showing), needs.versions[showing.item_id].id
            ),
            needs.round,
            *seat,
            position,
            shown=needs.shown(seat.pool, showing.item_id),
            form=needs.forms[seat.pool],
            **vars(showing),
        )
        for position, showing in enumerate(showings, len(earlier))
    ]
    for task in tasks:  # one that cannot be worded must not be recorded
        wordings(needs.spec, task, needs.items[task.item_id])
    return tasks
