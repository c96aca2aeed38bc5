"""What planning and building one kind of content return."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from venire._util.errors import InputError, StoppedError
from venire._util.text import abbreviate_list
from venire.inference.cached_client import CachedClient
from venire.inference.cost import Cost, total_cost
from venire.tables import CONTENT, Outcome, TableName

Row = dict[str, Any]


@dataclass(frozen=True)
class TablePlan:
    """The rows that the spec asks for in one table, and what building them would cost."""

    total: int = 0
    cached: int = 0
    to_make: int = 0
    cost: Cost | None = None
    notes: tuple[str, ...] = ()
    stale: int = 0  # ratings that count now, and will not after the build
    held: tuple[str, ...] = ()  # rated rows whose new image waits for `replace`
    stale_if_replaced: int = 0  # further ratings that replacing those would make stale
    changing: tuple[str, ...] = ()  # rows whose image the build may replace


@dataclass(frozen=True)
class BuildResult:
    """The rows of one table, as far as they are built. The build gives each group its split."""

    rows: Sequence[Row] = ()
    made: int = 0
    cached: int = 0
    outcomes: tuple[Outcome, ...] = ()  # drops by reason; at stage `build`, what is still missing
    groups: dict[str, str] = field(default_factory=dict)  # by id, of what is missing too
    held: tuple[str, ...] = ()  # rated rows whose new image waits for `replace`
    to_rate: Sequence[Row] = ()  # rows for the items table, for people to verify
    calls: int = 0
    spent_usd: float = 0.0
    stopped: StoppedError | None = None
    notes: tuple[str, ...] = ()

    def row_groups(self, table: TableName) -> dict[str, str]:
        """By id, the group of every row that is built or missing."""
        return self.groups | {row[CONTENT[table].id]: row["group_id"] for row in self.rows}

    def with_spending(self, *clients: CachedClient[Any]) -> Self:
        calls = sum(client.calls for client in clients)
        return replace(self, calls=calls, spent_usd=sum(client.spent_usd for client in clients))


@dataclass(frozen=True)
class RowCounts:
    """The number of rows in each content table. The first three kinds are attributes too."""

    rows: dict[str, int]
    items: int = field(init=False)
    probes: int = field(init=False)
    triplets: int = field(init=False)

    def __post_init__(self) -> None:
        for name in ("items", "probes", "triplets"):
            object.__setattr__(self, name, self.rows[name])


def join_results(table: TableName, drawn: BuildResult, other: BuildResult) -> BuildResult:
    """Join the rows and the spending of two of a table's sources."""
    if clashing := sorted(other.groups.keys() & drawn.groups.keys()):
        scenes = "Give that entry under `scenes` another `name`, or that row another id."
        fix = "Give the rows under `items` other ids." if table == "items" else scenes
        raise InputError(f"Two {table} have the same id: {abbreviate_list(clashing)}.", fix=fix)
    return replace(
        other,
        rows=[*drawn.rows, *other.rows],
        made=drawn.made + other.made,
        cached=drawn.cached + other.cached,
        outcomes=(*drawn.outcomes, *other.outcomes),
        groups=drawn.groups | other.groups,
        notes=(*drawn.notes, *other.notes),
        to_rate=[*drawn.to_rate, *other.to_rate],
        calls=drawn.calls + other.calls,
        spent_usd=drawn.spent_usd + other.spent_usd,
        stopped=drawn.stopped or other.stopped,
    )


def join_plans(plans: Sequence[TablePlan]) -> TablePlan:
    """Of sources whose rows nobody rates."""
    counts = (sum(getattr(one, name) for one in plans) for name in ("total", "cached", "to_make"))
    total, cached, to_make = counts
    costs, notes = [one.cost for one in plans if one.cost], (n for one in plans for n in one.notes)
    return TablePlan(total, cached, to_make, total_cost(*costs) if costs else None, tuple(notes))


def first_groups(groups: Iterable[str], limit: int | None) -> set[str]:
    """The first `limit` distinct groups."""
    return set(list(dict.fromkeys(groups))[:limit])
