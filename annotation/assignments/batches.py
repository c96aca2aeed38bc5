"""Batches for a crowd, whose members are unknown until their answers come back."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import ceil
from random import Random

from venire._util.errors import InputError
from venire._util.hashing import fingerprint, seed_from
from venire.annotation.assignments.needs import Needs
from venire.annotation.assignments.ordering import in_order
from venire.annotation.assignments.tasks import OpaqueIds
from venire.workspace.records.annotation import RatingTask


@dataclass(frozen=True)
class CrowdBatch:
    pool: str
    raters: int  # how many people it needs
    tasks: list[RatingTask]


def plan_batches(needs: Needs, size: int, disguise: OpaqueIds) -> Iterator[CrowdBatch]:
    """The items that are short of ratings. Until more come in, the same call gives the same."""
    if size < 1:
        raise InputError(f"A batch cannot hold {size} items.", fix="Make it 1 or more.")
    for pool in needs.pools:
        each = needs.spec.pools[pool].ratings_per_item
        if each is None:
            fix = "Give it `per_item: 5`."
            raise InputError(f"The pool '{pool}' does not say how many rate each item.", fix=fix)
        short = defaultdict(list)
        for item in sorted(needs.items):
            short[each - len(needs.done.get((pool, item), ()))].append(item)
        for missing in sorted(filter(lambda missing: missing > 0, short), reverse=True):
            chance = Random(seed_from(needs.spec.seed, needs.round, pool, missing))
            for items in _split(needs, short[missing], size, chance):
                yield CrowdBatch(pool, missing, _tasks(needs, pool, items, chance, disguise))


def _split(needs: Needs, items: Sequence[str], size: int, chance: Random) -> list[list[str]]:
    """Even in size and in variants, with a group's items in different batches where possible."""
    batches: list[list[str]] = [[] for _ in range(ceil(len(items) / size))]
    groups = sorted({needs.items[item]["group_id"] for item in items})
    rank = {group: place for place, group in enumerate(chance.sample(groups, len(groups)))}

    def place(item: str) -> tuple[str, int]:
        return str(needs.items[item]["variant"]), rank[needs.items[item]["group_id"]]

    # Dealt in turn, variant after variant; then twins that met are swapped apart.
    for turn, item in enumerate(sorted(items, key=place)):
        batches[turn % len(batches)].append(item)
    for batch in batches:
        for position, item in enumerate(batch):
            if _clashes(needs, item, batch, item):
                _swap(needs, batch, position, chance.sample(batches, len(batches)))
    return batches


def _clashes(needs: Needs, item: str, batch: Sequence[str], leaving: str) -> bool:
    group = needs.items[item]["group_id"]
    return any(needs.items[other]["group_id"] == group for other in batch if other != leaving)


def _swap(needs: Needs, batch: list[str], position: int, others: Sequence[list[str]]) -> None:
    item = batch[position]
    for other in (other for other in others if other is not batch):
        for at, partner in enumerate(other):
            alike = str(needs.items[partner]["variant"]) == str(needs.items[item]["variant"])
            if alike and not (
                _clashes(needs, partner, batch, item) or _clashes(needs, item, other, partner)
            ):
                batch[position], other[at] = partner, item
                return


def _tasks(
    needs: Needs, pool: str, items: list[str], chance: Random, disguise: OpaqueIds
) -> list[RatingTask]:
    settings = needs.spec.annotation
    showings = in_order(needs, items, chance, checks=settings.attention_checks)
    content = fingerprint([(vars(s), needs.shown(pool, s.item_id)) for s in showings])
    return [
        RatingTask(
            disguise(needs.round, pool, needs.forms[pool], content, position),
            needs.round,
            pool,
            0,
            position,
            shown=needs.shown(pool, showing.item_id),
            form=needs.forms[pool],
            **vars(showing),
        )
        for position, showing in enumerate(showings)
    ]
