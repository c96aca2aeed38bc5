"""Batches for a crowd, whose members are unknown until their answers come back."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from math import ceil
from random import Random

from venire._util.errors import InputError
from venire._util.hashing import fingerprint, seed_from
from venire.annotation.assignments.ordering import order_trials
from venire.annotation.assignments.round_state import RoundState
from venire.annotation.assignments.sides import Sides
from venire.annotation.assignments.tasks import Assignment
from venire.study.item_parts import is_comparison
from venire.workspace.opaque_ids import OpaqueIds
from venire.workspace.records.annotation import RaterSlot, RatingTask

BATCH_SIZE = 30


def plan_batches(state: RoundState, size: int, opaque_id: OpaqueIds) -> Iterator[Assignment]:
    """Batches of the items that are short of ratings: the same ones, until more ratings come in.

    Their tasks are not recorded. Call `record_tasks` before any goes out.
    """
    if size < 1:
        raise InputError(f"A batch cannot hold {size} items.", fix="Make it 1 or more.")
    for pool in state.pools:
        each = ratings_per_item(state, pool)
        slot, sides, short = RaterSlot(pool, 0), Sides(state, pool), defaultdict(list)
        for item in sorted(state.items):
            short[each - len(state.done.get((pool, item), ()))].append(item)
        for missing in sorted(filter(lambda missing: missing > 0, short), reverse=True):
            rng = Random(seed_from(state.spec.seed, state.round, pool, missing))
            for items in _split(state, short[missing], size, rng):
                # A batch of comparisons has a twin with the sides swapped, for half of its raters.
                compared = any(is_comparison(state.items[item]) for item in items)
                halves = (ceil(missing / 2), missing // 2) if compared else (missing,)
                for raters in filter(None, halves):
                    tasks = _tasks(state, slot, items, rng, sides, opaque_id)
                    yield Assignment(slot, tasks, raters=raters)


def ratings_per_item(state: RoundState, pool: str) -> int:
    if (each := state.spec.pools[pool].ratings_per_item) is None:
        fix = "Give it `per_item: 5`."
        raise InputError(f"The pool '{pool}' does not say how many rate each item.", fix=fix)
    return each


def _split(state: RoundState, items: Sequence[str], size: int, rng: Random) -> list[list[str]]:
    """Even in size and in variants, with a group's items in different batches where possible."""
    groups = sorted(set(map(state.group, items)))
    rank = {group: place for place, group in enumerate(rng.sample(groups, len(groups)))}
    # Round-robin, variant after variant; then items of one group that met are swapped apart.
    ordered = sorted(items, key=lambda item: (state.variant(item), rank[state.group(item)]))
    count = ceil(len(items) / size)
    batches = [ordered[start::count] for start in range(count)]
    for batch in batches:
        for position, item in enumerate(batch):
            if _clashes(state, item, batch, item):
                _swap(state, batch, position, rng.sample(batches, len(batches)))
    return batches


def _clashes(state: RoundState, item: str, batch: Sequence[str], leaving: str) -> bool:
    return any(state.group(other) == state.group(item) for other in batch if other != leaving)


def _swap(state: RoundState, batch: list[str], position: int, others: Sequence[list[str]]) -> None:
    item = batch[position]
    for other in (other for other in others if other is not batch):
        for at, partner in enumerate(other):
            alike = state.variant(partner) == state.variant(item)
            if alike and not (
                _clashes(state, partner, batch, item) or _clashes(state, item, other, partner)
            ):
                batch[position], other[at] = partner, item
                return


def _tasks(
    state: RoundState,
    slot: RaterSlot,
    items: list[str],
    rng: Random,
    sides: Sides,
    opaque_id: OpaqueIds,
) -> list[RatingTask]:
    trials = order_trials(state, items, rng, checks=state.spec.annotation.attention_checks)
    content = fingerprint([(vars(one), state.shown(slot.pool, one.item_id)) for one in trials])
    about = (state.round, slot.pool, state.forms[slot.pool], content)
    tasks, orders = [], Counter[str | None]()
    for position, trial in enumerate(trials):
        order = sides.next(trial.item_id, orders, trial.role == "normal")
        task_id = opaque_id(*about, position, *filter(None, [order]))
        tasks.append(trial.task(state, task_id, slot, position, order))
    return tasks
