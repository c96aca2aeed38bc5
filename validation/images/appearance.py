"""The lighting and distinct scores: whether two images are lit alike, and differ at all."""

import numpy as np
from PIL import Image, ImageChops, ImageFilter

_GRID = 32
_GAMMA = 2.2
# Added to every level, so that ratios stay steady in the shadows.
_FLARE = 12
_BLACK, _WHITE = 6, 250
_CLIPPED_WEIGHT = 0.2

_LONGEST_SIDE = 1536
# How many times its median change at edges a copy's largest change can be.
_COPY_SPREAD = 10
# Copies leave larger traces in fine detail than in blurred colour.
_DETAIL_WEIGHT = 0.4


def lighting_score(a: Image.Image, b: Image.Image) -> float:
    """From 0 to 1. It halves with each stop of change in a channel, or in the balance of two.

    The change is a median over the frame, weighted towards the rim, so that a new subject is
    outvoted by its surroundings.
    """
    grids = np.array([p.resize((_GRID, _GRID), Image.Resampling.BOX) for p in (a, b)], float)
    stops = _GAMMA * np.log2((grids[0] + _FLARE) / (grids[1] + _FLARE))
    outward = np.linspace(-1, 1, _GRID) ** 2
    weights = np.maximum(outward[:, None], outward)
    # What is black or white in both images would stay so under other light.
    clipped = (grids.max(axis=(0, 3)) < _BLACK) | (grids.min(axis=(0, 3)) > _WHITE)
    weights[clipped] *= _CLIPPED_WEIGHT
    change = np.quantile(
        stops.reshape(-1, 3), 0.5, axis=0, weights=weights.ravel(), method="inverted_cdf"
    )
    return float(2 ** -max(np.abs(change).max(), np.ptp(change)))


def distinct_score(a: Image.Image, b: Image.Image) -> float:
    """The largest local change that a copy would not show, as a share of a channel's range."""
    width, height = min(a.width, b.width), min(a.height, b.height)
    scale = min(1, _LONGEST_SIDE / max(width, height))
    size = (max(1, round(width * scale)), max(1, round(height * scale)))
    a, b = (p if p.size == size else p.resize(size, reducing_gap=2) for p in (a, b))
    return max(_colour_change(a, b), _DETAIL_WEIGHT * _detail_change(a, b)) / 255


def _colour_change(a: Image.Image, b: Image.Image) -> float:
    """The largest difference after a blur, which cancels the smear of compression and resizing."""
    halved = ImageChops.subtract(a.reduce(2), b.reduce(2), scale=2, offset=128)
    change = np.asarray(halved.filter(ImageFilter.GaussianBlur(1.6)))
    return 2.0 * max(int(change.max()) - 128, 128 - int(change.min()))


def _detail_change(a: Image.Image, b: Image.Image) -> float:
    """The change in fine detail, like small digits. A copy alters every edge, an edit a few."""
    first, second = (p.convert("L").filter(ImageFilter.BoxBlur(1)) for p in (a, b))
    change = np.asarray(ImageChops.difference(first, second))
    edges = np.asarray(ImageChops.difference(first, ImageChops.offset(first, 1, 1)))
    bold = edges >= edges.max() // 4
    return float(change.max()) - _COPY_SPREAD * float(np.median(change[bold]))
