"""How far one rater may fall from the pool's average rater. No judge is faulted for as much."""

from dataclasses import dataclass

import numpy as np

from venire.validation.audits.panel import Panel, PoolMatrix
from venire.validation.stats.bootstrap import quotient
from venire.validation.stats.leave_one_rater_out import r_with_others
from venire.validation.stats.new_raters import MIN_RATERS
from venire.validation.stats.pool_data import Floats, Ints, Ratings, renumber, totals

MIN_ANSWERS = 5  # of a rater who counts
DEVIATIONS = 2
# A few raters may be alike by chance, so the range is never taken to be less than this.
LEAST_ANGLE, LEAST_ERROR = 3.0, 0.1


@dataclass(frozen=True)
class RaterRange:
    """Two standard deviations between raters. The defaults stand in where those are unknown."""

    angle: float = 5  # degrees, between a rater and the others' mean
    error: float = 0.5  # of the MAE, as a share of the average rater's
    low: float = 2  # of the logarithm of the share of low ratings

    @classmethod
    def of(cls, panel: Panel, pool: PoolMatrix) -> "RaterRange":
        if pool.ratings is None or pool.ratings.rater is None:
            return cls()
        ratings = pool.ratings.pairable()
        assert ratings.rater is not None
        rater = renumber(ratings.rater)[1]
        answers = np.bincount(rater)
        if (answers >= MIN_ANSWERS).sum() < MIN_RATERS:
            return cls()

        def less_others(terms: Floats) -> Floats:
            others = ratings.per_item(terms)[ratings.row] - terms
            return np.asarray(terms - others / (ratings.counts - 1)[ratings.row])

        def relative(terms: Floats, average: float) -> float:
            """For a mean of terms. What an item does to all its raters is taken out first."""
            own = less_others(terms) * (1 - 1 / ratings.counts[ratings.row])
            means = quotient(totals(rater, own), answers)
            variances = quotient(quotient(totals(rater, own**2), answers) - means**2, answers - 1)
            return _margin(means, variances, answers) / average if average else 0.0

        numbered = Ratings(ratings.item, ratings.value, rater)
        r = r_with_others(numbered, len(answers), "interval")
        radians = _margin(np.arccos(r), quotient(1 - r**2, answers - 3), answers)
        errors, low = np.abs(less_others(ratings.value)), panel.is_low(ratings.value)
        return cls(
            max(float(np.degrees(radians)), LEAST_ANGLE),
            max(relative(errors, float(errors.mean())), LEAST_ERROR),
            relative(low, float(low.mean())),
        )


def _margin(values: Floats, variances: Floats, answers: Ints) -> float:
    """How far a new rater's value may lie from the mean, without these raters' sampling error."""
    kept = (answers >= MIN_ANSWERS) & np.isfinite(values)
    if kept.sum() < 2:
        return 0.0
    weights = answers[kept]
    between = np.cov(values[kept], aweights=weights) - np.average(variances[kept], weights=weights)
    return DEVIATIONS * float(np.sqrt(max(between, 0) * (1 + 1 / kept.sum())))
