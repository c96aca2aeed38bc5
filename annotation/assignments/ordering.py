"""The order in which one rater meets their items, with checks and repeats among them."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from random import Random

from venire.annotation.assignments.needs import Needs
from venire.annotation.assignments.task_text import points
from venire.tables.items import Role

# Without it, the second halves would come in the very order of the first.
JITTER = 0.25


@dataclass(frozen=True)
class Showing:
    item_id: str
    role: Role = "normal"
    expected: tuple[str, float] | None = None


def in_order(
    needs: Needs,
    item_ids: Sequence[str],
    chance: Random,
    *,
    checks: int,
    repeats: int = 0,
    used: Collection[str] = (),
) -> list[Showing]:
    """A group's showings lie evenly apart, and a repeat after its first showing.

    `used` names the items that have served as this rater's checks or repeats already.
    """
    groups: dict[str, list[Showing]] = defaultdict(list)
    shuffled = chance.sample(item_ids, len(item_ids))
    for item in shuffled:
        groups[needs.items[item]["group_id"]].append(Showing(item))
    fresh = [item for item in chance.sample(item_ids, len(item_ids)) if item not in used]
    fresh.sort(key=lambda item: groups[needs.items[item]["group_id"]][0].item_id != item)
    for item in fresh[:repeats]:
        groups[needs.items[item]["group_id"]].append(Showing(item, "repeat"))

    placed = []
    for rank, showings in enumerate(chance.sample(list(groups.values()), len(groups))):
        for turn, showing in enumerate(showings):
            offset = (1 - JITTER) * rank / len(groups) + JITTER * chance.random()
            placed.append(((turn + offset) / len(showings), showing))
    order = [showing for _, showing in sorted(placed, key=lambda pair: pair[0])]

    carriers = _carriers(needs, item_ids, chance, min(checks, len(item_ids)), used)
    length = len(order)
    for turn, item in reversed(list(enumerate(carriers))):
        place = 1 + int((turn + chance.random()) / len(carriers) * length)
        order.insert(place, Showing(item, "attention", _dictated(needs, chance)))
    return order


def _carriers(
    needs: Needs, item_ids: Sequence[str], chance: Random, wanted: int, used: Collection[str]
) -> list[str]:
    """A picture from a pair that this rater never meets makes the best carrier of a check."""
    own, groups = set(item_ids), {needs.items[item]["group_id"] for item in item_ids}

    def nearness(item: str) -> tuple[bool, bool]:
        return needs.items[item]["group_id"] in groups, item in own

    # Only as many are drawn as it takes, or each of a crowd's batches would shuffle all items.
    drawn = len(item_ids)
    while True:
        drawn = min(2 * drawn, len(needs.item_ids))
        found = (item for item in chance.sample(needs.item_ids, drawn) if item not in used)
        best = sorted(found, key=nearness)[:wanted]
        if drawn == len(needs.item_ids) or sum(not any(nearness(i)) for i in best) == wanted:
            return best


def _dictated(needs: Needs, chance: Random) -> tuple[str, float]:
    name, question = next(iter(needs.spec.questions.items()))
    values = points(question) or list(question.span)
    if question.scale and len(values) % 2:
        del values[len(values) // 2]  # where an idle hand rests anyway
    return name, chance.choice(values)
