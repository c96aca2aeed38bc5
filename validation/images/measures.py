"""What is measured on every single image."""

from dataclasses import dataclass

import imagehash
import numpy as np
from PIL import Image

from venire.core.images import decode

# Averaging down to about this many pixels a side removes noise and keeps a small word.
_SIDE = 256
_BLANK_RANGE = 12
# Odd, so that the lines sampled do not follow JPEG's blocks.
_LINE_STEP = 7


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
    small = picture.reduce(max(2, round(max(picture.size) / _SIDE)))
    channels = np.stack([np.asarray(channel) for channel in small.split()])
    tones = np.asarray(small.convert("L"))
    return ImageMeasures(
        width=picture.width,
        height=picture.height,
        phash=str(imagehash.phash(grey)),
        brightness=_share(tones.mean()),
        contrast=_share(tones.std()),
        sharpness=_share(_sharpness(grey)),
        saturation=_share(np.ptp(channels, axis=0).mean()),
        blank=bool(np.ptp(channels, axis=(1, 2)).max() < _BLANK_RANGE),
    )


def _sharpness(grey: Image.Image) -> float:
    """Root mean square of the second difference along rows and columns, at full resolution."""
    pixels = np.asarray(grey)
    bends = np.concatenate(
        [
            np.diff(pixels[::_LINE_STEP].astype(np.float32), n=2, axis=1).ravel(),
            np.diff(pixels[:, ::_LINE_STEP].astype(np.float32), n=2, axis=0).ravel(),
        ]
    )
    return float(np.sqrt(np.square(bends).mean())) if bends.size else 0.0


def _share(levels: float) -> float:
    return round(float(levels) / 255, 5)
