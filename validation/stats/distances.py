"""Sums of distances between ratings, without ever listing the pairs.

An owner is whatever binds ratings together: an item, a rater or the whole pool.
"""

from collections.abc import Callable

import numpy as np

from venire.validation.stats.estimates import Level
from venire.validation.stats.pool_data import Floats, Ints, renumber, totals

MAX_DIRECT = 200  # distinct answers of one owner, beyond which the integral is quicker
LOG_STEP = 0.3  # gives the integral to about twelve digits


def distance_sums(owner: Ints, code: Ints, points: Floats, level: Level) -> Floats:
    """For each rating, the sum of its squared distances to the ratings of the same owner.

    `code` is the rating's place in `points`, which for ordinal answers are their mid-ranks.
    """
    size = np.bincount(owner)
    if level in ("ordinal", "interval"):
        place = points[code] - points[len(points) // 2]
        squares = (place - (totals(owner, place) / np.maximum(size, 1))[owner]) ** 2
        sums: Floats = size[owner] * squares + totals(owner, squares)[owner]
        return sums
    entry, entry_owner, entry_code, count = _merge_equal(owner, code)
    if level == "nominal":
        return (size[entry_owner] - count).astype(float)[entry]
    if np.bincount(entry_owner).max() > MAX_DIRECT:
        return _ratio_by_integral(entry_owner, points[entry_code], count)[entry]
    return _direct(entry_owner, points[entry_code], count, ratio_distance)[entry]


def custom_distance_sums(
    owner: Ints, code: Ints, points: Floats, distance: Callable[[Floats, Floats], Floats]
) -> Floats:
    """Like `distance_sums` for any symmetric distance, where the distinct answers are few."""
    entry, entry_owner, entry_code, count = _merge_equal(owner, code)
    return _direct(entry_owner, points[entry_code], count, distance)[entry]


def ratio_distance(one: Floats, other: Floats) -> Floats:
    total = one + other
    apart: Floats = ((one - other) / np.where(total > 0, total, 1)) ** 2
    return apart


def _merge_equal(owner: Ints, code: Ints) -> tuple[Ints, Ints, Ints, Ints]:
    """Merge an owner's equal answers: each rating's entry; each entry's owner, code and size."""
    width = code.max() + 1
    keys, entry = renumber(owner * width + code)
    return entry, keys // width, keys % width, np.bincount(entry)


def _direct(
    owner: Ints, value: Floats, count: Ints, distance: Callable[[Floats, Floats], Floats]
) -> Floats:
    """Pair each entry with the next of its owner, then with the one after, and so on."""
    sums = np.zeros(len(owner))
    last = np.cumsum(np.bincount(owner))[owner] - 1
    left, step = np.arange(len(owner)), 1
    while len(left := left[left + step <= last[left]]):
        right = left + step
        apart = distance(value[left], value[right])
        sums[left] += apart * count[right]
        sums[right] += apart * count[left]
        step += 1
    return sums


def _ratio_by_integral(owner: Ints, value: Floats, count: Ints) -> Floats:
    """Ratio distances in linear time.

    1 / (x + y)^2 is the integral of t exp(-tx) exp(-ty) over t > 0. At each t the sum over y is
    thus a weighted sum of squares, and the trapezoid rule in log t converges geometrically.
    """
    sums = np.zeros(len(owner))
    start, stop = -14 - np.log(value.max()), 4 - np.log(value[value > 0].min())
    for rate in np.exp(np.arange(start, stop, LOG_STEP)):
        scaled = np.minimum(rate * value, 100)
        decay = np.exp(-scaled)
        weight = count * decay
        mass = totals(owner, weight)[owner]
        squares = (scaled - totals(owner, weight * scaled)[owner] / mass) ** 2
        sums += decay * (mass * squares + totals(owner, weight * squares)[owner])
    return sums * LOG_STEP
