"""One pool's answers to one question, as arrays."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Mask: TypeAlias = NDArray[np.bool_]


@dataclass(frozen=True)
class Ratings:
    """Single ratings, sorted by item. Items and raters are numbers, with gaps allowed."""

    item: Ints
    value: Floats
    rater: Ints | None = None

    @classmethod
    def ordered(cls, item: Ints, value: Floats, rater: Ints | None = None) -> Self:
        """Ratings in one fixed order, so that no sum depends on the order of the rows."""
        within = distinct(value)[1] if rater is None else rater
        order = np.argsort(item * (within.max(initial=0) + 1) + within)
        return cls(item[order], value[order], None if rater is None else rater[order])

    @classmethod
    def from_matrix(cls, answers: Floats | Ints) -> Self:
        """From one row per rater and one column per item, with NaN where there is no rating."""
        given = ~np.isnan(answers.T)
        item, rater = np.indices(given.shape, sparse=True)
        item, rater = (np.broadcast_to(index, given.shape)[given] for index in (item, rater))
        return cls(item, answers.T[given].astype(float, copy=False), rater)

    @cached_property
    def _starts(self) -> Ints:
        return np.flatnonzero(np.append(len(self.item) > 0, self.item[1:] != self.item[:-1]))

    @cached_property
    def items(self) -> Ints:
        return self.item[self._starts]

    @cached_property
    def counts(self) -> Ints:
        """How many ratings each of `items` has."""
        return np.diff(self._starts, append=len(self.item))

    @cached_property
    def row(self) -> Ints:
        """Each rating's place in `items`."""
        return np.repeat(np.arange(len(self.items)), self.counts)

    @cached_property
    def coded(self) -> tuple[Floats, Ints]:
        """The distinct answers in order, and each rating's place among them."""
        return distinct(self.value)

    def per_item(self, terms: Floats) -> Floats:
        """Sum one term per rating over each item."""
        return totals(self.row, terms, len(self.items))

    def where(self, keep: Mask) -> "Ratings":
        if keep.all():
            return self
        rater = None if self.rater is None else self.rater[keep]
        return Ratings(self.item[keep], self.value[keep], rater)

    def of_items(self, keep: Mask) -> "Ratings":
        return self.where(keep[self.row])

    def pairable(self) -> "Ratings":
        return self.of_items(self.counts > 1)

    def summarised(self) -> "Norms":
        mean = self.per_item(self.value) / self.counts
        squares = self.per_item((self.value - mean[self.row]) ** 2)
        variance = squares / np.where(self.counts > 1, self.counts - 1, np.nan)
        return Norms(self.items, mean, variance, self.counts)


@dataclass(frozen=True)
class Norms:
    """Published summaries, one entry per item, sorted by item."""

    items: Ints
    mean: Floats
    variance: Floats
    counts: Ints

    def of_items(self, keep: Mask) -> "Norms":
        return Norms(self.items[keep], self.mean[keep], self.variance[keep], self.counts[keep])

    def pairable(self) -> "Norms":
        return self.of_items((self.counts > 1) & np.isfinite(self.variance))

    def summarised(self) -> "Norms":
        return self


PoolData: TypeAlias = Ratings | Norms


def distinct(values: Floats) -> tuple[Floats, Ints]:
    """The distinct values in order, and each value's index among them."""
    found = np.unique(values)
    return found, np.searchsorted(found, values)


def renumber(codes: Ints) -> tuple[Ints, Ints]:
    """Like `distinct` for numbers from 0 up, without sorting where they lie close together."""
    if codes.max(initial=0) > 8 * len(codes):
        found, place = np.unique(codes, return_inverse=True)
        return found, place
    used = np.bincount(codes) > 0
    return np.flatnonzero(used), (np.cumsum(used) - 1)[codes]


def totals(owner: Ints, terms: Floats | Ints, owners: int = 0) -> Floats:
    """The sum of the terms that belong to each owner."""
    return np.bincount(owner, terms, owners).astype(float, copy=False)


def varies(values: Floats) -> bool:
    """Whether the rows differ by more than rounding error."""
    return bool(len(values) and np.ptp(values, axis=0).max() > 1e-12 * np.abs(values).max())
