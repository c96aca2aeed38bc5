"""The permutation null: a judge's correlation with ratings that are shuffled between groups."""

from collections.abc import Iterator

import numpy as np

from venire.validation.stats.bootstrap import quotient
from venire.validation.stats.estimates import Estimate
from venire.validation.stats.pool_data import Floats, Ints

_MIN_PERMUTATIONS, _PER_JUDGE, _MAX_PERMUTATIONS = 200, 500, 20_000
_MAX_VALUES, _VALUES_PER_BATCH = 2e7, 1e6


def group_permutations(groups: Ints, count: int, seed: int) -> Iterator[Ints]:
    """Batches of permutations of the items. A group swaps only with another of its size."""
    codes = np.unique(groups, return_inverse=True)[1]
    sizes, random = np.bincount(codes), np.random.default_rng(seed)
    places = np.argsort(np.lexsort((codes, sizes[codes])))
    batch = max(1, int(_VALUES_PER_BATCH / len(codes)))
    for start in range(0, count, batch):
        rows = min(batch, count - start)
        turns = random.permuted(np.tile(np.arange(len(sizes)), (rows, 1)), axis=1)
        keys = (sizes * len(sizes) + turns)[:, codes] + random.random((rows, len(codes)))
        yield keys.argsort(axis=1)[:, places]


def null_correlations(judges: Floats, reference: Floats, groups: Ints, seed: int) -> Floats:
    """Each judge's r with each permutation of `reference`. A judge is a row, NaN for no answer."""
    kept = ~np.isnan(reference) & ~np.isnan(judges).all(axis=0)
    if kept.sum() < 3:
        return np.full((len(judges), 1), np.nan)
    wanted = min(_PER_JUDGE * len(judges), _MAX_PERMUTATIONS, _MAX_VALUES / kept.sum())
    count = max(_MIN_PERMUTATIONS, int(wanted))
    given, scores = ~np.isnan(judges[:, kept]) * 1.0, np.nan_to_num(judges[:, kept])
    size = np.maximum(given.sum(axis=1, keepdims=True), 1)
    scores = (scores - scores.sum(axis=1, keepdims=True) / size) * given
    squares = (scores**2).sum(axis=1, keepdims=True)
    found = []
    for orders in group_permutations(groups[kept], count, seed):
        permuted = reference[kept][orders].T
        spread = (given @ permuted**2 - (given @ permuted) ** 2 / size) * squares
        found.append(quotient(scores @ permuted, np.sqrt(np.abs(spread))))
    return np.hstack(found)


def p_value(null: Floats, angle: Estimate) -> float | None:
    """The share of permutations whose angle is as small, counting the real order as one."""
    if angle.value is None:
        return None
    return float((1 + np.sum(null <= angle.value + 1e-9)) / (1 + len(null)))


def refined_p(p: float | None, null: Floats, r: Estimate) -> float | None:
    """`p`, or where no permutation reached `r`, the tail of a t-test with the spread of `null`.

    The least p that permutations can give may be too large to survive a correction.
    """
    from scipy.special import stdtr

    if p is None or r.value is None or p > 1.5 / (1 + len(null)) or not np.nanvar(null) > 0:
        return p
    df = max(1 / float(np.nanmean(null**2)) - 1, 1)
    t = abs(r.value) * np.sqrt(df / max(1 - r.value**2, 1e-12))
    return min(p, float(2 * stdtr(df, -t)))
