"""Per-image measures: size, perceptual hash, brightness, contrast, sharpness and saturation."""

from dataclasses import dataclass
from typing import cast

import imagehash
import numpy as np
from numpy.typing import NDArray
from PIL import Image

# Averaging down to about this many pixels a side removes noise and keeps a small word.
_SIDE = 256
_BLANK_RANGE = 12
# Rows and columns sampled. A prime, so that they follow neither JPEG's blocks nor a pattern.
_LINES = 61


@dataclass(frozen=True)
class ImageMeasures:
    """One image's measures. The floats are on a scale where 1 is the range of a channel."""

    width: int
    height: int
    phash: str
    brightness: float
    contrast: float
    sharpness: float
    saturation: float
    blank: bool


def measure_image(image: Image.Image) -> ImageMeasures:
    """Of an image as `decode` gives it."""
    grey = image.convert("L")
    factor = max(2, round(max(image.size) / _SIDE))
    averaged = grey.reduce(factor)
    counts, levels = np.array(averaged.histogram()), np.arange(256)
    mean = counts @ levels / counts.sum()
    # Highest minus lowest channel: HSV's ratio would make noise in the shadows look vivid.
    chroma = np.ptp(_subsample(image, _LINES, _LINES).T.copy(), axis=0).mean()
    return ImageMeasures(
        *image.size,
        phash=str(imagehash.phash(grey)),
        brightness=_scaled(mean),
        contrast=_scaled(np.sqrt(np.average((levels - mean) ** 2, weights=counts))),
        sharpness=_scaled(_sharpness(grey)),
        saturation=_scaled(chroma),
        blank=_is_flat(averaged) and all(map(_is_flat, image.reduce(factor).split())),
    )


def _sharpness(grey: Image.Image) -> float:
    """Root mean square of the second difference along rows and columns, at full resolution."""
    rows, columns = _subsample(grey, grey.width, _LINES), _subsample(grey, _LINES, grey.height)
    bends = np.concatenate([np.diff(rows, 2, axis=1), np.diff(columns, 2, axis=0)], axis=None)
    return float(np.sqrt(np.square(bends).sum(dtype=np.int64) / max(bends.size, 1)))


def _subsample(image: Image.Image, width: int, height: int) -> NDArray[np.int32]:
    return np.asarray(image.resize((width, height), Image.Resampling.NEAREST), np.int32)


def _scaled(level: float) -> float:
    return round(float(level) / 255, 5)


def _is_flat(channel: Image.Image) -> bool:
    lowest, highest = cast(tuple[int, int], channel.getextrema())
    return highest - lowest < _BLANK_RANGE
