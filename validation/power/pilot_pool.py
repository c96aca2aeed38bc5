"""What a pilot says of one pool's raters, and the populations that could have given it."""

from dataclasses import dataclass, replace
from math import exp, log, sqrt
from typing import Self

import numpy as np

from venire.validation.power.answer_scale import AnswerScale
from venire.validation.power.study_model import (
    DEFAULT_LENIENCY_SHARE,
    MAX_LENIENCY_SHARE,
    PoolModel,
)
from venire.validation.stats.bootstrap import Z95
from venire.validation.stats.estimates import Estimate
from venire.validation.stats.mean_reliability import AnswerCoding, ItemMeans
from venire.validation.stats.pool_data import Floats, PoolData, Ratings, totals

# The scales of half-normal priors, which cover the public data in docs/power.md.
LENIENCY_PRIOR = 0.8  # of the SD of the noise
AGREEMENT_PRIOR = 0.3  # of sqrt(alpha) * (1 - alpha)
MIN_ALPHA = 0.001
_PRIOR_GRID = (np.arange(200) + 0.5) / 50


@dataclass(frozen=True)
class RaterVariance:
    """How far the raters' own means of some term differ. By default, nothing is known."""

    observed: float = 0
    error: float = 0  # the part of it that the choice of items explains
    df: float = 0

    @classmethod
    def of(cls, ratings: Ratings, terms: Floats) -> Self:
        assert ratings.rater is not None
        means = ItemMeans.of(replace(ratings, value=terms), AnswerCoding())
        raters = _effective_raters(ratings)
        error = float(means.noise.mean()) / len(ratings.items)
        return cls(means.level_variance * raters, max(error, 0) * raters, means.level_df)

    @property
    def estimate(self) -> float:
        return max(self.observed - self.error, 0)

    def draw_sd(self, prior: float, rng: np.random.Generator) -> float:
        """The population's SD, from its posterior under a half-normal prior of this scale."""
        total = (prior * _PRIOR_GRID) ** 2 + self.error + 1e-12
        log_density = -(self.df * (np.log(total) + self.observed / total) + _PRIOR_GRID**2) / 2
        drawn = np.argmax(log_density + rng.gumbel(size=len(total)))
        return prior * float(_PRIOR_GRID[drawn])


@dataclass(frozen=True)
class PilotPool:
    """One pool of a pilot."""

    scale: AnswerScale
    alpha: Estimate  # with its interval over items
    leniency: RaterVariance  # on the latent scale
    agreement: RaterVariance  # of each rater's alpha with the others
    raters: float
    items: int
    known_raters: bool

    @classmethod
    def of(cls, pool: PoolData, alpha: Estimate, scale: AnswerScale, coding: AnswerCoding) -> Self:
        """From answers in the scale's steps, with two or more to an item."""
        assert alpha.value is not None
        ordered, items = coding.width == 1, len(pool.items)
        if not isinstance(pool, Ratings) or pool.rater is None:
            # At worst the same few people rated every item.
            raters = float(pool.counts.mean())
            usual = DEFAULT_LENIENCY_SHARE * (1 - float(scale.correlation_for_alpha(alpha.value)))
            leniency = RaterVariance(usual, 0, raters - 1) if ordered else RaterVariance()
            return cls(scale, alpha, leniency, RaterVariance(), raters, items, False)
        leniency = _latent_leniency(pool, scale) if ordered else RaterVariance()
        agreement = _agreement_variance(pool, alpha.value, coding)
        return cls(scale, alpha, leniency, agreement, _effective_raters(pool), items, True)

    @property
    def estimated(self) -> PoolModel:
        """The pool, if the pilot's estimates were exact."""
        assert self.alpha.value is not None
        pool = PoolModel(self.scale, self.alpha.value, 0, sqrt(self.agreement.estimate))
        share = self.leniency.estimate / max(1 - pool.item_share, 1e-9)
        return replace(pool, leniency_share=min(share, MAX_LENIENCY_SHARE))

    def draw(self, true_r: float, rng: np.random.Generator) -> PoolModel:
        """A population that could have given this pilot, with other raters and other items."""
        seen = self.estimated
        lenient = seen.leniency_share * (1 - seen.item_share)
        noise = max(1 - seen.item_share - lenient, 1e-9)
        # The variance of a few raters' answers lacks that of their mean leniency.
        signal = seen.item_share + lenient / self.raters
        if self.leniency.df:
            lenient = self.leniency.draw_sd(LENIENCY_PRIOR * sqrt(noise), rng) ** 2
        alpha = self.scale.alpha(signal / (signal + lenient + noise))

        # Disagreement is drawn on a log scale. One more rating could always have disagreed.
        least = 1 / (self.items * self.raters)
        disagreement = 1 - seen.alpha + least
        agreement_sd = self.agreement.draw_sd(
            AGREEMENT_PRIOR * sqrt(seen.alpha) * disagreement, rng
        )
        of_raters = rng.normal(0, 2 * agreement_sd / sqrt(self.raters) / disagreement)
        of_items = draw_within(self._log_disagreement(least), 1, rng) - log(disagreement)
        alpha = 1 - max(1 - alpha, least) * exp(of_raters + of_items)

        # What all pools share of the items' level leaves their shift as it is.
        level = lenient / self.raters + (signal * (1 - true_r) + noise / self.raters) / self.items
        share = min(lenient / (lenient + noise), MAX_LENIENCY_SHARE)
        offset = rng.normal(0, sqrt(level))
        return PoolModel(self.scale, max(alpha, MIN_ALPHA), share, agreement_sd, offset)

    def _log_disagreement(self, least: float) -> Estimate:
        value, low, high = (
            None if each is None else log(1 - each + least)
            for each in (self.alpha.value, self.alpha.high, self.alpha.low)
        )
        return Estimate(value) if low == high else Estimate(value, low, high)


def draw_within(estimate: Estimate, unknown_sd: float, rng: np.random.Generator) -> float:
    """A value from a normal that has the interval's ends as its own 2.5% and 97.5% points."""
    assert estimate.value is not None
    z = rng.normal()
    end = estimate.low if z < 0 else estimate.high
    return estimate.value + z * (unknown_sd if end is None else abs(end - estimate.value) / Z95)


def _effective_raters(ratings: Ratings) -> float:
    assert ratings.rater is not None
    weight = totals(ratings.rater, 1 / ratings.counts[ratings.row]) / len(ratings.items)
    return float(1 / (weight @ weight))


def _latent_leniency(ratings: Ratings, scale: AnswerScale) -> RaterVariance:
    found = RaterVariance.of(ratings, ratings.value)
    share = max(found.observed / float(ratings.value.var()), 1e-6)
    latent = scale.correlation_for_covariance(share * scale.covariance(1))
    factor = latent / share / float(ratings.value.var())
    return RaterVariance(found.observed * factor, found.error * factor, found.df)


def _agreement_variance(ratings: Ratings, alpha: float, coding: AnswerCoding) -> RaterVariance:
    """How far raters differ in their alpha with the others, leniency aside."""
    # Of two raters who disagree, nothing tells which is off.
    ratings = ratings.of_items(ratings.counts > 2)
    if len(ratings.items) < 2 or ratings.rater is None or np.ptp(ratings.value) == 0:
        return RaterVariance()
    size, load = ratings.counts[ratings.row], np.maximum(np.bincount(ratings.rater), 1)
    apart, overall = np.zeros((2, len(size)))
    for index in range(coding.width):
        values = coding.column(ratings.value, index)
        off = values - (ratings.per_item(values) / ratings.counts)[ratings.row]
        leniency = (totals(ratings.rater, off) / load)[ratings.rater] if coding.width == 1 else 0
        apart += (off - leniency) ** 2 * size / (size - 2)
        overall += (values - values.mean() - leniency) ** 2
    # Each rating's first-order effect on alpha, by the observed and by the expected disagreement.
    effect = (apart - (1 - alpha) * overall) / max(2 * float(overall.mean()), 1e-12)
    return RaterVariance.of(ratings, effect)
