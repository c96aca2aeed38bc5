"""Finds raters whose answers are closer than those of two independent people can be.

Agreement alone proves nothing, because a question may be easy. So two raters' differences are
held against the number that even careful people would have, and that has two sources:

- the answers themselves: people slip now and then, and part often over fine grades of a scale;
- the rest of the pool: independent raters do not depart from it on the very same items.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd
from scipy.special import bdtr

from venire.validation.stats.pool_data import Floats, Ints, Mask, renumber, totals
from venire.validation.stats.similar_raters import candidate_pairs, shared_ratings

MIN_SHARED = 20  # answers
MAX_DIFFERENT = 0.1  # of the shared answers
SLIP_RATE = 1 / 30  # of the differences that chance would give
GRADE_RATE = 0.4  # differences for each answer on a scale beyond a rater's two commonest
MARGIN = 0.6  # a copy has at most this share of the differences of careful people
SIGNIFICANCE = 0.001  # over all pairs
POOL_SIGNIFICANCE = 1e-6  # smaller, because one slip makes up to two differences in a pool
TOLERANCE = 0.02  # of the span: on a slider, answers this close are the same
MAX_CODE = 24  # a finer scale is binned, to tell how common an answer is

CopyKind = Literal["same", "shifted", "reversed"]


@dataclass(frozen=True)
class AnswerSheet:
    """Ratings on one or more questions, sorted by rater and cell. All numbers start at 0."""

    rater: Ints
    pool: Ints
    question: Ints
    cell: Ints  # an item on one question
    position: Floats  # of the answer, from 0 for the lowest to 1 for the highest
    code: Ints  # of the answer, up to MAX_CODE on a scale
    on_scale: Mask

    def where(self, keep: Mask | Ints) -> "AnswerSheet":
        return AnswerSheet(*(getattr(self, name)[keep] for name in self.__dataclass_fields__))

    @cached_property
    def pool_cell(self) -> Ints:
        return renumber(self.pool * (self.cell.max() + 1) + self.cell)[1]

    def rarity(self, owner: Ints) -> tuple[Floats, Floats]:
        """By rating: the share of its owner's answers that differ, and 1 if it is a fine grade."""
        group = renumber(owner * (self.question.max() + 1) + self.question)[1]
        width = self.code.max() + 1
        counts = np.bincount(group * width + self.code, minlength=(group.max() + 1) * width)
        counts = counts.reshape(-1, width)
        rank = np.argsort(np.argsort(-counts, kind="stable"))[group, self.code]
        chance = 1 - counts[group, self.code] / counts.sum(axis=1)[group]
        return chance, (self.on_scale & (rank >= 2)).astype(float)


@dataclass(frozen=True)
class CopiedRaters:
    raters: tuple[int, int]
    kind: CopyKind
    equal: int  # answers, once the shift or reversal is undone
    shared: int


@dataclass(frozen=True)
class CopiedPool:
    pool: int
    equal: float  # the share of equal answers between two raters of an item


def copied_raters(sheet: AnswerSheet) -> list[CopiedRaters]:
    """Pairs of raters, of any pools, of whom one repeats the other. The longest match is first."""
    if len(sheet.rater) < 2 * MIN_SHARED:
        return []
    first, second = candidate_pairs(sheet.rater, sheet.cell, sheet.code)
    pair, here, there = shared_ratings(sheet.rater, sheet.cell, first, second)
    shared = np.bincount(pair, minlength=len(first))
    level = SIGNIFICANCE / _pairs_sharing(sheet, shared)
    chance, grades = (
        np.minimum(totals(pair, terms[here], len(first)), totals(pair, terms[there], len(first)))
        for terms in sheet.rarity(sheet.rater)
    )
    found: dict[int, CopiedRaters] = {}
    for kind, equal in _matches(sheet, pair, here, there).items():
        different = totals(pair, (~equal).astype(float), len(first))
        # Two raters who nearly always give one answer match by chance.
        close = (shared >= MIN_SHARED) & (different < chance / 4)
        close &= different <= MAX_DIFFERENT * shared
        if not close.any():
            continue
        rows = close[pair] & equal
        by_pool = _shared_departures(sheet, pair[rows], here[rows], there[rows], different)
        expected = np.maximum(SLIP_RATE * chance + GRADE_RATE * grades, by_pool).clip(max=chance)
        for n in np.flatnonzero(close & _far_fewer(different, expected, shared, level)).tolist():
            raters = int(min(first[n], second[n])), int(max(first[n], second[n]))
            copy = CopiedRaters(raters, kind, int(shared[n] - different[n]), int(shared[n]))
            found.setdefault(n, copy)
    return sorted(found.values(), key=lambda copy: (-copy.equal, copy.raters))


def copied_pools(sheet: AnswerSheet) -> list[CopiedPool]:
    """Pools whose raters all repeat each other, although no two share enough items to show it."""
    if not len(sheet.rater):
        return []
    order = np.argsort(sheet.pool_cell, kind="stable")
    beside = np.diff(sheet.pool_cell[order]) == 0
    here, there = order[:-1][beside], order[1:][beside]
    pool = sheet.pool[here]
    equal = _same(sheet, here, there)
    shared, different = np.bincount(pool), totals(pool, (~equal).astype(float))
    cells = np.bincount(pool[np.diff(sheet.pool_cell[here], prepend=-1) > 0])
    chance, grades = (totals(pool, terms[here]) for terms in sheet.rarity(sheet.pool))
    level = np.where(different, POOL_SIGNIFICANCE, SIGNIFICANCE)
    copied = _far_fewer(different, GRADE_RATE * grades, shared, level)
    copied |= (different == 0) & _far_fewer(
        different, SLIP_RATE * chance, shared, POOL_SIGNIFICANCE
    )
    copied &= (cells >= MIN_SHARED) & (different <= MAX_DIFFERENT * shared)
    return [CopiedPool(n, 1 - different[n] / shared[n]) for n in np.flatnonzero(copied).tolist()]


def _far_fewer(different: Floats, expected: Floats, shared: Ints, level: Floats | float) -> Mask:
    p = bdtr(different, shared, expected / shared.clip(min=1))
    found: Mask = (different <= MARGIN * expected) & (p < level)
    return found


def _pairs_sharing(sheet: AnswerSheet, shared: Ints) -> Floats:
    """At most how many pairs of raters have so many answers in common: a Bonferroni count."""
    raters, per_cell = len(renumber(sheet.rater)[0]), np.bincount(sheet.cell)
    meetings = per_cell @ (per_cell - 1) / 2
    pairs: Floats = meetings / shared.clip(min=1)
    return pairs.clip(1, max(raters * (raters - 1) / 2, 1))


def _same(sheet: AnswerSheet, here: Ints, there: Ints) -> Mask:
    gap = np.abs(sheet.position[here] - sheet.position[there])
    return gap <= TOLERANCE * sheet.on_scale[here]


def _matches(sheet: AnswerSheet, pair: Ints, here: Ints, there: Ints) -> dict[CopyKind, Mask]:
    """For each way to copy, which shared answers it explains."""
    x, y, on_scale = sheet.position[here], sheet.position[there], sheet.on_scale[here]
    tolerance = TOLERANCE * on_scale + 1e-9
    # A shifted answer may have been cut off at an end of the scale, so those tell no shift.
    inside = on_scale & (np.minimum(x, y) > 0) & (np.maximum(x, y) < 1)
    group = pair * (sheet.question.max() + 1) + sheet.question[here]
    shifts = np.zeros(group.max(initial=0) + 1)
    medians = pd.Series((y - x)[inside]).groupby(group[inside]).median()
    shifts[medians.index] = medians
    shift = shifts[group]
    miss = np.minimum(np.abs((x + shift).clip(0, 1) - y), np.abs((y - shift).clip(0, 1) - x))
    return {
        "same": _same(sheet, here, there),
        "shifted": miss <= tolerance,
        "reversed": np.abs(1 - x - y) <= tolerance,
    }


def _shared_departures(
    sheet: AnswerSheet, pair: Ints, here: Ints, there: Ints, different: Floats
) -> Floats:
    """By pair, a lower bound on the differences that the first rater's pool leads one to expect.

    If raters err independently, d(a, b) = d(a, others) + d(b, others) - d(others, others), where
    d counts different answers. The rows are the answers that a pair has in common.
    """
    cell, pairs = sheet.pool_cell, len(different)
    answer = renumber(cell * (sheet.code.max() + 1) + sheet.code)[1]
    votes = np.bincount(answer)[answer]
    twin = answer[here] == answer[there]  # in the same pool, and neither shifted nor reversed
    others = np.bincount(cell)[cell[here]] - 1 - twin
    all_alike, alike = votes[here], votes[here] - 1 - twin
    agreeing = totals(cell, votes - 1)[cell[here]] - all_alike * (all_alike - 1)
    agreeing += alike * (alike - 1)
    usable = (others >= 2) & (twin | (sheet.pool[here] != sheet.pool[there]))
    others = others.clip(min=2)
    among_others = usable * (1 - agreeing / (others * (others - 1)))
    terms = usable * 2 * (1 - alike / others) - among_others
    total, count = totals(pair, terms, pairs), np.bincount(pair, minlength=pairs).clip(min=1)
    spread = np.sqrt((totals(pair, terms**2, pairs) - total**2 / count).clip(min=0))
    # Two careful raters among careless ones also depart together, but by less than this.
    marked = total >= totals(pair, among_others, pairs) / 4 + 4 * different
    doubt = spread * np.where(different, 2, 1.25)  # honest pairs seldom match without one exception
    return np.where(marked, (total - doubt).clip(min=0), 0)
