"""Confidence intervals for new raters: the item bootstrap, plus a leave-one-rater-out jackknife."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import exp, hypot, log, sqrt

import numpy as np

from venire.validation.stats.bootstrap import Z95
from venire.validation.stats.estimates import Estimate, Interval, RaterEstimate
from venire.validation.stats.pool_data import Floats, Ints, Mask, Ratings, renumber, totals

MIN_RATERS = 3
MAX_FOLDS = 20


@dataclass(frozen=True)
class RaterFolds:
    """A pool's raters, as the folds that a jackknife leaves out in turn."""

    fold: Ints  # of each rating
    count: int
    df: float  # a few busy raters count for more than many idle ones

    @classmethod
    def of(cls, ratings: Ratings, most: int = MAX_FOLDS) -> "RaterFolds":
        """One fold a rater. Over `most` raters share that many folds, of about equal work."""
        assert ratings.rater is not None
        raters, fold = renumber(ratings.rater)
        if len(raters) > most:
            busiest_first = np.argsort(-np.bincount(fold), kind="stable")
            fold = (np.argsort(busiest_first) % most)[fold]
        return cls(fold, min(len(raters), most), effective_df(fold, ratings))

    def jackknife(self, left_out: Iterable[float] | Floats) -> "Jackknife":
        """From a statistic's value without each fold, NaN where it is undefined."""
        return Jackknife(np.fromiter(left_out, float), self.df)


@dataclass(frozen=True)
class Jackknife:
    """A statistic without each fold of one pool's raters."""

    values: Floats
    df: float


def with_new_raters(
    estimate: Estimate,
    groups: int,
    jackknives: Sequence[Jackknife],
    least: float = -np.inf,
    most: float = np.inf,
    log_from: float | None = None,
) -> RaterEstimate:
    """Add the interval for new raters to an estimate from the item bootstrap.

    Args:
        estimate: The statistic, with its interval for these raters.
        groups: How many groups of items the bootstrap resampled.
        jackknives: One for each pool that the statistic rests on.
        least: The statistic's lowest possible value.
        most: Its highest.
        log_from: A value just beyond a limit near which the statistic varies less. The interval
            is then made on the logarithm of the distance from it.
    """
    if estimate.value is None or estimate.low is None or estimate.high is None:
        interval = Interval(reason=estimate.reason)
    elif reason := _why_none(jackknives):
        interval = Interval(reason=f"no interval for new raters: {reason}")
    else:
        points = [estimate.value, estimate.low, estimate.high]
        if log_from is not None:
            points = [log(abs(point - log_from)) for point in points]
            jackknives = [
                Jackknife(np.log(abs(one.values - log_from)), one.df) for one in jackknives
            ]
        ends = _widened(points[0], sorted(points[1:]), groups, jackknives)
        if log_from is not None:
            side = 1 if estimate.value > log_from else -1
            ends = sorted(log_from + side * exp(min(end, 50)) for end in ends)
        low, high = (round(min(max(end, least), most), 12) + 0.0 for end in ends)
        interval = Interval(min(low, estimate.low), max(high, estimate.high))
    return RaterEstimate(estimate.value, estimate.low, estimate.high, estimate.reason, interval)


def sampled_ratings(ratings: Ratings, most: int, seed: int) -> Mask:
    """The ratings of a random sample of the items, about `most` of them.

    A jackknife on a sample errs on the wide side, since it sees more of the single answers' noise.
    """
    chosen = np.random.default_rng(seed).random(len(ratings.items)) < most / len(ratings.item)
    return chosen[ratings.row]


def effective_df(owner: Ints, ratings: Ratings) -> float:
    """The degrees of freedom among the owners of the ratings, each weighted by their work."""
    load = totals(owner, 1 / ratings.counts[ratings.row]) ** 2
    return max(float(load.sum() ** 2 / (load @ load)) - 1, 1)


def satterthwaite(variances: Sequence[float], dfs: Sequence[float]) -> float:
    """The degrees of freedom of a sum of variances."""
    if not (total := sum(variances)):
        return min(dfs)
    return 1 / sum((part / total) ** 2 / df for part, df in zip(variances, dfs, strict=True))


def _why_none(jackknives: Sequence[Jackknife]) -> str | None:
    if min(len(one.values) for one in jackknives) < MIN_RATERS:
        return f"it needs {MIN_RATERS} raters in a pool"
    if not all(np.isfinite(one.values).all() for one in jackknives):
        return "without one of the raters the statistic is undefined"
    return None


def _widened(
    value: float, ends: Sequence[float], groups: int, jackknives: Sequence[Jackknife]
) -> list[float]:
    """Each side is widened on its own, which keeps the skew that the bootstrap found."""
    from scipy.special import stdtrit

    from_raters = [float(one.values.var()) * (len(one.values) - 1) for one in jackknives]
    from_items = ((ends[1] - ends[0]) / (2 * Z95)) ** 2
    df = satterthwaite([from_items, *from_raters], [groups - 1, *(one.df for one in jackknives)])
    t, spread = float(stdtrit(df, 0.975)), sqrt(sum(from_raters))
    below, above = (t * hypot((end - value) / Z95, spread) for end in ends)
    return [value - below, value + above]
