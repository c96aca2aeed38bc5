"""Krippendorff's alpha, as one minus the ratio of two sums over items."""

from dataclasses import dataclass

import numpy as np

from venire.validation.stats.data import Floats, Norms, Pool, Ratings, totals, varies
from venire.validation.stats.distances import distance_sums
from venire.validation.stats.resampling import Resampler, quotient
from venire.validation.stats.results import Estimate, Level


@dataclass(frozen=True)
class Disagreement:
    """Each rating's summed distance to the others of its item, and to all of the pool."""

    points: Floats  # where each distinct answer lies
    within: Floats
    overall: Floats

    @classmethod
    def of(cls, ratings: Ratings, level: Level) -> "Disagreement":
        points, code = ratings.coded
        if level == "ordinal":
            # The ordinal distance is the interval distance between mid-ranks.
            count = np.bincount(code)
            points = np.cumsum(count) - count / 2
        within = distance_sums(ratings.row, code, points, level)
        return cls(points, within, distance_sums(np.zeros_like(code), code, points, level))


def alpha(pool: Pool, level: Level, resampler: Resampler) -> Estimate:
    """Alpha with its interval, for a pool whose items all have two or more ratings."""
    if reason := why_undefined(pool, level):
        return Estimate(None, reason=reason)
    terms = _norm_terms(pool) if isinstance(pool, Norms) else _rating_terms(pool, level)
    observed, expected = resampler.means(*terms)
    size = pool.counts.sum()
    return resampler.estimate(1 - (size - 1) / size * quotient(observed, expected), -1, 1)


def alpha_value(ratings: Ratings, level: Level) -> float | None:
    """Alpha alone, or None where it is undefined."""
    ratings = ratings.pairable()
    if why_undefined(ratings, level):
        return None
    apart = Disagreement.of(ratings, level)
    observed = (ratings.per_item(apart.within) / (ratings.counts - 1)).sum()
    return float(1 - (len(ratings.value) - 1) * observed / apart.overall.sum())


def why_undefined(pool: Pool, level: Level) -> str | None:
    if len(pool.items) < 2:
        return "fewer than two items have two or more ratings"
    if isinstance(pool, Norms):
        constant = not (varies(pool.mean) or pool.variance.any())
    elif level == "ratio" and pool.value.min() < 0:
        return "the ratio level allows no negative answers; use the interval level"
    else:
        constant = pool.value.min() == pool.value.max()
    return "every answer is the same, so chance would agree just as well" if constant else None


def rank_influence(ratings: Ratings, points: Floats, share: float) -> Floats:
    """What one more copy of each rating adds to the observed disagreement by moving the ranks.

    It is exact to first order, and sums to zero. `share` is observed over expected disagreement.
    """
    code, size = ratings.coded[1], ratings.counts[ratings.row]
    rank = points[code]
    from_item = size * rank - ratings.per_item(rank)[ratings.row]
    slope = totals(code, 4 * (from_item / (size - 1) - share * (rank - rank.mean())))
    return (slope / 2 - np.cumsum(slope))[code]


def _rating_terms(ratings: Ratings, level: Level) -> tuple[Floats, Floats]:
    size = len(ratings.value)
    apart = Disagreement.of(ratings, level)
    observed = ratings.per_item(apart.within) / (ratings.counts - 1)
    # A rating counts twice towards chance, as either member of a pair. This keeps the total, and
    # lets a resample follow the pool's distribution of answers.
    expected = ratings.per_item(2 * apart.overall - apart.overall.mean()) / size
    if level == "ordinal":
        share = observed.sum() / expected.sum()
        observed += ratings.per_item(rank_influence(ratings, apart.points, share))
    return observed, expected


def _norm_terms(norms: Norms) -> tuple[Floats, Floats]:
    offset = norms.mean - np.average(norms.mean, weights=norms.counts)
    observed = norms.counts * norms.variance
    return observed, observed - norms.variance + norms.counts * offset**2
