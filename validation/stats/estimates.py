"""What the statistics return. `dataclasses.asdict` of each is its JSON."""

from dataclasses import dataclass, field
from typing import Literal

Level = Literal["nominal", "ordinal", "interval", "ratio"]
Verdict = Literal["unreliable", "divergent", "shifted", "similar", "inconclusive"]
OrderVerdict = Literal["divergent", "partly different", "alike", "inconclusive", "unreliable"]
LevelVerdict = Literal["shifted", "equivalent", "inconclusive"]


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% confidence interval. What is undefined is None, with a reason."""

    value: float | None
    low: float | None = None
    high: float | None = None
    reason: str | None = None

    def __str__(self) -> str:
        return format(self)

    def __format__(self, form: str) -> str:
        """A form such as `.2f` applies to each number."""
        if form and not form.endswith(("f", "%")):
            return format(str(self), form)
        if self.value is None:
            return "undefined"
        value, *ends = (
            format(x, form or ".3f") for x in (self.value, self.low, self.high) if x is not None
        )
        return f"{value} [{', '.join(ends)}]" if len(ends) == 2 else value


@dataclass(frozen=True)
class Interval:
    """A 95% confidence interval, or the reason why there is none."""

    low: float | None = None
    high: float | None = None
    reason: str | None = None


@dataclass(frozen=True)
class RaterEstimate(Estimate):
    """An estimate from known raters.

    `low` and `high` hold for these raters on other items, and `new_raters` for other raters too.
    """

    new_raters: Interval = field(default=Interval(), metadata={"since": 2})


def for_new_raters(estimate: Estimate) -> Estimate:
    """The same value with the interval for new raters, or the reason why there is none."""
    if estimate.value is None:
        return estimate
    if not isinstance(estimate, RaterEstimate):
        return Estimate(estimate.value, reason="no interval for new raters: raters are unknown")
    return Estimate(estimate.value, **vars(estimate.new_raters))


def widest(estimate: Estimate) -> Estimate:
    """The estimate with its interval for new raters if it has one, or else that over items."""
    wider = for_new_raters(estimate)
    return estimate if wider.low is None else wider


def why_missing(estimate: Estimate) -> str | None:
    """Why the value or one of its intervals is missing."""
    if isinstance(estimate, RaterEstimate):
        return estimate.reason or estimate.new_raters.reason
    return estimate.reason


def undefined(reason: str) -> Estimate:
    return Estimate(None, reason=reason)


def above(estimate: Estimate, bound: float) -> bool:
    """Whether the whole confidence interval lies above the bound."""
    return estimate.low is not None and estimate.low > bound


def below(estimate: Estimate, bound: float) -> bool:
    return estimate.high is not None and estimate.high < bound


@dataclass(frozen=True)
class Thresholds:
    """The settings of the verdict on two pools."""

    min_reliability: float = 0.5
    max_r: float = 0.8
    min_shift: float = 0.05  # a share of the scale's span
    new_raters: bool = False  # test `max_r` on the interval for new raters


@dataclass(frozen=True)
class PoolAgreement:
    """How far one pool's raters agree on one question."""

    alpha: Estimate
    consensus: Estimate  # reliability of the pool mean, ICC(k)
    agreement: Estimate  # share of rating pairs on an item that are equal
    ac: Estimate  # Gwet's AC1, or AC2 where answers are ordered
    level: Level  # of alpha: norms allow only "interval"
    items: int
    raters: int | None  # None where raters are unknown
    ratings: int
    single_rated: int  # items with one rating, which agreement cannot use
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Comparison:
    """Whether two pools answer one question differently. `shift` is the first minus the second."""

    pools: tuple[str, str]
    r: Estimate
    r_corrected: Estimate  # the disattenuated correlation
    shift: Estimate
    gap: Estimate  # mean absolute difference of the item means
    p: float | None  # of the permutation test; None where it cannot be run
    verdict: Verdict
    why: str  # the reasons for `order` and `level`, in plain sentences
    items: int  # rated at least twice in both pools
    notes: tuple[str, ...] = ()
    order: OrderVerdict = field(default="inconclusive", metadata={"since": 2})
    level: LevelVerdict = field(default="inconclusive", metadata={"since": 2})
