"""The noise in a pool's item means: what other raters of the same kind would not repeat."""

import numpy as np

from venire.validation.stats.mean_reliability import AnswerCoding, ItemMeans
from venire.validation.stats.pool_data import Floats, PoolData


def noise_terms(pool: PoolData, size: int) -> Floats:
    """A term for each of `size` items, whose mean over any items is their means' noise variance.

    An item that was rated once is taken to have the noise of one rating on the other items.
    """
    terms, repeated = np.full(size, np.nan), pool.pairable()
    if len(repeated.items) >= 2:
        noise = ItemMeans.of(repeated, AnswerCoding()).noise
        terms[pool.items] = np.mean(noise * repeated.counts) / pool.counts
        terms[repeated.items] = noise
    return terms
