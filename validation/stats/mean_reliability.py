"""A pool's item means, and their reliability, ICC(k)."""

from dataclasses import dataclass

import numpy as np

from venire.validation.stats.bootstrap import Resampler, quotient
from venire.validation.stats.estimates import Estimate, Level, undefined
from venire.validation.stats.new_raters import effective_df
from venire.validation.stats.pool_data import (
    Floats,
    Norms,
    PoolData,
    Ratings,
    renumber,
    totals,
    varies,
)

# Bounds on the table of items by nominal answers.
MAX_SHARES = 5_000_000
ANSWER_LIMITS = (12, 200)
MAX_MERGED = 0.05  # of the ratings; merging more would pass off disagreement as agreement


@dataclass(frozen=True)
class AnswerCoding:
    """Turns answers into columns that can be averaged.

    Ordered answers are one column, as they are. Two nominal answers are one column of 0 and 1.
    More get a column each, whose mean is that answer's share.
    """

    answers: Floats | None = None
    merged: int = 0  # how many rare answers share one last column
    merged_share: float = 0

    @classmethod
    def of(cls, level: Level, values: Floats, items: int) -> "AnswerCoding":
        if level != "nominal":
            return cls()
        answers, counts = np.unique(values, return_counts=True)
        most = int(np.clip(MAX_SHARES // max(items, 1), *ANSWER_LIMITS))
        if len(answers) <= 2:
            return cls(answers[-1:])
        if len(answers) <= most:
            return cls(answers)
        common = np.argsort(-counts, kind="stable")[: most - 1]
        return cls(
            answers[common], len(answers) - len(common), 1 - counts[common].sum() / len(values)
        )

    @property
    def width(self) -> int:
        return 1 if self.answers is None else len(self.answers) + bool(self.merged)

    @property
    def why_unusable(self) -> str | None:
        if self.merged_share <= MAX_MERGED:
            return None
        return f"{self.width - 1 + self.merged:,} different answers are too many for answer shares"

    @property
    def notes(self) -> list[str]:
        note = f"In the items' answer shares, the {self.merged:,} rarest answers count as one."
        return [note] if self.merged and not self.why_unusable else []

    def column(self, values: Floats, index: int) -> Floats:
        if self.answers is None:
            return values
        if index == len(self.answers):
            return (~np.isin(values, self.answers)).astype(float)
        return np.where(values == self.answers[index], 1.0, 0.0)


@dataclass(frozen=True)
class ItemMeans:
    """A pool's item means, with the variance components behind their reliability."""

    mean: Floats  # items by columns
    spread: Floats  # per item; its average is the variance of the means
    noise: Floats  # per item; its average is the part of that variance that is noise
    level_variance: float  # of the pool's overall mean, had other raters been drawn
    level_df: float

    @classmethod
    def of(cls, pool: PoolData, coding: AnswerCoding) -> "ItemMeans":
        """For two or more items, each with two or more ratings."""
        items = len(pool.items)
        if isinstance(pool, Norms):
            mean, variance, leniency = pool.mean[:, None], pool.variance, None
        else:
            mean, variance, leniency = _summarise(pool, coding)
        spread = ((mean - mean.mean(axis=0)) ** 2).sum(axis=1) * items / (items - 1)
        noise = variance / pool.counts
        if leniency is None or isinstance(pool, Norms) or pool.rater is None:
            return cls(mean, spread, noise, float(noise.mean()) / items, items - 1)
        # Leniency that moves all items alike is no noise in their order.
        noise = (noise - leniency) * items / (items - 1)
        level_variance = max(float(leniency.mean()), 0)
        return cls(mean, spread, noise, level_variance, effective_df(pool.rater, pool))


def mean_reliability(means: ItemMeans, resampler: Resampler) -> Estimate:
    """ICC(k), the key `consensus`: the share of the item means' variance that is not noise."""
    if not varies(means.mean):
        return undefined("every item has the same mean")
    noise, spread = resampler.means(means.noise, means.spread)
    return resampler.estimate(np.nan_to_num(1 - quotient(noise, spread)), 0, 1)


def _summarise(ratings: Ratings, coding: AnswerCoding) -> tuple[Floats, Floats, Floats | None]:
    """Each item's mean and variance, and its term in the variance that leniency brings."""
    items, others = len(ratings.items), (ratings.counts - 1)[ratings.row]
    mean, variance, pull = np.empty((items, coding.width)), np.zeros(items), np.zeros(items)
    rater = None if ratings.rater is None else renumber(ratings.rater)[1]
    for index in range(coding.width):
        values = coding.column(ratings.value, index)
        mean[:, index] = ratings.per_item(values) / ratings.counts
        off = values - mean[:, index][ratings.row]
        deviation = off / others
        variance += ratings.per_item(off * deviation)
        if rater is not None:
            pull += ratings.per_item(deviation * totals(rater, deviation)[rater]) / items
    if rater is None:
        return mean, variance, None
    # As in alpha, a square of a sum moves twice as fast as its terms.
    raters = rater.max() + 1
    return mean, variance, (2 * pull - pull.mean()) * (raters - 1) / raters
