"""The cluster bootstrap on subsets of the items, which every audit uses."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from venire.validation.stats.bootstrap import (
    RESAMPLES,
    Z95,
    Resampler,
    covariance_draws,
    pearson_draws,
    quotient,
)
from venire.validation.stats.estimates import Estimate, undefined
from venire.validation.stats.pool_data import Floats, Ints, Mask

ALL_ITEMS = {"by": "", "label": ""}  # the keys of a row that covers all items
CONSTANT = "the judge or the raters give every item the same answer"


@dataclass(frozen=True)
class Sample:
    """A subset of the items, with the bootstrap resamples of all of them.

    A statistic is an array of draws: its value, then its value in each resample. Samples that
    were narrowed from one share their resamples, so their draws may be subtracted.
    """

    resampler: Resampler
    used: Mask
    why_empty: str = ""  # the reason that its estimates give if it has no items

    @classmethod
    def over(cls, groups: Ints, seed: int) -> Self:
        return cls(Resampler.over(groups, seed), np.ones(len(groups), bool))

    def where(self, wanted: Mask, why_empty: str = "") -> Self:
        return replace(self, used=self.used & wanted, why_empty=why_empty)

    def having(self, *columns: Floats, why_empty: str = "") -> Self:
        """The items that have a value in every column."""
        return self.where(~np.isnan(np.sum(columns, axis=0)), why_empty)

    @property
    def size(self) -> int:
        return int(self.used.sum())

    @cached_property
    def groups(self) -> int:
        if self.used.all():
            return self.resampler.groups
        return int(np.count_nonzero(np.bincount(self.resampler.block[self.used])))

    def means(self, *terms: Floats | Mask) -> Floats:
        """The draws of each term's mean."""
        if not self.size:
            return np.full((len(terms), RESAMPLES + 1), np.nan)
        kept = (np.where(self.used, term, 0.0) for term in terms)
        drawn = self.resampler.means(self.used.astype(float), *kept)
        return quotient(drawn[1:], drawn[0])

    def mean(self, term: Floats | Mask) -> Floats:
        draws: Floats = self.means(term)[0]
        return draws

    def covariances(self, *columns: Floats) -> Floats:
        """The draws of the covariance matrix. What is only rounding error is 0."""
        centred = [column - column[self.used][:1].sum() for column in columns]
        return covariance_draws(self.means, centred, denoise=True)

    def correlation(self, x: Floats, y: Floats) -> Floats:
        """The draws of Pearson's r, on the items that have both values."""
        both = self.having(x, y)
        if both.size < 3:
            return np.full(RESAMPLES + 1, np.nan)
        return pearson_draws(both.covariances(x, y))

    def estimate(
        self, draws: Floats, least: float = -np.inf, most: float = np.inf, why: str = CONSTANT
    ) -> Estimate:
        """The estimate from these draws. `why` is the reason if there are items but no value."""
        if self.why_empty and not self.size:
            return undefined(self.why_empty)
        if not np.isfinite(draws[0]):
            return undefined(why if self.size >= 3 else "too few items have the answers it needs")
        return replace(self.resampler, groups=self.groups).estimate(draws, least, most)

    def share(self, draws: Floats, why: str = CONSTANT) -> Estimate:
        """The estimate of a share of votes. Near 0 or 1 its interval reaches as far as Wilson's."""
        found = self.estimate(draws, 0, 1, why)
        if found.low is None or found.high is None:
            return found
        return Estimate(
            found.value, min(found.low, 1 - self._unseen), max(found.high, self._unseen)
        )

    @property
    def _unseen(self) -> float:
        """The upper end of Wilson's interval for what no group has shown."""
        return Z95**2 / (self.groups + Z95**2)

    def rate(self, draws: Floats, least: float = 0, why: str = CONSTANT) -> Estimate:
        """The estimate of a proportion, or with `least=-1` of a difference of proportions.

        What was never seen is in no resample, so the interval is at least as wide as Wilson's
        for a share of 0.
        """
        found = self.estimate(draws, least, 1, why)
        if found.value is None or found.low is None or found.high is None:
            return found
        unseen = self._unseen
        low, high = min(found.low, found.value - unseen), max(found.high, found.value + unseen)
        return Estimate(found.value, float(max(low, least)), min(high, 1.0))


def facet_samples(
    groups: Ints, facets: Mapping[str, pd.Series], seed: int
) -> Iterator[tuple[dict[str, str], Ints, Sample]]:
    """The keys, positions and sample of all items, then of those with each label of each facet."""
    yield ALL_ITEMS, np.arange(len(groups)), Sample.over(groups, seed)
    for facet, labels in facets.items():
        codes, names = pd.factorize(labels, sort=True)
        for code, name in enumerate(names):
            at = np.flatnonzero(codes == code)
            yield {"by": facet, "label": str(name)}, at, Sample.over(groups[at], seed)
