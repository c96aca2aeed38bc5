"""The layout score: whether two images have their edges in the same places.

The two are cross-correlated at several zooms. Each position gets a z score: how much better
the directions of the edges agree there than elsewhere. The layouts match when a position near
"in place" stands out, and no far or mirrored one explains the pair much better.
"""

from functools import cache, lru_cache
from math import hypot, log, sqrt
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import fft, ndimage

Plane = NDArray[np.float32]
ComplexPlane = NDArray[np.complex64]
Values = TypeVar("Values", Plane, ComplexPlane)

# Cells across the frame. The coarse grid forgives parts that were redrawn a little out of place.
_GRIDS = _FINE, _COARSE = 64, 32
# Empty room around the frame, so that a shifted image does not wrap around at once.
_PADDING = 1.25
# The gradient, in levels a pixel, below which an edge fades out as noise.
_NOISE = 3.0

# Out to a half and to double, nearest first, in steps of one coarse cell on each side of the frame.
_SHARES = [cells / _COARSE for cells in range(_COARSE - 2, _COARSE // 2 - 1, -2)]
_ZOOMS = [(zoom, zoom) for share in _SHARES for zoom in (share, 1 / share)]
# Equal images reach a z of about 64. A double exposure at two zooms gives each of them up to 49.
_DECISIVE_Z = 50

# The values at which each factor of the score is one half.
_CHANCE_Z = 5.5
_FAR_SHIFT = 0.13
_FAR_ZOOM = log(1.14)
_SAME_FOOTPRINT = 0.9


class _EdgeField:
    """An image's edge orientation field, which ignores colour, contrast and polarity."""

    def __init__(self, image: Image.Image) -> None:
        self.image = image.resize((2 * _FINE, 2 * _FINE), reducing_gap=2)  # stretched to a square
        self._gradients: dict[tuple[int, int], tuple[ComplexPlane, Plane]] = {}
        self._spectra: dict[tuple[int, int, int], ComplexPlane] = {}

    def spectra(self, width: float, height: float) -> list[ComplexPlane]:
        """On each grid, the spectrum of the directions, centred on this share of a frame."""
        found = []
        for cells in _GRIDS:
            # Even counts, so that images of any size have the same centre.
            columns, rows = (2 * max(1, round(cells * share / 2)) for share in (width, height))
            if (key := (cells, columns, rows)) not in self._spectra:
                self._spectra[key] = _whitened(self._directions(columns, rows), cells)
            found.append(self._spectra[key])
        return found

    def footprint(self) -> Plane:
        """A blurred map of where the detail is, standardized to mean 0 and variance 1."""
        strength = np.sqrt(self._gradients_at(_FINE, _FINE)[1])
        detail = ndimage.gaussian_filter(strength / (strength + 2 * _NOISE), _FINE / 16)
        return _normalize(np.asarray(detail - detail.mean(), np.float32))

    def _directions(self, columns: int, rows: int) -> ComplexPlane:
        """Contrast-normalized directions: faint edges count like bold ones, even grain as none."""
        direction, energy = self._gradients_at(columns, rows)
        direction = direction * (1 / (energy + ndimage.uniform_filter(energy, 7) + _NOISE**2))
        direction -= ndimage.uniform_filter(direction, 15)
        return direction

    def _gradients_at(self, columns: int, rows: int) -> tuple[ComplexPlane, Plane]:
        if (columns, rows) not in self._gradients:
            self._gradients[columns, rows] = _gradients(self.image.resize((2 * columns, 2 * rows)))
        return self._gradients[columns, rows]


def _gradients(image: Image.Image) -> tuple[ComplexPlane, Plane]:
    """The direction and energy of each 2 by 2 cell. The angle is doubled, to lose its polarity."""
    pixels = np.asarray(image).astype(np.int16)
    down, across = _doubled_slope(pixels), _doubled_slope(pixels.swapaxes(0, 1)).swapaxes(0, 1)
    xx, yy, xy = (
        _cell_sums(a * b) / 16 for a, b in ((across, across), (down, down), (across, down))
    )
    return np.asarray(xx - yy + 2j * xy, np.complex64), np.asarray(xx + yy, np.float32)


def _doubled_slope(pixels: NDArray[np.int16]) -> Plane:
    """Twice `np.gradient` along the first axis, in a fraction of its time."""
    slope = np.empty_like(pixels)
    np.subtract(pixels[2:], pixels[:-2], out=slope[1:-1])
    slope[0], slope[-1] = 2 * (pixels[1] - pixels[0]), 2 * (pixels[-1] - pixels[-2])
    return slope.astype(np.float32)


def _cell_sums(values: Plane) -> Plane:
    """Over the channels of each 2 by 2 pixels."""
    rows = values[::2] + values[1::2]
    sums: Plane = rows.reshape(len(rows), -1, 6) @ np.ones(6, np.float32)
    return sums


def _mirrored(spectrum: ComplexPlane, axis: int) -> ComplexPlane:
    """The spectrum that the image would have if it were reversed along this axis."""
    side = len(spectrum)
    # Reversal leaves the frame's centre half a cell off, and conjugates the doubled angles.
    phase = np.exp(2j * np.pi * (np.arange(side) / side - 0.5)).astype(np.complex64)
    opposite = spectrum.take(-np.arange(side), 1 - axis).conj()
    return np.asarray(opposite * np.expand_dims(phase, 1 - axis), np.complex64)


def _normalize(values: Values) -> Values:
    """Scaled to a mean square of 1. Zeros stay zeros."""
    scaled: Values = values * (1 / (np.sqrt(np.square(np.abs(values)).mean()) + 1e-12))
    return scaled


@cache
def _checkerboard(side: int) -> Plane:
    """Multiplying by these signs centres the transform, as `fftshift` does, only faster."""
    return np.asarray(1 - 2 * (np.indices((side, side)).sum(axis=0) % 2), np.float32)


def _whitened(directions: ComplexPlane, cells: int) -> ComplexPlane:
    """A centred spectrum, flattened so that horizons, frames and grids cannot outvote the rest."""
    side = round(cells * _PADDING)
    frame = np.zeros((side, side), np.complex64)
    top, left = ((side - length) // 2 for length in directions.shape)
    frame[top : side - top, left : side - left] = directions
    spectrum = fft.fft2(frame * _checkerboard(side))
    envelope = np.sqrt(ndimage.gaussian_filter(np.abs(spectrum) ** 2, 1, mode="wrap", radius=2))
    return np.asarray(spectrum * (1 / (envelope + 0.3 * envelope.mean() + 1e-6)), np.complex64)


def layout_score(a: Image.Image, b: Image.Image) -> float:
    """From 0 to 1; above one half, the two images share their composition."""
    first, second = _EdgeField(a), _EdgeField(b)

    def at_zoom(x: float, y: float) -> Plane:
        """Above zoom 1, `b` is the closer."""
        spectra = first.spectra(min(1, x), min(1, y)), second.spectra(min(1, 1 / x), min(1, 1 / y))
        return _agreement(*spectra)

    zooms = [(1.0, 1.0), *_ZOOMS[:2]]
    if (aspect := a.width * b.height / (a.height * b.width)) != 1:
        # The frame may have been trimmed to its new shape, and not stretched.
        zooms += [(aspect, 1), (1, 1 / aspect)]
    planes = [at_zoom(*zoom) for zoom in zooms]
    if not _clearly_in_place(*planes[:3]):
        zooms += _ZOOMS[2:]
        planes += [at_zoom(*zoom) for zoom in _ZOOMS[2:]]
    z = np.stack(planes)
    mirrors = ([_mirrored(one, axis) for one in second.spectra(1, 1)] for axis in (0, 1))
    best = max(_CHANCE_Z, z.max(), *(_agreement(first.spectra(1, 1), m).max() for m in mirrors))

    cubed = z * z * z
    sure = cubed / (cubed + _CHANCE_Z**3)
    near = np.stack([_nearness(z.shape[1], *zoom) for zoom in zooms])
    unrivalled = (np.maximum(z, _CHANCE_Z) / best) ** 2
    # A lone subject that is replaced leaves no edge behind, only the place where it stood.
    lone = _footprint_score(first, second) * unrivalled[near > 0.9].max()
    return float(max(lone, (sure * near * unrivalled).max()))


def _clearly_in_place(same_zoom: Plane, *next_zooms: Plane) -> bool:
    """Whether most edges agree in place, and not one zoom step away. Then no far zoom can win.

    Rays, or one small subject, look alike at every zoom, and so do not count as clear.
    """
    z = same_zoom[len(same_zoom) // 2, len(same_zoom) // 2]
    return bool(z >= _DECISIVE_Z and max(plane.max() for plane in next_zooms) < 2 / 3 * z)


def _agreement(a: list[ComplexPlane], b: list[ComplexPlane]) -> Plane:
    """From two images' spectra, the z score of every shift, with no shift at the centre."""
    fine, coarse = (_normalize(one * other.conj()) for one, other in zip(a, b, strict=True))
    margin = (len(fine) - len(coarse)) // 2
    fine[margin:-margin, margin:-margin] += coarse
    signs = _checkerboard(len(fine))
    correlation = fft.ifft2(fine * signs).real * signs
    return _normalize(np.asarray(correlation, np.float32)).clip(min=0)


@lru_cache(maxsize=2 * len(_ZOOMS))
def _nearness(side: int, zoom_x: float, zoom_y: float) -> Plane:
    """For every shift at this zoom, 1 in place and falling with the distance from there."""
    shifts = (np.arange(side) - side // 2) / _FINE / _FAR_SHIFT
    zoom = hypot(log(zoom_x), log(zoom_y)) / sqrt(2) / _FAR_ZOOM
    distance = np.sqrt(shifts[:, None] ** 2 + shifts**2 + zoom**2, dtype=np.float32)
    return np.asarray(1 / (1 + distance * distance * distance), np.float32)


def _footprint_score(a: _EdgeField, b: _EdgeField) -> float:
    first, second = a.footprint(), b.footprint()
    # One minus their correlation, except that two empty images agree.
    mismatch = float(np.square(first - second).mean()) / 2
    return 1 / (1 + (mismatch / (1 - _SAME_FOOTPRINT)) ** 2)
