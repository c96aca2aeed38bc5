"""Whether two pictures are lit alike, and whether they differ at all."""

import numpy as np
from PIL import Image, ImageFilter


def lighting_score(a: Image.Image, b: Image.Image) -> float:
    """1 when most of the frame has the same colour in both."""
    first, second = (np.asarray(p.resize((32, 32), Image.Resampling.BOX), float) for p in (a, b))
    shift = np.median(first - second, axis=(0, 1))
    return float(np.exp(-np.abs(shift).max() / 50))


def distinct_score(a: Image.Image, b: Image.Image) -> float:
    """The largest local change of colour, as a share of a channel's range."""
    size = (min(a.width, b.width), min(a.height, b.height))
    first, second = (
        np.asarray(p.resize(size).filter(ImageFilter.GaussianBlur(3)), np.int16) for p in (a, b)
    )
    return float(np.abs(first - second).max() / 255)
