"""Each rater's queue: what was given out stays, and only what is missing is added."""

from collections import Counter, defaultdict
from collections.abc import Container, Mapping, Sequence
from random import Random

from venire._util.hashing import seed_from
from venire.annotation.assignments.ordering import order_trials
from venire.annotation.assignments.rater_slots import SlotOwners, accounts_by_slot
from venire.annotation.assignments.round_state import RoundState
from venire.annotation.assignments.sides import Sides
from venire.annotation.assignments.tasks import Assignment, record_tasks
from venire.workspace.opaque_ids import OpaqueIds
from venire.workspace.records.annotation import ANSWERED_TASKS, TASKS, RaterSlot, RatingTask
from venire.workspace.store import Workspace


def fill_queues(state: RoundState, workspace: Workspace) -> list[Assignment]:
    """Assign and record whatever the round lacks. Doing it twice adds nothing."""
    owners, answered = SlotOwners.load(workspace), workspace.records(ANSWERED_TASKS)
    given: dict[RaterSlot, list[RatingTask]] = defaultdict(list)
    for task in sorted(workspace.records(TASKS).values(), key=lambda task: task.position):
        if task.round == state.round:
            given[task.slot].append(task)
    accounts, queues = accounts_by_slot(workspace), []
    with workspace.transaction():
        opaque_id = OpaqueIds(workspace)
        for pool in state.pools:
            owners.hand_over(state.spec, pool, accounts, state.excluded)
            slots = owners.fill(state.spec, pool, state.excluded)
            waiting = {s: _waiting(state, given[s], answered, owners[s]) for s in slots}
            allocated = _allocate_items(state, pool, owners, given, waiting, answered)
            sides = Sides(state, pool, (task for own in waiting.values() for task in own))
            for slot in slots:
                new = _new_tasks(state, slot, allocated[slot], given[slot], sides, opaque_id)
                record_tasks(workspace, new)
                done = sum(t.id in answered and t.form == state.forms[pool] for t in given[slot])
                queues.append(Assignment(slot, waiting[slot] + new, owners[slot], done=done))
        owners.save(workspace)
    return queues


def _waiting(
    state: RoundState, tasks: Sequence[RatingTask], answered: Container[str], owner: str | None
) -> list[RatingTask]:
    wanted: dict[tuple[str, str], RatingTask] = {}
    for task in tasks:
        rated = task.role == "normal" and owner in state.done.get((task.pool, task.item_id), ())
        if task.id not in answered and state.is_current(task) and not rated:
            wanted.setdefault((task.item_id, task.role), task)
    return list(wanted.values())


def _allocate_items(
    state: RoundState,
    pool: str,
    owners: SlotOwners,
    given: dict[RaterSlot, list[RatingTask]],
    waiting: dict[RaterSlot, list[RatingTask]],
    answered: Mapping[str, list[str]],
) -> dict[RaterSlot, list[str]]:
    """The items that each slot gets now, so that every item reaches its number of ratings."""
    slots = list(waiting)
    each = state.spec.pools[pool].ratings_per_item or 0
    holders, had, closed, skipped = (defaultdict[str, set[RaterSlot]](set) for _ in range(4))
    load = Counter[RaterSlot]()
    for slot in slots:
        normal = [task for task in given[slot] if task.role == "normal"]
        load[slot] = len({task.item_id for task in normal if task.item_id in state.items})
        for task in normal:
            had[task.item_id].add(slot)
            if task.id in answered and state.is_current(task):
                (closed if answered[task.id] else skipped)[task.item_id].add(slot)
        for task in waiting[slot]:
            if task.role == "normal":
                holders[task.item_id].add(slot)

    allocated: dict[RaterSlot, list[str]] = {slot: [] for slot in slots}
    rng = Random(seed_from(state.spec.seed, state.round, pool))
    shuffled = rng.sample(sorted(state.items), len(state.items))
    # One variant after another, so that everyone gets an even share of each.
    for item in sorted(shuffled, key=state.variant):
        done = state.done.get((pool, item), set())
        taken = holders[item] | skipped[item]
        free = [s for s in slots if s not in taken and owners[s] not in done]
        missing = max(each - len(done) - len(holders[item]), 0)
        # A changed item goes back to its raters; one without all its answers first to another.
        free.sort(key=lambda s: (s in closed[item], s not in had[item], load[s], rng.random()))
        for slot in free[:missing]:
            allocated[slot].append(item)
            load[slot] += slot not in had[item]
    return allocated


def _new_tasks(
    state: RoundState,
    slot: RaterSlot,
    items: list[str],
    earlier: Sequence[RatingTask],
    sides: Sides,
    opaque_id: OpaqueIds,
) -> list[RatingTask]:
    if not items:
        return []
    extras = [task for task in earlier if task.role != "normal" and state.is_current(task)]
    roles, settings = Counter(task.role for task in extras), state.spec.annotation
    trials = order_trials(
        state,
        sorted(items),
        Random(seed_from(state.spec.seed, state.round, slot, len(earlier))),
        checks=max(settings.attention_checks - roles["attention"], 0),
        repeats=max(settings.repeats - roles["repeat"], 0),
        used={task.item_id for task in extras},
    )
    tasks, orders = [], Counter(task.order for task in earlier)
    for position, trial in enumerate(trials, len(earlier)):
        about = (state.round, slot, position, vars(trial), state.versions[trial.item_id].id)
        order = sides.next(trial.item_id, orders, trial.role == "normal")
        task_id = opaque_id(*about, *filter(None, [order]))
        tasks.append(trial.task(state, task_id, slot, position, order))
        state.texts(tasks[-1])  # one that cannot be worded must not be recorded
    return tasks
