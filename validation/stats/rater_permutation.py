"""The permutation test that reassigns whole raters between two pools."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations
from math import comb

import numpy as np

from venire.validation.stats.mean_reliability import AnswerCoding
from venire.validation.stats.pool_data import Floats, Ints, Mask, Ratings, renumber, totals

SIGNIFICANCE = 0.025
SPLITS = 1000
# A large study is tested on a sample of its items, of about this many ratings.
SAMPLE_RATINGS = 50_000
SAMPLE_LIMITS = (100, 1000)
# Only this many items' columns, and the raters who saw them, are ever laid out as a table.
BLOCK_COLUMNS = 32


@dataclass(frozen=True)
class PermutationTest:
    p: float
    splits: int

    @property
    def rejects(self) -> bool:
        """With very few raters, the real pools must be the most different of all splits."""
        return self.p <= max(SIGNIFICANCE, 1 / self.splits)


def permute_raters(
    first: Ratings, second: Ratings, coding: AnswerCoding, shift: Floats, splits: int, seed: int
) -> PermutationTest:
    """Test whether the pools differ, beyond `shift`, more than other splits of their raters do.

    Both pools have known raters and the same items. At most `splits` splits are tried.
    """
    items = len(first.items)
    wanted = np.clip(SAMPLE_RATINGS * items // (len(first.item) + len(second.item)), *SAMPLE_LIMITS)
    sample = np.random.default_rng(seed).permutation(items) < wanted
    first, second = first.of_items(sample), second.of_items(sample)
    assert first.rater is not None
    assert second.rater is not None
    (ours, our_rater), (theirs, their_rater) = renumber(first.rater), renumber(second.rater)
    row = np.concatenate([first.row, second.row])
    order = np.argsort(row, kind="stable")
    rater = np.concatenate([our_rater, their_rater + len(ours)])[order]
    value = np.concatenate([first.value, second.value])[order]
    values = np.stack([coding.column(value, index) for index in range(coding.width)], axis=1)
    values[rater < len(ours)] -= shift
    member = _splits(len(ours), len(theirs), splits, seed)
    statistic = _differences(row[order], rater, values, member)
    at_least = statistic >= statistic[0] - 1e-9 * max(statistic[0], values.var())
    return PermutationTest(float(at_least.mean()), len(statistic))


@lru_cache(maxsize=1)
def _splits(first: int, second: int, most: int, seed: int) -> Mask:
    """Raters by splits: who is in the first pool. The real split comes first."""
    raters = first + second
    # Swapping two pools of one size gives the same split, so the first rater stays put.
    fixed = int(first == second)
    member: Mask
    if raters <= most and comb(raters - fixed, first - fixed) <= most:
        chosen = np.array(list(combinations(range(fixed, raters), first - fixed)))
        member = np.zeros((len(chosen), raters), dtype=bool)
        member[:, :fixed] = True
        np.put_along_axis(member, chosen, True, axis=1)
    else:
        member = np.tile(np.arange(raters) < first, (most, 1))
        member[1:] = np.random.default_rng(seed).permuted(member[1:], axis=1)
    return np.ascontiguousarray(member.T)


def _differences(row: Ints, rater: Ints, values: Floats, member: Mask) -> Floats:
    """For each split, the variance of the gaps between item means, weighted by their precision."""
    width, splits = values.shape[1], member.shape[1]
    squares, weights, shared = np.zeros((3, splits))
    gaps = np.zeros((width, splits))
    step = max(BLOCK_COLUMNS // width, 1)
    for block in np.split(np.arange(len(row)), np.flatnonzero(np.diff(row // step)) + 1):
        item = row[block] % step
        present, column = renumber(rater[block])
        items, size = item[-1] + 1, np.bincount(item)
        # With each item centred, one pool's total is minus the other's.
        centred = [x - (totals(item, x) / size)[item] for x in values[block].T]
        table = np.zeros((width + 1, items, len(present)))
        table[:, item, column] = [np.ones(len(block)), *centred]
        sums = (table.reshape(-1, len(present)) @ member[present]).reshape(width + 1, items, -1)
        weight = sums[0] - sums[0] ** 2 / size[:, None]
        both = weight > 0
        squares += ((sums[1:] ** 2).sum(axis=0) / np.where(both, weight, np.inf)).sum(axis=0)
        gaps += sums[1:].sum(axis=1)
        weights += weight.sum(axis=0)
        shared += both.sum(axis=0)
    spread = squares - (gaps**2).sum(axis=0) / np.where(shared > 0, weights, np.inf)
    # A split that shares no items cannot be scored, and counts against a difference.
    return np.where(shared > 1, spread / np.maximum(shared - 1, 1), np.inf)
