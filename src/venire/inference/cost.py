"""What the calls that are still needed will cost."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Cost:
    """The calls that a build still needs, and their price in US dollars."""

    calls: int  # expected
    calls_at_worst: int
    usd: float  # expected
    usd_at_worst: float
    spent_usd: float  # so far, in this workspace
    budget_usd: float | None
    notes: tuple[str, ...] = ()
