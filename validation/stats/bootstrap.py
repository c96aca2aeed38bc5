"""Confidence intervals from the cluster bootstrap, which resamples whole groups of items.

Every statistic here is a function of a few means of per-item terms. So a resample is one row of
weights, and all resamples together are one matrix product. A statistic's draws are an array of its
value, then its value in each resample.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from math import sqrt

import numpy as np

from venire.validation.stats.estimates import Estimate, undefined
from venire.validation.stats.pool_data import Floats, Ints, renumber, totals

RESAMPLES = 1000
Z95 = 1.959964  # standard errors to either side, for a 95% interval
MIN_GROUPS = 8
# Beyond this, groups are dealt at random into blocks. A total varies as much either way.
MAX_BLOCKS = 2000
MAX_UNDEFINED = 0.025  # the share of resamples that an interval may lose


@dataclass(frozen=True)
class Resampler:
    """A seeded cluster bootstrap over a set of items."""

    block: Ints  # of each item
    groups: int
    seed: int

    @classmethod
    def over(cls, group: Ints, seed: int) -> "Resampler":
        """The bootstrap for items with these group numbers."""
        found, block = renumber(group)
        if len(found) > MAX_BLOCKS:
            block = (np.random.default_rng(seed).permutation(len(found)) % MAX_BLOCKS)[block]
        return cls(block, len(found), seed)

    def means(self, *terms: Floats) -> Floats:
        """The draws of each term's mean over the items, one row per term."""
        sums = np.stack([np.bincount(self.block), *(totals(self.block, term) for term in terms)])
        # On so few rows `@` gains little, and it leaves BLAS threads spinning on the other cores.
        drawn = np.vecdot(sums[:, None], _weights(sums.shape[1], self.seed).T)
        means: Floats = drawn[1:] / drawn[0]
        return means

    def totals(self, item: Ints, cell: Ints, terms: Floats, cells: int = 0) -> Floats:
        """The draws of each cell's sum of its terms, where few items have a term in each cell."""
        from scipy.sparse import coo_array

        shape = max(cells, int(cell.max(initial=-1)) + 1), int(self.block.max()) + 1
        sums = coo_array((terms, (cell, self.block[item])), shape).tocsr()
        return np.asarray(sums @ _weights(shape[1], self.seed), float)

    def correlation(self, x: Floats, y: Floats) -> Estimate:
        """Pearson's r of two terms."""
        if len(x) < 3 or min(np.ptp(x), np.ptp(y)) < 1e-9:
            return undefined("there are too few items, or they do not vary")
        matrix = covariance_draws(self.means, [x - x.mean(), y - y.mean()], denoise=False)
        return self.estimate(pearson_draws(matrix))

    def estimate(self, draws: Floats, least: float = -np.inf, most: float = np.inf) -> Estimate:
        """The value and percentile confidence interval of a statistic's draws."""
        # Rounding drops the last bits, in which machines differ.
        draws = np.clip(draws, least, most).round(12) + 0.0
        value, resampled = float(draws[0]), draws[1:][np.isfinite(draws[1:])]
        if self.groups < MIN_GROUPS:
            return Estimate(value, reason=too_few_groups(self.groups))
        if len(resampled) < (1 - MAX_UNDEFINED) * RESAMPLES:
            return Estimate(
                value, reason="no interval: the statistic rests on very few of the items"
            )
        tail, ordered = tail_share(self.groups), np.sort(resampled)
        low, high = _quantile(ordered, tail), _quantile(ordered, 1 - tail)
        return Estimate(value, min(low, value), max(high, value))


def _quantile(ordered: Floats, share: float) -> float:
    """To the last bit as np.quantile, whose set-up would take a sixth of a large audit's time."""
    place, part = divmod((len(ordered) - 1) * share, 1)
    low, high = ordered[int(place) : int(place) + 2].tolist()
    return float(low + (high - low) * part if part < 0.5 else high - (high - low) * (1 - part))


def covariance_draws(means: Callable[..., Floats], centred: list[Floats], denoise: bool) -> Floats:
    """The draws of the covariance matrix. `denoise` sets what is only rounding error to 0."""
    first, second = np.triu_indices(len(centred))
    drawn = means(*centred, *(centred[a] * centred[b] for a, b in zip(first, second, strict=True)))
    raw = drawn[len(centred) :]
    found = raw - drawn[first] * drawn[second]
    if denoise:
        found[(np.abs(found) <= 1e-12 * np.abs(raw)) | (np.abs(found) < 1e-24)] = 0
    matrix = np.empty((RESAMPLES + 1, len(centred), len(centred)))
    matrix[:, first, second] = matrix[:, second, first] = found.T
    return matrix


def pearson_draws(covariances: Floats) -> Floats:
    """The draws of Pearson's r, from those of a 2 by 2 covariance matrix."""
    spread = np.sqrt(np.maximum(covariances[:, 0, 0] * covariances[:, 1, 1], 0))
    return np.clip(quotient(covariances[:, 0, 1], spread), -1, 1)


def too_few_groups(groups: int) -> str:
    return (
        f"no interval: it needs {MIN_GROUPS} independent items or groups of items, "
        f"and there {'is' if groups == 1 else 'are'} {groups}"
    )


def quotient(top: Floats, bottom: Floats | Ints) -> Floats:
    """`top / bottom`, and NaN wherever the divisor is not positive."""
    divided: Floats = top / np.where(bottom > 0, bottom, np.nan)
    return divided


@lru_cache(maxsize=4)
def _weights(blocks: int, seed: int) -> Floats:
    """How often each block is drawn: once in the first column, at random in the others."""
    draws = np.random.default_rng(seed).integers(blocks, size=(RESAMPLES, blocks), dtype=np.int32)
    weights = np.ones((RESAMPLES + 1, blocks))
    for row, drawn in zip(weights[1:], draws, strict=True):
        row[:] = np.bincount(drawn, minlength=blocks)
    return weights.T


@lru_cache(maxsize=256)
def tail_share(groups: int) -> float:
    """Plain percentiles are too narrow on few groups, so widen them as Student's t would."""
    if groups > MAX_BLOCKS:
        return 0.025
    from scipy.special import ndtr, stdtrit

    return float(ndtr(sqrt(groups / (groups - 1)) * stdtrit(groups - 1, 0.025)))
