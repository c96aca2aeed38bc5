"""Crops a photograph for an image model, and blends the reply back in."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import log, sqrt

import numpy as np
from PIL import Image
from scipy import ndimage

from venire.builders.probes.photos.region import PixelBox, Region

_ASPECTS = ("1:1", "4:3", "3:4", "3:2", "2:3", "16:9", "9:16")
_CONTEXT = 0.5  # of the region's size, on each side
_MIN_SHARE = 0.4  # of the photograph's shorter side
_PIXELS = 1024**2
_OFF_SHAPE = 0.15  # models round their sizes, so a reply's shape is never exact
_FEATHER = 0.06  # of the region's shorter side


@dataclass(frozen=True)
class Window:
    """A crop of the region with its context, so that the model draws it at high resolution."""

    box: PixelBox
    aspect: str

    def crop(self, image: Image.Image) -> Image.Image:
        """Crop to the window, stretched if the photograph has no room for its aspect ratio."""
        part, ratio = image.crop(self.box), _ratio(self.aspect)
        area = min(part.width * part.height, _PIXELS)
        size = max(1, round(sqrt(area * ratio))), max(1, round(sqrt(area / ratio)))
        return part.resize(size, Image.Resampling.LANCZOS)

    def fits(self, drawn: Image.Image) -> bool:
        return abs(log(drawn.width / drawn.height / _ratio(self.aspect))) <= _OFF_SHAPE

    def patch(self, region: Region, drawn: Image.Image) -> Image.Image:
        """What the model drew in the region's box, faded in from the region's edge."""
        left, top, right, bottom = region.box
        old = np.asarray(region.photo.crop(self.box), np.float32)
        size = old.shape[1], old.shape[0]
        new = np.asarray(drawn.resize(size, Image.Resampling.LANCZOS), np.float32)
        inside = np.asarray(region.mask.crop(self.box)) > 0
        weight = inside.astype(np.float64)
        if not inside.all():
            # Models tint the whole image a little, which would show as a seam.
            new = new - np.median((new - old)[~inside], axis=0)
            feather = max(1.0, _FEATHER * min(right - left, bottom - top))
            depth = ndimage.distance_transform_edt(inside)
            weight = np.minimum(depth / min(feather, max(1.0, depth.max() / 2)), 1)
        mixed = (old + weight[..., None] * (new - old)).round().clip(0, 255).astype(np.uint8)
        x, y = self.box[:2]
        return Image.fromarray(mixed).crop((left - x, top - y, right - x, bottom - y))


def window_of(region: Region, offered: Sequence[str] | None) -> Window:
    left, top, right, bottom = region.box
    photo, least = region.photo, _MIN_SHARE * min(region.photo.size)
    width = min(photo.width, max(least, (1 + 2 * _CONTEXT) * (right - left)))
    height = min(photo.height, max(least, (1 + 2 * _CONTEXT) * (bottom - top)))
    aspect = min(offered or _ASPECTS, key=lambda one: abs(log(_ratio(one) * height / width)))
    ratio = _ratio(aspect)
    across = _span(left, right, max(width, height * ratio), photo.width)
    down = _span(top, bottom, max(height, width / ratio), photo.height)
    return Window((across[0], down[0], across[1], down[1]), aspect)


def _span(start: int, end: int, length: float, limit: int) -> tuple[int, int]:
    whole = min(round(length), limit)
    first = min(max(0, (start + end - whole) // 2), limit - whole)
    return first, first + whole


def _ratio(aspect: str) -> float:
    across, down = map(int, aspect.split(":"))
    return across / down
