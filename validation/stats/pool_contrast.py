"""The statistics that compare two pools, over the items that both rated at least twice."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import sqrt
from typing import TypeGuard

import numpy as np

from venire.validation.stats.bootstrap import MIN_GROUPS, Resampler, quotient, too_few_groups
from venire.validation.stats.estimates import Estimate, Thresholds, below, for_new_raters, undefined
from venire.validation.stats.mean_reliability import AnswerCoding, ItemMeans, mean_reliability
from venire.validation.stats.new_raters import (
    Jackknife,
    RaterFolds,
    sampled_ratings,
    satterthwaite,
    with_new_raters,
)
from venire.validation.stats.pool_data import (
    Floats,
    Ints,
    PoolData,
    Ratings,
    renumber,
    totals,
    varies,
)
from venire.validation.stats.rater_permutation import SPLITS, PermutationTest, permute_raters

# The jackknife of a large study takes a sample of its items, of this many ratings times folds.
JACKKNIFE_SAMPLE = 500_000
CEILING_MARGIN = 2


@dataclass(frozen=True)
class PoolContrast:
    """Two pools with the same three or more items. Each statistic is computed on first use."""

    first: PoolData
    second: PoolData
    group: Ints  # of each item
    coding: AnswerCoding
    thresholds: Thresholds
    seed: int
    splits: int = SPLITS

    @cached_property
    def resampler(self) -> Resampler:
        return Resampler.over(self.group, self.seed)

    @cached_property
    def means(self) -> tuple[ItemMeans, ItemMeans]:
        return ItemMeans.of(self.first, self.coding), ItemMeans.of(self.second, self.coding)

    @cached_property
    def reliabilities(self) -> list[Estimate]:
        return [mean_reliability(means, self.resampler) for means in self.means]

    @cached_property
    def reliable(self) -> list[bool]:
        least = self.thresholds.min_reliability
        return [bool(each.value and each.value >= least) for each in self.reliabilities]

    @cached_property
    def r(self) -> Estimate:
        if not all(varies(means.mean) for means in self.means):
            return undefined("in one pool every item has the same mean")
        shared, first, second, _, _ = self._moments
        return self.resampler.estimate(quotient(shared, np.sqrt(first * second)), -1, 1)

    @cached_property
    def r_corrected(self) -> Estimate:
        """The disattenuated correlation: r corrected for the noise in both pools' means."""
        if not all(self.reliable):
            return undefined("a pool's mean is too unreliable to correct for")
        shared, first, second, first_noise, second_noise = self._moments
        signal = np.maximum(first - first_noise, 0) * np.maximum(second - second_noise, 0)
        corrected = quotient(shared, np.sqrt(signal))
        # A resample with no signal left says nothing, so it widens the interval.
        return self.resampler.estimate(
            np.where(signal > 0, corrected, np.where(shared < 0, -1.0, 1.0)), -1, 1
        )

    @cached_property
    def r_with_new_raters(self) -> Estimate:
        """The disattenuated r, with its interval for new raters too where all raters are known."""
        first, second, corrected = self.first, self.second, self.r_corrected
        if not (_has_raters(first) and _has_raters(second)):
            return corrected
        sides = [] if corrected.low is None else [(first, self.means[1]), (second, self.means[0])]
        jackknives = [self._jackknife(pool, other) for pool, other in sides]
        return with_new_raters(corrected, self.resampler.groups, jackknives, -1, 1)

    @cached_property
    def tested_r(self) -> Estimate:
        """The disattenuated r, with the interval that the verdict rests on."""
        if self.thresholds.new_raters:
            return for_new_raters(self.r_with_new_raters)
        return self.r_corrected

    @cached_property
    def gap(self) -> Estimate:
        """The mean absolute difference. For answer shares, the total variation distance."""
        gaps = np.abs(self.gaps).sum(axis=1) / min(self.coding.width, 2)
        return self.resampler.estimate(self.resampler.means(gaps)[0], 0)

    @cached_property
    def shift(self) -> tuple[Estimate, float | None]:
        if self.coding.width > 1:
            return undefined("the answers have no order, so none is higher"), None
        return _mean_shift(*self.means, self.group)

    @cached_property
    def permutation(self) -> PermutationTest | None:
        first, second = self.first, self.second
        if not (_has_raters(first) and _has_raters(second)):
            return None
        shift = self.gaps.mean(axis=0)
        return permute_raters(first, second, self.coding, shift, self.splits, self.seed)

    @property
    def r_is_low(self) -> bool:
        return below(self.tested_r, self.thresholds.max_r)

    @property
    def beyond_chance(self) -> bool:
        """Other splits of the raters differ less, or cannot be tried."""
        return self.permutation is None or self.permutation.rejects

    @property
    def divergent(self) -> bool:
        """The orders differ by more than the threshold, and no ceiling or floor explains it."""
        if not (self.r_is_low and self.beyond_chance):
            return False
        return below(self.tested_r, self.thresholds.max_r * self.reachable_r)

    @property
    def orders_differ(self) -> bool:
        """The orders differ at all, and no ceiling or floor explains it."""
        # Noise smooths the item means, so a ceiling costs the true scores more than it costs them.
        return below(self.tested_r, self.reachable_r**CEILING_MARGIN) and self.beyond_chance

    @cached_property
    def reachable_r(self) -> float:
        """The r that these same item means would give in perfect order.

        A ceiling bends the relation between two pools and so lowers r, but keeps the order.
        """
        if self.coding.width > 1:
            return 1.0
        return float(np.corrcoef([np.sort(means.mean[:, 0]) for means in self.means])[0, 1])

    @property
    def gaps(self) -> Floats:
        """The first pool's item means minus the second's."""
        return self.means[0].mean - self.means[1].mean

    @property
    def largest_shift(self) -> float:
        """The shift's value. With answer shares, that of the answer whose share differs most."""
        return float(max(self.gaps.mean(axis=0), key=abs))

    @cached_property
    def _moments(self) -> Floats:
        first, second = self.means
        items = len(self.group)
        products = (first.mean - first.mean.mean(axis=0)) * (second.mean - second.mean.mean(axis=0))
        shared = products.sum(axis=1) * items / (items - 1)
        return self.resampler.means(shared, first.spread, second.spread, first.noise, second.noise)

    def _jackknife(self, pool: Ratings, other: ItemMeans) -> Jackknife:
        """The disattenuated r without each fold of one pool's raters."""
        folds = RaterFolds.of(pool)
        sampled = sampled_ratings(pool, JACKKNIFE_SAMPLE // folds.count, self.seed)
        # Items are numbered by their row, to find them among the other pool's means.
        sample, fold = replace(pool, item=pool.row).where(sampled), folds.fold[sampled]
        rests = (sample.where(fold != one).pairable() for one in range(folds.count))
        return folds.jackknife(_corrected_r(rest, other, self.coding) for rest in rests)


def _has_raters(pool: PoolData) -> TypeGuard[Ratings]:
    return isinstance(pool, Ratings) and pool.rater is not None


def _corrected_r(ratings: Ratings, other: ItemMeans, coding: AnswerCoding) -> float:
    """The value alone, on the items of `ratings`, which are rows of `other`."""
    if len(ratings.items) < 3:
        return np.nan
    own, theirs = ItemMeans.of(ratings, coding), other.mean[ratings.items]
    theirs, df = theirs - theirs.mean(axis=0), len(theirs) - 1
    own_signal = float((own.spread - own.noise).mean())
    their_signal = float((theirs**2).sum() / df - other.noise[ratings.items].mean())
    if min(own_signal, their_signal) <= 0:
        return np.nan
    return float((own.mean * theirs).sum()) / df / sqrt(own_signal * their_signal)


def _mean_shift(first: ItemMeans, second: ItemMeans, group: Ints) -> tuple[Estimate, float | None]:
    """The difference of the means and its two-sided p, with raters and items as random effects."""
    from scipy.special import stdtr, stdtrit

    gaps = (first.mean - second.mean)[:, 0]
    shift = float(gaps.mean())
    sums = totals(renumber(group)[1], gaps - shift)
    items, groups = len(gaps), len(sums)
    if groups < MIN_GROUPS:
        return Estimate(shift, reason=too_few_groups(groups)), None
    clustered = float(sums @ sums) * groups / (groups - 1) / items
    # The pools' own terms already hold the noise of single answers.
    from_items = max(0, clustered - float(first.noise.mean() + second.noise.mean())) / items
    from_raters = first.level_variance + second.level_variance
    variance = from_raters + from_items
    if variance == 0:
        return Estimate(shift, shift, shift), float(shift == 0)
    dfs = first.level_df, second.level_df
    # A small pool whose raters happen to be alike must not borrow the large pool's degrees of
    # freedom, so they are capped at what equally varied raters would give.
    raters_df = min(
        satterthwaite((first.level_variance, second.level_variance), dfs),
        satterthwaite([1 / (df + 1) for df in dfs], dfs),
    )
    df = satterthwaite((from_raters, from_items), (raters_df, groups - 1))
    margin = float(stdtrit(df, 0.975)) * sqrt(variance)
    p = 2 * float(stdtr(df, -abs(shift) / sqrt(variance)))
    return Estimate(shift, shift - margin, shift + margin), p
