"""Near-duplicate search: an exact Hamming-distance search by multi-index hashing."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

_BITS = 64
# Beyond this the parts are so short that comparing all pairs once is cheaper.
_MOST_PARTS = 11


def near_duplicates(hashes: Sequence[str], max_distance: int) -> list[tuple[int, int, int]]:
    """Every (i, j, bits) with i < j whose 64-bit hashes differ in at most `max_distance` bits.

    Two such hashes are equal in at least one of `max_distance + 1` disjoint parts, so only
    hashes that share a part are compared. The result is sorted.
    """
    values = np.array([int(text, 16) for text in hashes], dtype=np.uint64)
    parts = max_distance + 1
    # Interleaved, because neighbouring bits of a pHash are correlated.
    masks = [sum(1 << bit for bit in range(part, _BITS, parts)) for part in range(parts)]
    found: set[tuple[int, int, int]] = set()
    for mask in masks if parts <= _MOST_PARTS else [0]:
        found.update(_close_with_equal_part(values, np.uint64(mask), max_distance))
    return sorted(found)


def _close_with_equal_part(
    values: NDArray[np.uint64], mask: np.uint64, max_distance: int
) -> Iterator[tuple[int, int, int]]:
    # A stable sort keeps i < j within each run of equal parts.
    order = np.argsort(values & mask, kind="stable")
    ranked = values[order]
    keys = ranked & mask
    run_ends = np.searchsorted(keys, keys, side="right")
    left = np.arange(len(values))
    gap = 1
    while (left := left[left + gap < run_ends[left]]).size:
        bits = np.bitwise_count(ranked[left] ^ ranked[left + gap])
        close = bits <= max_distance
        hits = left[close]
        yield from zip(
            order[hits].tolist(), order[hits + gap].tolist(), bits[close].tolist(), strict=True
        )
        gap += 1
