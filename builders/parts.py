"""What the builders of items, probes and triplets give back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from venire.builders.generated import Cost
from venire.core.errors import StoppedError
from venire.core.tables import Outcome


@dataclass(frozen=True)
class PartPlan:
    total: int
    cached: int
    to_make: int
    cost: Cost | None = None
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Part:
    """The rows of one table, as far as they are built. The build gives each group its split."""

    rows: Sequence[Mapping[str, Any]]
    made: int
    cached: int
    outcomes: tuple[Outcome, ...] = ()  # drops by reason; at stage `build`, what is still missing
    groups: dict[str, str] = field(default_factory=dict)  # by id, of what is missing too
    held: tuple[str, ...] = ()  # kept although the spec has moved on, because they are rated
    to_rate: Sequence[Mapping[str, Any]] = ()  # rows for the items table, for people to verify
    calls: int = 0
    spent_usd: float = 0.0
    stopped: StoppedError | None = None
    notes: tuple[str, ...] = ()
