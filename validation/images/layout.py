"""The layout score: whether two images have their edges in the same places.

The two are cross-correlated at several zooms. Each position gets a z score: how much better
the directions of the edges agree there than elsewhere. The layouts match when a position near
"in place" stands out, and no far or mirrored one explains the pair much better.
"""

from functools import lru_cache
from math import hypot, log, sqrt

import numpy as np
from PIL import Image, ImageOps
from scipy import fft

from venire.validation.images.edges import COARSE, FINE, Edges, Plane, normalize

# From a half to double, in steps of one coarse cell on each side of the frame.
_SHARES = [cells / COARSE for cells in range(COARSE // 2, COARSE, 2)]
_ZOOMS = [1.0, *_SHARES, *(1 / share for share in _SHARES)]

# The values at which each factor of the score is one half.
_CHANCE_Z = 5.5
_FAR_SHIFT = 0.13
_FAR_ZOOM = log(1.14)
_SAME_FOOTPRINT = 0.9


def layout_score(a: Image.Image, b: Image.Image) -> float:
    """From 0 to 1; above one half, the two images share their composition."""
    first, second = Edges(a), Edges(b)
    zooms = [(zoom, zoom) for zoom in _ZOOMS]
    if (aspect := a.width * b.height / (a.height * b.width)) != 1:
        # The frame may have been trimmed to its new shape, and not stretched.
        zooms += [(aspect, 1), (1, 1 / aspect)]
    z = np.stack([_agreement(first, second, *zoom) for zoom in zooms])
    mirrors = (Edges(turn(second.image)) for turn in (ImageOps.mirror, ImageOps.flip))
    best = max(_CHANCE_Z, z.max(), *(_agreement(first, each, 1, 1).max() for each in mirrors))

    sure = z**3 / (z**3 + _CHANCE_Z**3)
    near = np.stack([_nearness(z.shape[1], *zoom) for zoom in zooms])
    unrivalled = (np.maximum(z, _CHANCE_Z) / best) ** 2
    # A lone subject that is replaced leaves no edge behind, only the place where it stood.
    lone = _footprint_score(first, second) * unrivalled[near > 0.9].max()
    return float(max(lone, (sure * near * unrivalled).max()))


def _agreement(a: Edges, b: Edges, zoom_x: float, zoom_y: float) -> Plane:
    """The z score of every shift, with no shift at the centre. Above zoom 1, `b` is the closer."""
    fine, coarse = (
        normalize(
            a.spectrum(cells, min(1, zoom_x), min(1, zoom_y))
            * b.spectrum(cells, min(1, 1 / zoom_x), min(1, 1 / zoom_y)).conj()
        )
        for cells in (FINE, COARSE)
    )
    margin = (len(fine) - len(coarse)) // 2
    fine[margin:-margin, margin:-margin] += coarse
    correlation = fft.fftshift(fft.ifft2(fft.ifftshift(fine)).real)
    return normalize(np.asarray(correlation, np.float32)).clip(min=0)


@lru_cache(maxsize=2 * len(_ZOOMS))
def _nearness(side: int, zoom_x: float, zoom_y: float) -> Plane:
    """For every shift at this zoom, 1 in place and falling with the distance from there."""
    shifts = (np.arange(side) - side // 2) / FINE / _FAR_SHIFT
    zoom = hypot(log(zoom_x), log(zoom_y)) / sqrt(2) / _FAR_ZOOM
    distance = np.sqrt(shifts[:, None] ** 2 + shifts**2 + zoom**2, dtype=np.float32)
    return np.asarray(1 / (1 + distance * distance * distance), np.float32)


def _footprint_score(a: Edges, b: Edges) -> float:
    first, second = a.footprint(), b.footprint()
    # One minus their correlation, except that two empty images agree.
    mismatch = float(np.square(first - second).mean()) / 2
    return 1 / (1 + (mismatch / (1 - _SAME_FOOTPRINT)) ** 2)
