"""An image's edge orientation field, which ignores colour, contrast and polarity."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import fft, ndimage

Plane = NDArray[np.float32]
ComplexPlane = NDArray[np.complex64]
Values = TypeVar("Values", Plane, ComplexPlane)

# Cells across the frame. The coarse grid forgives parts that were redrawn a little out of place.
FINE, COARSE = 64, 32
# Empty room around the frame, so that a shifted image does not wrap around at once.
_PADDING = 1.25
# The gradient, in levels a pixel, below which an edge fades out as noise.
_NOISE = 3.0


class Edges:
    """An image stretched to a square, with a cache of the spectra computed from it."""

    def __init__(self, image: Image.Image) -> None:
        self.image = image.resize((2 * FINE, 2 * FINE), reducing_gap=2)
        self._spectra: dict[tuple[int, int, int], ComplexPlane] = {}

    def spectrum(self, cells: int, width: float, height: float) -> ComplexPlane:
        """The spectrum of the edge directions, with the image centred on this share of a frame."""
        # Even counts, so that images of any size have the same centre.
        columns, rows = (2 * max(1, round(cells * share / 2)) for share in (width, height))
        key = (cells, columns, rows)
        if key not in self._spectra:
            self._spectra[key] = _whitened(self._directions(columns, rows), cells)
        return self._spectra[key]

    def footprint(self) -> Plane:
        """A blurred map of where the detail is, standardized to mean 0 and variance 1."""
        strength = np.sqrt(self._gradients(FINE, FINE)[1])
        detail = ndimage.gaussian_filter(strength / (strength + 2 * _NOISE), FINE / 16)
        return normalize(np.asarray(detail - detail.mean(), np.float32))

    def _directions(self, columns: int, rows: int) -> ComplexPlane:
        """Contrast-normalized directions: faint edges count like bold ones, even grain as none."""
        direction, energy = self._gradients(columns, rows)
        direction /= energy + ndimage.uniform_filter(energy, 7) + _NOISE**2
        direction -= ndimage.uniform_filter(direction, 15)
        return direction

    def _gradients(self, columns: int, rows: int) -> tuple[ComplexPlane, Plane]:
        """Each cell's direction and energy. The angle is doubled, so that polarity is lost."""
        small = self.image.resize((2 * columns, 2 * rows))
        channels = np.array([np.asarray(channel) for channel in small.split()], np.float32)
        down, across = np.gradient(channels, axis=(1, 2))
        sums = np.stack([(across * across).sum(0), (down * down).sum(0), (across * down).sum(0)])
        sums = sums[:, ::2] + sums[:, 1::2]
        xx, yy, xy = (sums[:, :, ::2] + sums[:, :, 1::2]) / 4
        return xx - yy + 2j * xy, xx + yy


def normalize(values: Values) -> Values:
    """Scaled to a mean square of 1. Zeros stay zeros."""
    scaled: Values = values / (np.sqrt(np.square(np.abs(values)).mean()) + 1e-12)
    return scaled


def _whitened(directions: ComplexPlane, cells: int) -> ComplexPlane:
    """A centred spectrum, flattened so that horizons, frames and grids cannot outvote the rest."""
    side = round(cells * _PADDING)
    frame = np.zeros((side, side), np.complex64)
    top, left = ((side - length) // 2 for length in directions.shape)
    frame[top : side - top, left : side - left] = directions
    spectrum = fft.fftshift(fft.fft2(frame))
    envelope = np.sqrt(ndimage.gaussian_filter(np.abs(spectrum) ** 2, 1, mode="wrap", radius=2))
    return np.asarray(spectrum / (envelope + 0.3 * envelope.mean() + 1e-6), np.complex64)
