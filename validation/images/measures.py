"""What is measured on every single image."""

from dataclasses import dataclass
from math import sqrt

import imagehash
import numpy as np
from PIL import Image

from venire.core.images import decode

# Averaging down to about this many pixels a side removes noise and keeps a small word.
_SIDE = 256
_BLANK_RANGE = 12
# Rows and columns sampled. A prime, so that they follow neither JPEG's blocks nor a pattern.
_LINES = 61


@dataclass(frozen=True)
class ImageMeasures:
    """One image's size and hash, and its look on scales where 1 is the range of a channel."""

    width: int
    height: int
    phash: str
    brightness: float
    contrast: float
    sharpness: float
    saturation: float
    blank: bool


def measure_image(data: bytes) -> ImageMeasures:
    """Measure an image file. An unreadable one is an InputError."""
    picture = decode(data)
    grey = picture.convert("L")
    factor = max(2, round(max(picture.size) / _SIDE))
    counts = np.array(grey.reduce(factor).histogram())
    levels = np.flatnonzero(counts)
    shares = counts[levels] / counts.sum()
    mean = shares @ levels
    return ImageMeasures(
        width=picture.width,
        height=picture.height,
        phash=np.packbits(imagehash.phash(grey).hash).tobytes().hex(),
        brightness=_share(mean),
        contrast=_share(sqrt(shares @ (levels - mean) ** 2)),
        sharpness=_share(_sharpness(grey)),
        saturation=_share(_chroma(picture)),
        blank=bool(levels[-1] - levels[0] < _BLANK_RANGE) and _is_flat(picture.reduce(factor)),
    )


def _sharpness(grey: Image.Image) -> float:
    """Root mean square of the second difference along rows and columns, at full resolution."""
    rows = np.asarray(grey.resize((grey.width, _LINES), Image.Resampling.NEAREST), np.int16)
    columns = np.asarray(grey.resize((_LINES, grey.height), Image.Resampling.NEAREST), np.int16)
    squares = count = 0
    for lines in (rows.T, columns):
        bends = lines[2:] + lines[:-2] - 2 * lines[1:-1]
        squares += int(np.square(bends, dtype=np.int32).sum(dtype=np.int64))
        count += bends.size
    return sqrt(squares / count) if count else 0.0


def _chroma(picture: Image.Image) -> float:
    """Highest minus lowest channel. HSV's ratio would make noise in the shadows look vivid."""
    sample = np.asarray(picture.resize((_LINES, _LINES), Image.Resampling.NEAREST))
    return float(np.ptp(sample.reshape(-1, 3).T.copy(), axis=0).mean())


def _is_flat(picture: Image.Image) -> bool:
    return all(np.ptp(np.asarray(channel)) < _BLANK_RANGE for channel in picture.split())


def _share(levels: float) -> float:
    return round(float(levels) / 255, 5)
