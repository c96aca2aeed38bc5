"""Leave-one-rater-out statistics: each rater's effect on alpha, and their r with the others."""

from dataclasses import replace
from math import hypot

import numpy as np

from venire.validation.stats.alpha import Disagreement, alpha, alpha_value, rank_influence
from venire.validation.stats.bootstrap import Resampler, quotient
from venire.validation.stats.distances import distance_sums
from venire.validation.stats.estimates import Estimate, Interval, Level
from venire.validation.stats.mean_reliability import AnswerCoding, ItemMeans
from venire.validation.stats.new_raters import (
    MAX_FOLDS,
    Jackknife,
    effective_df,
    sampled_ratings,
    with_new_raters,
)
from venire.validation.stats.pool_data import (
    Floats,
    Ints,
    Norms,
    PoolData,
    Ratings,
    renumber,
    totals,
)

# Alpha is recomputed for every rater while raters times ratings stays under this,
RECOMPUTE_BUDGET = 10_000_000
# and otherwise for raters with this share of the ratings, who can move the ranks noticeably.
BUSY_SHARE = 0.02
MIN_SHARED = 3
# The jackknife needs only the spread of the values, and runs on every pool, so it spends less.
JACKKNIFE_BUDGET = 200_000
JACKKNIFE_SAMPLE = 100_000  # ratings


def alpha_with_new_raters(
    pool: PoolData, level: Level, resampler: Resampler, means: ItemMeans | None = None
) -> Estimate:
    """Alpha, with its interval for new raters too where the raters are known.

    `means` are the pool's, if they are at hand.
    """
    estimate = alpha(pool, level, resampler)
    if isinstance(pool, Norms) or pool.rater is None:
        return estimate
    if estimate.value is None or estimate.low is None:
        return with_new_raters(estimate, resampler.groups, [])
    # One disagreement's worth above 1, so that an alpha of 1 has a logarithm.
    limit = 1 + 1 / len(pool.value)
    jackknife = _alpha_jackknife(
        pool.where(sampled_ratings(pool, JACKKNIFE_SAMPLE, resampler.seed)), level
    )
    # Raters drawn from one population cannot agree less than chance.
    found = with_new_raters(estimate, resampler.groups, [jackknife], 0, 1, log_from=limit)
    if estimate.value == 1:
        reason = "no interval for new raters: these never disagree, which says little of others"
        return replace(found, new_raters=Interval(reason=reason))
    if found.new_raters.low is None:
        return found
    loss = estimate.value * _loss_to_leniency(pool, level, means)
    low = max(estimate.value - hypot(estimate.value - estimate.low, loss), 0)
    low = min(found.new_raters.low, round(low, 12))
    return replace(found, new_raters=replace(found.new_raters, low=low))


def alpha_without(ratings: Ratings, raters: int, level: Level) -> Floats:
    """The pool's alpha without each rater in turn, NaN where undefined. Raters count from 0."""
    ratings = ratings.pairable()
    assert ratings.rater is not None
    if alpha_value(ratings, level) is None:
        return np.full(raters, np.nan)
    size = len(ratings.value)
    without = _by_subtraction(ratings, ratings.rater, raters, level)
    busy = np.bincount(ratings.rater, minlength=raters) > BUSY_SHARE * size
    for rater in np.flatnonzero(busy | (raters * size <= RECOMPUTE_BUDGET)):
        value = alpha_value(ratings.where(ratings.rater != rater), level)
        without[rater] = np.nan if value is None else value
    return without


def r_with_others(ratings: Ratings, raters: int, level: Level) -> Floats:
    """The r of each rater's answers with the mean of the others, NaN where undefined."""
    ratings = ratings.pairable()
    rater = ratings.rater
    assert rater is not None
    count = np.bincount(rater, minlength=raters)
    coding = AnswerCoding.of(level, ratings.value, len(ratings.items))
    if coding.why_unusable:
        return np.full(raters, np.nan)
    sums, epsilon = np.zeros((3, raters)), 0.0
    for index in range(coding.width):
        own = coding.column(ratings.value, index)
        epsilon = max(epsilon, (1e-9 * np.abs(own).max(initial=0)) ** 2)
        rest = (ratings.per_item(own)[ratings.row] - own) / (ratings.counts - 1)[ratings.row]
        own, rest = (x - quotient(totals(rater, x, raters), count)[rater] for x in (own, rest))
        sums += [totals(rater, term, raters) for term in (own * rest, own**2, rest**2)]
    usable = (count >= MIN_SHARED) & (sums[1:] > epsilon).all(axis=0)
    return np.clip(quotient(sums[0], np.sqrt(sums[1] * sums[2]) * usable), -1, 1)


def _alpha_jackknife(ratings: Ratings, level: Level) -> Jackknife:
    assert ratings.rater is not None
    found, rater = renumber(ratings.rater)
    if len(found) <= MAX_FOLDS and len(found) * len(rater) <= JACKKNIFE_BUDGET:
        values = [alpha_value(ratings.where(rater != one), level) for one in range(len(found))]
        without = np.array(values, float)
    else:
        without = _by_subtraction(ratings, rater, len(found), level)
    return Jackknife(np.minimum(without, 1), effective_df(rater, ratings))


def _loss_to_leniency(ratings: Ratings, level: Level, means: ItemMeans | None) -> float:
    """The share of alpha that is lost if the variance of leniency is at its upper 97.5% bound.

    A few raters who happen to be alike leave the jackknife nothing to see.
    """
    from scipy.special import chdtri

    coding = AnswerCoding.of(level, ratings.value, len(ratings.items))
    means = means or ItemMeans.of(ratings, coding)
    df = means.level_df
    unseen = means.level_variance * (df + 1) * (df / float(chdtri(df, 0.975)) - 1)
    total = sum(float(coding.column(ratings.value, index).var()) for index in range(coding.width))
    return unseen / (total + unseen)


def _by_subtraction(ratings: Ratings, rater: Ints, raters: int, level: Level) -> Floats:
    """Take each rater's pairs out of the sums. Exact, but ordinal ranks move to first order."""
    code = ratings.coded[1]
    apart, size = Disagreement.of(ratings, level), ratings.counts[ratings.row]
    own = distance_sums(ratings.row, code, apart.points, level)
    within = ratings.per_item(own)[ratings.row]
    lost = within / (size - 1) - (size > 2) * (within - 2 * own) / np.maximum(size - 2, 1)
    # An item with two ratings loses both, since the other has nothing left to pair with.
    twos = np.flatnonzero(size == 2)
    gone = np.concatenate([np.arange(len(code)), twos.reshape(-1, 2)[:, ::-1].ravel()])
    owner = np.concatenate([rater, rater[twos]])
    chance = 2 * apart.overall[code[gone]] - distance_sums(owner, code[gone], apart.points, level)
    observed_left = apart.observed.sum() - totals(rater, lost, raters)
    if level == "ordinal":
        observed_left -= totals(owner, rank_influence(ratings, apart)[code[gone]], raters)
    expected_left = apart.expected - totals(owner, chance, raters)
    expected_left[expected_left < 1e-9 * apart.expected] = 0
    left = len(code) - np.bincount(owner, minlength=raters)
    return 1 - (left - 1) * quotient(observed_left, expected_left)
