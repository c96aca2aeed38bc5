"""The estimated cost of the model calls that are still needed."""

from dataclasses import dataclass
from math import fsum


@dataclass(frozen=True, kw_only=True)
class Cost:
    """The calls that a build or a judge still needs, and their price in US dollars.

    Attributes:
        calls: The calls that are expected, if no attempt fails.
        calls_at_worst: The calls if every attempt is needed.
        usd: The expected price of `calls`.
        usd_at_worst: The highest price of `calls_at_worst`.
        spent_usd: What the whole workspace has spent so far.
        budget_usd: The most that it may ever spend.
        usd_at_most: The highest price of `calls`. None in the plan of a build.
        cached: The calls that are answered already. None in the plan of a build.
        notes: What to know before spending.
    """

    calls: int
    calls_at_worst: int
    usd: float
    usd_at_worst: float
    spent_usd: float
    budget_usd: float | None
    usd_at_most: float | None = None
    cached: int | None = None
    notes: tuple[str, ...] = ()


def total_cost(*costs: Cost) -> Cost:
    """The sum of one or more costs in the same workspace, under the largest of their budgets."""
    budgets = [cost.budget_usd for cost in costs if cost.budget_usd is not None]
    return Cost(
        calls=sum(cost.calls for cost in costs),
        calls_at_worst=sum(cost.calls_at_worst for cost in costs),
        usd=fsum(cost.usd for cost in costs),
        usd_at_worst=fsum(cost.usd_at_worst for cost in costs),
        spent_usd=max(cost.spent_usd for cost in costs),  # each counts the whole workspace
        budget_usd=max(budgets, default=None),
        notes=tuple(note for cost in costs for note in cost.notes),
    )


def no_budget_note(cost: Cost, model: str) -> list[str]:
    """A note if the calls cost money and the `model`, as the spec calls it, has no budget."""
    if cost.usd_at_worst and cost.budget_usd is None:
        return [f"`build` spends nothing until the {model} has a `budget_usd`."]
    return []


def over_budget_note(
    cost: Cost,
    work: str,
    then: str = "`build` stops there, and can go on later.",
    margin: float = 0,
) -> list[str]:
    """A note if the expected price of the `work`, plus `margin`, is beyond the budget."""
    budget = cost.budget_usd
    if budget is not None and cost.usd and cost.spent_usd + cost.usd + margin > budget:
        return [f"The budget may not cover {work}. {then}"]
    return []
