"""Counterbalancing: in which order each task shows the two outputs of a comparison."""

from collections import Counter
from collections.abc import Iterable

from venire._util.hashing import seed_from
from venire._util.votes import ORDERS
from venire.annotation.assignments.round_state import RoundState
from venire.study.item_parts import is_comparison
from venire.workspace.records.annotation import RatingTask


class Sides:
    """The orders that a pool's raters have got: those they rated, and those that are `waiting`."""

    def __init__(self, state: RoundState, pool: str, waiting: Iterable[RatingTask] = ()) -> None:
        self._state, self._pool = state, pool
        self._given = Counter(
            (task.item_id, task.order) for task in waiting if task.role == "normal"
        )

    def next(self, item: str, own: Counter[str | None], counts: bool = True) -> str | None:
        """The order that this item has had less often, or else the one that this rater has.

        Args:
            own: How often the rater has each order. This one is added.
            counts: False for a repeat or an attention check, which gives the item no rating.
        """
        state = self._state
        if not is_comparison(state.items[item]):
            return None

        def uses(order: str) -> tuple[int, int, int]:
            so_far = state.orders[self._pool, item, order] + self._given[item, order]
            return so_far * counts, own[order], seed_from(state.spec.seed, self._pool, item, order)

        order = min(ORDERS, key=uses)
        self._given[item, order] += counts
        own[order] += 1
        return order
