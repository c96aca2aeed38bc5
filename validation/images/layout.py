"""Whether two pictures have their edges in the same places."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import fft, ndimage

_SIDE = 128


def layout_score(a: Image.Image, b: Image.Image) -> float:
    """How far the agreement in place stands above that of displaced positions, from 0 to 1."""
    agreement = fft.fftshift(fft.ifft2(_spectrum(a) * _spectrum(b).conj()).real)
    near = slice(_SIDE // 2 - 3, _SIDE // 2 + 4)
    evidence = max(0.0, float(agreement[near, near].max() / (agreement.std() + 1e-9)))
    return evidence / (evidence + 6)


def _spectrum(picture: Image.Image) -> NDArray[np.complex128]:
    down, across = np.gradient(np.asarray(picture.resize((_SIDE, _SIDE)), float), axis=(0, 1))
    edges = ((across + 1j * down) ** 2).sum(axis=2)
    edges /= ndimage.gaussian_filter(np.abs(edges), 2) + np.abs(edges) + 10
    return np.asarray(fft.fft2(edges - ndimage.gaussian_filter(edges, 4)), np.complex128)
