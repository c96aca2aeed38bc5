"""The permutation null: how well a judge would match raters whose items were mixed up."""

from collections.abc import Iterator

import numpy as np

from venire.validation.stats.data import Floats, Ints
from venire.validation.stats.resampling import quotient

_FEWEST, _EACH_JUDGE, _MOST = 200, 500, 20_000
_MOST_CELLS, _CELLS_AT_ONCE = 2e7, 1e6


def shuffles(groups: Ints, count: int, seed: int) -> Iterator[Ints]:
    """Batches of orders of the items. A group changes places only with another of its size."""
    codes = np.unique(groups, return_inverse=True)[1]
    sizes, random = np.bincount(codes), np.random.default_rng(seed)
    places = np.argsort(np.lexsort((codes, sizes[codes])))
    batch = max(1, int(_CELLS_AT_ONCE / len(codes)))
    for start in range(0, count, batch):
        rows = min(batch, count - start)
        turns = random.permuted(np.tile(np.arange(len(sizes)), (rows, 1)), axis=1)
        keys = (sizes * len(sizes) + turns)[:, codes] + random.random((rows, len(codes)))
        yield keys.argsort(axis=1)[:, places]


def null_correlations(judges: Floats, reference: Floats, groups: Ints, seed: int) -> Floats:
    """For each judge, which is a row with gaps, its r with each shuffle of the reference."""
    kept = ~np.isnan(reference) & ~np.isnan(judges).all(axis=0)
    if kept.sum() < 3:
        return np.full((len(judges), 1), np.nan)
    count = max(_FEWEST, int(min(_EACH_JUDGE * len(judges), _MOST, _MOST_CELLS / kept.sum())))
    given, scores = ~np.isnan(judges[:, kept]) * 1.0, np.nan_to_num(judges[:, kept])
    size = np.maximum(given.sum(axis=1, keepdims=True), 1)
    scores = (scores - scores.sum(axis=1, keepdims=True) / size) * given
    found = []
    for orders in shuffles(groups[kept], count, seed):
        mixed = reference[kept][orders].T
        spread = (given @ mixed**2 - (given @ mixed) ** 2 / size) * (scores**2).sum(axis=1)[:, None]
        found.append(quotient(scores @ mixed, np.sqrt(np.abs(spread))))
    return np.hstack(found)


def p_value(null: Floats, observed: float) -> float:
    """The share of shuffles whose angle is as small, counting the real order as one."""
    return float((1 + np.sum(null <= observed + 1e-9)) / (1 + len(null)))
