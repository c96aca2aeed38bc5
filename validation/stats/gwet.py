"""Raw agreement and Gwet's AC1 and AC2, which stay high where a skewed scale lowers alpha."""

from collections.abc import Callable

import numpy as np

from venire.validation.stats.bootstrap import Resampler, quotient
from venire.validation.stats.distances import custom_distance_sums, distance_sums, ratio_distance
from venire.validation.stats.estimates import Estimate, Level, undefined
from venire.validation.stats.pool_data import Floats, Ratings, totals

MAX_STEPS = 101  # an ordered scale with more is taken as continuous

DISTANCES: dict[Level, Callable[[Floats, Floats], Floats]] = {
    "ordinal": lambda one, other: np.abs(one - other) * (np.abs(one - other) + 1),
    "interval": lambda one, other: (one - other) ** 2,
    "ratio": ratio_distance,
}


def raw_agreement(pairable: Ratings, resampler: Resampler) -> Estimate:
    """The share of an item's pairs of ratings that are equal, averaged over items."""
    return resampler.estimate(resampler.means(_equal_pairs(pairable))[0], 0, 1)


def gwet_ac(
    ratings: Ratings,
    pairable: Ratings,
    level: Level,
    scale: tuple[float, float] | None,
    resampler: Resampler,
) -> Estimate:
    """AC1 for nominal answers, or AC2 with ordinal, quadratic or ratio weights."""
    answers, code = ratings.coded
    steps = _steps(answers, scale)
    if len(steps) < 2:
        return undefined("only one answer occurs, and the scale is not known")
    if level != "nominal" and len(steps) > MAX_STEPS:
        return undefined(f"it needs a scale of at most {MAX_STEPS} steps")
    if level == "ratio" and steps[0] < 0:
        return undefined("the ratio level allows no negative answers")
    if level == "nominal":
        agreed, weight = _equal_pairs(pairable), float(len(steps))
    else:
        agreed, weight = _weighted_pairs(pairable, steps, level)
    # Items with one rating count towards how common each answer is.
    shares = totals(code, 1 / ratings.counts[ratings.row]) / len(ratings.items)
    common = (ratings.per_item(shares[code]) / ratings.counts)[ratings.counts > 1]
    pull = 2 * (common - common.mean()) * len(common) / len(ratings.items)
    by_chance = weight / (len(steps) * (len(steps) - 1)) * (1 - shares @ shares - pull)
    observed, expected = resampler.means(agreed, by_chance)
    return resampler.estimate(quotient(observed - expected, 1 - expected), most=1)


def _steps(answers: Floats, scale: tuple[float, float] | None) -> Floats:
    """The answers on offer: a scale's whole numbers, or else those that were given."""
    if scale is None:
        return answers
    steps = np.union1d(answers, scale)
    if (steps % 1).any() or steps[-1] - steps[0] >= MAX_STEPS:
        return steps
    return np.arange(steps[0], steps[-1] + 1, dtype=float)


def _equal_pairs(ratings: Ratings) -> Floats:
    answers, code = ratings.coded
    return _closeness(ratings, distance_sums(ratings.row, code, answers, "nominal"))


def _weighted_pairs(ratings: Ratings, steps: Floats, level: Level) -> tuple[Floats, float]:
    """Each item's weighted agreement, and the sum of the weights between all steps."""
    answers, code = ratings.coded
    points = np.arange(len(steps), dtype=float) if level == "ordinal" else steps
    table = DISTANCES[level](points[:, None], points)
    given = points[np.searchsorted(steps, answers)]
    apart = custom_distance_sums(ratings.row, code, given, DISTANCES[level])
    return _closeness(ratings, apart / table.max()), float((1 - table / table.max()).sum())


def _closeness(ratings: Ratings, apart: Floats) -> Floats:
    return 1 - ratings.per_item(apart) / (ratings.counts * (ratings.counts - 1))
