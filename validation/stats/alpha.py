"""Krippendorff's alpha, as one minus the ratio of two sums over items."""

from dataclasses import dataclass

import numpy as np

from venire.validation.stats.bootstrap import Resampler, quotient
from venire.validation.stats.distances import distance_sums
from venire.validation.stats.estimates import Estimate, Level, undefined
from venire.validation.stats.pool_data import Floats, Norms, PoolData, Ratings, totals, varies


@dataclass(frozen=True)
class Disagreement:
    """Summed distances between ratings. Alpha compares those within items with those overall."""

    points: Floats  # where each distinct answer lies
    overall: Floats  # from each distinct answer to all ratings
    expected: float  # between all ratings
    observed: Floats  # within each item, divided by its number of ratings less one

    @classmethod
    def of(cls, ratings: Ratings, level: Level) -> "Disagreement":
        points, code = ratings.coded
        count = np.bincount(code)
        if level == "ordinal":
            # The ordinal distance is the interval distance between mid-ranks.
            points = np.cumsum(count) - count / 2
        if level in ("ordinal", "interval"):
            points = points - np.average(points, weights=count)
            place = points[code]
            sums = ratings.per_item(place)
            within = 2 * (ratings.counts * ratings.per_item(np.square(place, out=place)) - sums**2)
            overall = len(code) * points**2 + count @ points**2
        else:
            within = ratings.per_item(distance_sums(ratings.row, code, points, level))
            overall = np.empty(len(points))
            overall[code] = distance_sums(np.zeros_like(code), code, points, level)
        return cls(points, overall, float(count @ overall), within / (ratings.counts - 1))


def alpha(pool: PoolData, level: Level, resampler: Resampler) -> Estimate:
    """Alpha with its confidence interval, for a pool whose items all have two or more ratings."""
    if reason := why_undefined(pool, level):
        return undefined(reason)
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
    return float(1 - (len(ratings.value) - 1) * apart.observed.sum() / apart.expected)


def why_undefined(pool: PoolData, level: Level) -> str | None:
    if len(pool.items) < 2:
        return "fewer than two items have two or more ratings"
    if isinstance(pool, Norms):
        constant = not (varies(pool.mean) or pool.variance.any())
    elif level == "ratio" and pool.value.min() < 0:
        return "the ratio level allows no negative answers; use the interval level"
    else:
        constant = pool.value.min() == pool.value.max()
    return "every answer is the same, so chance would agree just as well" if constant else None


def rank_influence(ratings: Ratings, apart: Disagreement) -> Floats:
    """For each answer, what one more rating adds to the observed disagreement by moving the ranks.

    It is exact to first order, and sums to zero over the ratings.
    """
    code, rank, size = ratings.coded[1], apart.points, ratings.counts
    share = apart.observed.sum() * len(code) / apart.expected
    own = rank * totals(code, (size / (size - 1) - share)[ratings.row])
    others = totals(code, (ratings.per_item(rank[code]) / (size - 1))[ratings.row])
    slope = 4 * (own - others)
    return slope / 2 - np.cumsum(slope)


def _rating_terms(ratings: Ratings, level: Level) -> tuple[Floats, Floats]:
    code, apart = ratings.coded[1], Disagreement.of(ratings, level)
    # A rating counts twice towards chance, as either member of a pair. This keeps the total, and
    # lets a resample follow the pool's distribution of answers.
    chance = (2 * apart.overall - apart.expected / len(code)) / len(code)
    observed = apart.observed
    if level == "ordinal":
        observed = observed + ratings.per_item(rank_influence(ratings, apart)[code])
    return observed, ratings.per_item(chance[code])


def _norm_terms(norms: Norms) -> tuple[Floats, Floats]:
    offset = norms.mean - np.average(norms.mean, weights=norms.counts)
    observed = norms.counts * norms.variance
    return observed, observed - norms.variance + norms.counts * offset**2
