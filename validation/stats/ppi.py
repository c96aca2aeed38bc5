"""PPI++ (Angelopoulos, Duchi and Zrnic, arXiv 2311.01453): a mean from few ratings and many scores.

The estimate is the ratings' mean, plus a weight times the judge's mean on the unrated items less
its mean on the rated ones. Variances are cluster-robust, so a group may be partly rated.
"""

from dataclasses import dataclass
from math import sqrt

import numpy as np

from venire.validation.stats.bootstrap import MIN_GROUPS, Z95, too_few_groups
from venire.validation.stats.estimates import Estimate, undefined
from venire.validation.stats.pool_data import Floats, Ints, Mask, renumber, totals

# Wilson's bound on what was never seen is Z95² cases. Each may err by two SDs of the ratings.
_UNSEEN = Z95**2 * 2**2


@dataclass(frozen=True)
class PPIMean:
    """A pool's mean over rated and unrated items.

    Attributes:
        effective_items: How many rated items would give as narrow an interval without the judge.
        weight: Of the judge; 0 where it does not help.
    """

    mean: Estimate
    ratings_only: Estimate
    effective_items: float | None
    rated: int
    unrated: int
    weight: float


def ppi_mean(human: Floats, judge: Floats, groups: Ints, on_scale: bool) -> PPIMean:
    """`human` is NaN where an item is unrated. A judge `on_scale` gets a weight of at most 1."""
    rated = np.isfinite(human)
    count, rest = int(rated.sum()), int((~rated).sum())
    if not count:
        none = undefined("a row without rated items has no mean")
        return PPIMean(none, none, None, 0, rest, 0)
    groups = renumber(groups)[1]
    sampled, level = len(np.unique(groups[rated])), float(human[rated].mean())
    own = _influence(human, rated, groups)
    alone = _with_interval(level, own, sampled, 1)
    if not rest or alone.low is None:
        return PPIMean(alone, alone, None if alone.low is None else count, count, rest, 0)
    weight = float(np.clip(_weight(human, judge, rated, groups), 0, 1 if on_scale else np.inf))
    shift = _influence(judge, ~rated, groups) - _influence(judge, rated, groups)
    value = level + weight * float(judge[~rated].mean() - judge[rated].mean())
    # Few ratings cannot show that a judge hardly ever errs, since its errors may all be unseen.
    least = float(own @ own) * min(_UNSEEN / count, 1)
    mean = _with_interval(value, own + weight * shift, sampled, 1 + bool(weight), least)
    worth = _effective(count, alone, mean)
    return PPIMean(mean, alone, worth and min(worth, count + rest), count, rest, weight)


def p_same_mean(values: Floats, rated: Mask, groups: Ints) -> float:
    """Whether rated and unrated items have the same mean, as they would in a random sample."""
    from scipy.special import stdtr

    groups = renumber(groups)[1]
    fewest = min(len(np.unique(groups[part])) for part in (rated, ~rated))
    if fewest < MIN_GROUPS:
        return 1.0
    # Around the common mean, so that a label which the sample lacks still has a variance.
    shares = np.where(rated, 1 / rated.sum(), -1 / (~rated).sum())
    terms = totals(groups, (values - values.mean()) * shares)
    plain = values.var() * (1 / rated.sum() + 1 / (~rated).sum())
    variance = max(float(terms @ terms), float(plain))
    return float(2 * stdtr(fewest - 1, -abs(terms.sum()) / sqrt(variance))) if variance else 1.0


def _influence(values: Floats, among: Mask, groups: Ints) -> Floats:
    """Each group's part in the error of the mean over these items."""
    centred = values[among] - values[among].mean()
    return totals(groups[among], centred / among.sum(), int(groups.max()) + 1)


def _weight(human: Floats, judge: Floats, rated: Mask, groups: Ints) -> float:
    """The paper's lambda, on the groups' means."""

    def means(values: Floats, among: Mask) -> Floats:
        own = renumber(groups[among])[1]
        return totals(own, values[among]) / np.bincount(own)

    y, f, u = means(human, rated), means(judge, rated), means(judge, ~rated)
    spread = (1 + len(f) / len(u)) * np.concatenate([f, u]).var(ddof=1)
    return float(np.mean((y - y.mean()) * (f - f.mean())) / spread) if spread > 1e-24 else 0.0


def _with_interval(
    value: float, influence: Floats, groups: int, fitted: int, least: float = 0
) -> Estimate:
    """By Student's t, with a degree of freedom less for each `fitted` number.

    `least` is a floor on the variance.
    """
    from scipy.special import stdtrit

    if groups < MIN_GROUPS:
        return Estimate(value, reason=too_few_groups(groups))
    if (variance := max(float(influence @ influence), least) * groups / (groups - fitted)) < 1e-24:
        return Estimate(value, reason="no interval: every rated item has the same rating")
    reach = float(stdtrit(groups - fitted, 0.975)) * sqrt(variance)
    return Estimate(value, value - reach, value + reach)


def _effective(count: int, alone: Estimate, mean: Estimate) -> float | None:
    if alone.low is None or alone.high is None or mean.low is None or mean.high is None:
        return None
    return round(count * ((alone.high - alone.low) / (mean.high - mean.low)) ** 2, 1)
