"""Which of two pools a judge follows from item to item, with each pool's noise taken out.

A mean of few raters is noisier than a mean of many, so any judge seems to follow it less.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np

from venire.validation.audits.new_raters import over_new_raters, row_means
from venire.validation.audits.panel import PoolMatrix
from venire.validation.stats.bootstrap import quotient
from venire.validation.stats.estimates import Estimate, above, for_new_raters, undefined
from venire.validation.stats.pool_data import Floats, Ints
from venire.validation.stats.sample import Sample

# Where raters cannot be left out, a pool's noise may be this many times its estimate: less, since
# their leniency passes for noise, or more, if they happen to share a personal taste.
NOISE_RANGE = (0.0, 1.25)

_UNKNOWN_NOISE = "a pool rated too few items twice, so the noise in its mean is unknown"
_ONLY_NOISE = "the pools are not shown to differ by more than their noise"
_NO_SIGNAL = "a pool's mean is too unreliable to correct for"
_INSEPARABLE = "the pools' gap and their common rating cannot be told apart on these items"
_UNRELATED = "the judge is not shown to follow what the pools share, so it has no orientation"

# Takes covariance matrices of the first pool's mean, the second's and the judge.
_Statistic = Callable[[Floats], Floats]


def orientation_statistics(
    sample: Sample, at: Ints, judge: Floats, pools: Sequence[PoolMatrix]
) -> dict[str, Estimate]:
    """The orientation and the difference of the judge's two r, each as observed and corrected."""
    matrix = sample.covariances(*(pool.mean[at] for pool in pools), judge[at])
    noise = sample.means(*(pool.noise[at] for pool in pools))

    def with_raters(estimate: Estimate, statistic: _Statistic, corrected: bool) -> Estimate:
        by_row = partial(_by_row, statistic)
        return over_new_raters(estimate, by_row, sample, at, judge, pools, with_noise=corrected)

    def corrected(statistic: _Statistic, why: str) -> Estimate:
        if sample.size and np.isnan(noise[:, 0]).any():
            return undefined(_UNKNOWN_NOISE)
        found = _estimate(sample, statistic(_without_noise(matrix, *noise)), why)
        found = with_raters(found, statistic, corrected=True)
        if found.low is None or for_new_raters(found).low is not None:
            return found
        if all(pool.has_jackknife for pool in pools):
            return undefined(why)
        return _over_noise_range(found, sample, statistic, matrix, noise, why)

    first, second, determinant = _weights(matrix)
    slope = sample.estimate(quotient(first + second, determinant), why=_INSEPARABLE)
    difference = with_raters(sample.estimate(_r_difference(matrix)), _r_difference, corrected=False)
    follows, unrelated = above(slope, 0), undefined(slope.reason or _UNRELATED)
    return {
        "slope": slope,
        "orientation": corrected(_orientation, _ONLY_NOISE) if follows else unrelated,
        "orientation_uncorrected": sample.estimate(_orientation(matrix)) if follows else unrelated,
        "r_difference": difference,
        "r_difference_corrected": undefined(difference.reason or "")
        if difference.value is None
        else corrected(_r_difference, _NO_SIGNAL),
    }


def _weights(matrix: Floats) -> tuple[Floats, Floats, Floats]:
    """The judge's regression weights on the two pools, times the determinant, which comes last."""
    (aa, ab, aj), (_, bb, bj) = matrix[:, 0].T, matrix[:, 1].T
    determinant = aa * bb - ab**2
    return bb * aj - ab * bj, aa * bj - ab * aj, determinant * (determinant > 1e-9 * aa * bb)


def _orientation(matrix: Floats) -> Floats:
    first, second, _ = _weights(matrix)
    return quotient(first - second, first + second)


def _r_difference(matrix: Floats) -> Floats:
    spreads = np.sqrt(np.maximum(matrix[:, [0, 1], [0, 1]] * matrix[:, 2:, 2], 0))
    first, second = quotient(matrix[:, :2, 2], spreads).T
    return np.asarray(first - second)


def _without_noise(matrix: Floats, *noise: Floats) -> Floats:
    corrected = matrix.copy()
    for pool, variance in enumerate(noise):
        corrected[:, pool, pool] -= np.maximum(variance, 0)
    return corrected


def _estimate(sample: Sample, draws: Floats, why: str) -> Estimate:
    """A ratio whose divisor may be 0 means nothing, so it is withheld with its interval."""
    found = sample.estimate(draws, why=why)
    lost = found.low is None and sample.estimate(np.zeros(len(draws))).low is not None
    return undefined(why) if lost else found


def _over_noise_range(
    found: Estimate, sample: Sample, statistic: _Statistic, matrix: Floats, noise: Floats, why: str
) -> Estimate:
    """Widen the interval to hold for any noise within `NOISE_RANGE`."""
    ends = [found.low, found.high]
    for first, second in product(NOISE_RANGE, repeat=2):
        corrected = _without_noise(matrix, first * noise[0], second * noise[1])
        extreme = sample.estimate(statistic(corrected))
        ends += [extreme.low, extreme.high]
    known = [end for end in ends if end is not None]
    return replace(found, low=min(known), high=max(known)) if known == ends else undefined(why)


def _by_row(statistic: _Statistic, judge: Floats, a: Floats, b: Floats, *noise: Floats) -> Floats:
    """The statistic for each row of one pool's item means."""
    rated = np.where(np.isnan(a + b), np.nan, 1.0)
    columns = np.stack([column * rated for column in (a, b, judge, *noise)], axis=1)
    means = row_means(columns)
    centred = np.nan_to_num(columns[:, :3] - means[:, :3, None])
    counts = np.isfinite(rated).sum(axis=1)[:, None, None]
    matrix = quotient(centred @ centred.transpose(0, 2, 1), counts)
    return statistic(_without_noise(matrix, *means[:, 3:].T))
