"""The statistics that compare two pools, over the items that both rated at least twice."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from venire.validation.stats.bootstrap import Resampler, quotient
from venire.validation.stats.estimates import Estimate, Thresholds
from venire.validation.stats.mean_reliability import AnswerCoding, ItemMeans, mean_reliability
from venire.validation.stats.mean_shift import mean_shift
from venire.validation.stats.pool_data import Floats, Ints, PoolData, Ratings, varies
from venire.validation.stats.rater_permutation import SPLITS, PermutationTest, permute_raters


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
            return Estimate(None, reason="in one pool every item has the same mean")
        shared, first, second, _, _ = self._moments
        return self.resampler.estimate(quotient(shared, np.sqrt(first * second)), -1, 1)

    @cached_property
    def r_corrected(self) -> Estimate:
        """The disattenuated correlation: r corrected for the noise in both pools' means."""
        if not all(self.reliable):
            return Estimate(None, reason="a pool's mean is too unreliable to correct for")
        shared, first, second, first_noise, second_noise = self._moments
        signal = np.maximum(first - first_noise, 0) * np.maximum(second - second_noise, 0)
        corrected = quotient(shared, np.sqrt(signal))
        # A resample with no signal left says nothing, so it widens the interval.
        return self.resampler.estimate(
            np.where(signal > 0, corrected, np.where(shared < 0, -1.0, 1.0)), -1, 1
        )

    @cached_property
    def gap(self) -> Estimate:
        """The mean absolute difference. For answer shares, the total variation distance."""
        gaps = np.abs(self.gaps).sum(axis=1) / min(self.coding.width, 2)
        return self.resampler.estimate(self.resampler.means(gaps)[0], 0)

    @cached_property
    def shift(self) -> tuple[Estimate, float | None]:
        if self.coding.width > 1:
            return Estimate(None, reason="the answers have no order, so none is higher"), None
        return mean_shift(*self.means, self.group)

    @cached_property
    def permutation(self) -> PermutationTest | None:
        first, second = self.first, self.second
        if not (isinstance(first, Ratings) and isinstance(second, Ratings)):
            return None
        if first.rater is None or second.rater is None:
            return None
        shift = self.gaps.mean(axis=0)
        return permute_raters(first, second, self.coding, shift, self.splits, self.seed)

    @property
    def r_is_low(self) -> bool:
        high = self.r_corrected.high
        return high is not None and high < self.thresholds.max_r

    @property
    def orders_differ(self) -> bool:
        return self.r_is_low and (self.permutation is None or self.permutation.rejects)

    @property
    def divergent(self) -> bool:
        """The orders differ, and no ceiling or floor explains it."""
        if not self.orders_differ or self.r_corrected.high is None:
            return False
        if self.coding.width > 1:
            return True
        # A ceiling bends the relation between two pools and so lowers r, but keeps the order.
        # Hence r is held against what these same item means would give in perfect order.
        reachable = np.corrcoef([np.sort(means.mean[:, 0]) for means in self.means])[0, 1]
        return bool(self.r_corrected.high < self.thresholds.max_r * reachable)

    @property
    def gaps(self) -> Floats:
        """The first pool's item means minus the second's."""
        return self.means[0].mean - self.means[1].mean

    @cached_property
    def _moments(self) -> Floats:
        first, second = self.means
        items = len(self.group)
        products = (first.mean - first.mean.mean(axis=0)) * (second.mean - second.mean.mean(axis=0))
        shared = products.sum(axis=1) * items / (items - 1)
        return self.resampler.means(shared, first.spread, second.spread, first.noise, second.noise)
