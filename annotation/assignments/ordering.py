"""The randomized order of one rater's items, with attention checks and repeats among them."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from random import Random
from typing import TypeVar

from venire.annotation.assignments.round_state import RoundState
from venire.annotation.assignments.task_text import answer_points
from venire.tables.items import Role
from venire.workspace.records.annotation import RaterSlot, RatingTask

# Without it, the groups' second items would come in the same order as their first.
JITTER = 0.25

Member = TypeVar("Member")


@dataclass(frozen=True)
class Trial:
    """A task that has no id or place yet. These fields' names are hashed into its id."""

    item_id: str
    role: Role = "normal"
    expected: tuple[str, float] | None = None

    def task(
        self, state: RoundState, task_id: str, slot: RaterSlot, position: int, order: str | None
    ) -> RatingTask:
        shown, form = state.shown(slot.pool, self.item_id), state.forms[slot.pool]
        return RatingTask(
            task_id, state.round, *slot, position, shown=shown, form=form, order=order, **vars(self)
        )


def order_trials(
    state: RoundState,
    item_ids: Sequence[str],
    rng: Random,
    *,
    checks: int,
    repeats: int = 0,
    used: Collection[str] = (),
) -> list[Trial]:
    """Shuffle so that a group's trials lie evenly apart, and a repeat after its original.

    `used` names the items that have served as this rater's checks or repeats already.
    """
    groups: dict[str, list[Trial]] = defaultdict(list)
    for item in rng.sample(item_ids, len(item_ids)):
        groups[state.group(item)].append(Trial(item))
    fresh = [item for item in rng.sample(item_ids, len(item_ids)) if item not in used]
    fresh.sort(key=lambda item: groups[state.group(item)][0].item_id != item)
    for item in fresh[:repeats]:
        groups[state.group(item)].append(Trial(item, "repeat"))

    order = spread_groups(list(groups.values()), rng)
    check_items = _attention_items(state, item_ids, rng, min(checks, len(item_ids)), used)
    for item, place in check_places(check_items, len(order), rng):
        order.insert(place, Trial(item, "attention", expected_answer(state, rng)))
    return order


def spread_groups(groups: Sequence[Sequence[Member]], rng: Random) -> list[Member]:
    """All members in a random order, with those of one group evenly apart."""
    placed = []
    for rank, members in enumerate(rng.sample(groups, len(groups))):
        for turn, member in enumerate(members):
            offset = (1 - JITTER) * rank / len(groups) + JITTER * rng.random()
            placed.append(((turn + offset) / len(members), member))
    return [member for _, member in sorted(placed, key=lambda pair: pair[0])]


def check_places(
    checks: Sequence[Member], length: int, rng: Random
) -> Iterator[tuple[Member, int]]:
    """Where to insert each attention check into so many tasks, from the last to the first."""
    for turn, check in reversed(list(enumerate(checks))):
        yield check, 1 + int((turn + rng.random()) / len(checks) * length)


def _attention_items(
    state: RoundState, item_ids: Sequence[str], rng: Random, wanted: int, used: Collection[str]
) -> list[str]:
    """The items to show in attention checks: if possible, of groups that this rater never meets."""
    own, groups = set(item_ids), {state.group(item) for item in item_ids}

    def overlap(item: str) -> tuple[bool, bool]:
        return state.group(item) in groups, item in own

    # Only as many are drawn as it takes, or each of a crowd's batches would shuffle all items.
    drawn = len(item_ids)
    while True:
        drawn = min(2 * drawn, len(state.item_ids))
        found = (item for item in rng.sample(state.item_ids, drawn) if item not in used)
        best = sorted(found, key=overlap)[:wanted]
        if drawn == len(state.item_ids) or sum(not any(overlap(i)) for i in best) == wanted:
            return best


def expected_answer(state: RoundState, rng: Random) -> tuple[str, float]:
    name, question = next(iter(state.spec.required_questions.items()))
    values = answer_points(question) or list(question.span)
    if question.scale and len(values) % 2:
        del values[len(values) // 2]  # an inattentive rater may pick the midpoint
    return name, rng.choice(values)
