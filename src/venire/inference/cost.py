"""The estimated cost of the model calls that are still needed."""

from dataclasses import dataclass
from math import fsum

_RESUMABLE = "`build` stops there, and can go on later."


@dataclass(frozen=True, kw_only=True)
class Cost:
    """The calls that a build or a judge still needs, and their price in US dollars."""

    calls: int  # expected, if no attempt fails
    calls_at_worst: int  # if every attempt is needed
    usd: float  # the expected price of `calls`
    usd_at_worst: float  # the highest price of `calls_at_worst`
    spent_usd: float  # so far, by all models in this workspace
    budget_usd: float | None
    usd_at_most: float | None = None  # the highest price of `calls`; None in a build's plan
    cached: int | None = None  # calls that are answered already; None in a build's plan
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


def over_budget_note(cost: Cost, work: str, then: str = _RESUMABLE, margin: float = 0) -> list[str]:
    """A note if the expected price of the `work`, plus `margin`, is beyond the budget."""
    budget = cost.budget_usd
    if budget is not None and cost.usd and cost.spent_usd + cost.usd + margin > budget:
        return [f"The budget may not cover {work}. {then}"]
    return []
