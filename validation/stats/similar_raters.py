"""Finds the pairs of raters that are worth comparing, without comparing every pair."""

import numpy as np

from venire.validation.stats.pool_data import Ints

LOOK_AHEAD = 15  # ratings in a sort key, of four bits each
MIN_MEETINGS = 3
MAX_COMPARISONS = 3_000_000  # ratings to look up, over all pairs

_MIXER = np.uint64(0x9E3779B97F4A7C15)


def candidate_pairs(rater: Ints, cell: Ints, code: Ints) -> tuple[Ints, Ints]:
    """The raters whose answers run most alike, the one with fewer ratings first.

    It is the sorted neighbourhood method: those who answered a cell are sorted by how their next
    answers move, and neighbours are counted. A shift or a reversal leaves the moves' sizes alone.

    Args:
        rater: Of each rating, in order.
        cell: Its item and question, in order within a rater.
        code: Its answer, as a whole number.
    """
    move = np.abs(np.diff(code, prepend=0))
    symbol = ((cell * 1021 + move).astype(np.uint64) * _MIXER >> np.uint64(60)).astype(np.int64)
    key = np.zeros(len(rater), np.int64)
    for ahead in range(1, LOOK_AHEAD + 1):
        key <<= 4
        key[:-ahead] |= symbol[ahead:] * (rater[ahead:] == rater[:-ahead])
    order = np.lexsort((key, cell))
    beside = np.diff(cell[order]) == 0
    one, other = rater[order[:-1][beside]], rater[order[1:][beside]]
    size = np.bincount(rater)
    pairs = np.minimum(one, other) * len(size) + np.maximum(one, other)
    pairs, meetings = np.unique(pairs, return_counts=True)
    often = meetings >= MIN_MEETINGS
    one, other = np.divmod(pairs[often], len(size))
    first, second = np.where(size[one] <= size[other], (one, other), (other, one))
    best = np.argsort(-meetings[often] / np.sqrt(size[first]), kind="stable")
    best = best[np.cumsum(size[first[best]]) <= max(MAX_COMPARISONS, 3 * len(rater))]
    return first[best], second[best]


def shared_ratings(rater: Ints, cell: Ints, first: Ints, second: Ints) -> tuple[Ints, Ints, Ints]:
    """For each cell that both raters of a pair answered: the pair, and the two ratings' rows."""
    size = np.bincount(rater)
    start, count = np.cumsum(size) - size, size[first]
    pair = np.repeat(np.arange(len(first)), count)
    here = np.arange(len(pair)) + (start[first] - (np.cumsum(count) - count))[pair]
    cells = cell.max() + 1
    key, wanted = rater * cells + cell, second[pair] * cells + cell[here]
    there = np.searchsorted(key, wanted).clip(max=len(key) - 1)
    found = key[there] == wanted
    return pair[found], here[found], there[found]
