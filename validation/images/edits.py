"""How visible an edit is, whether it stayed in its box, and how visible its control is."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageChops, ImageFilter

from venire._util.errors import InputError

NOTICEABLE = 2.3  # the usual just-noticeable distance in CIELAB
_PATCH_RADIUS = 2
_BAND_PIXELS = 500_000  # converted at a time, so that a large photograph needs little memory

_LEVELS = np.arange(256) / 255
_LINEAR = np.where(_LEVELS <= 0.04045, _LEVELS / 12.92, ((_LEVELS + 0.055) / 1.055) ** 2.4)
_SRGB_TO_XYZ = np.array(
    [[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]]
)
_TO_WHITE_SHARES = (_SRGB_TO_XYZ / _SRGB_TO_XYZ.sum(axis=1, keepdims=True)).T
_TO_LAB = np.array([[0, 116, 0], [500, -500, 0], [0, 200, -200]]).T


def measure_edit(
    image: Image.Image, flip: Image.Image, null: Image.Image, box: Sequence[int]
) -> dict[str, object]:
    """The probes table's `box` and measured columns, from three RGB images as they are stored."""
    if not image.size == flip.size == null.size:
        raise InputError(
            "An image, its edit and its control must have the same size.",
            fix="Scale the edit and the control to the image's size.",
        )
    left, top, right, bottom = (int(edge) for edge in box)
    beyond = ImageChops.difference(image, flip)
    changed = beyond.getbbox()
    beyond.paste(0, (left, top, right, bottom))
    outside = np.asarray(beyond).any(axis=2).sum() if beyond.getbbox() else 0
    distances = _distances(image.crop(changed), flip.crop(changed)) if changed else np.zeros(0)
    noticed = distances[distances > NOTICEABLE]
    return {
        "box": [left, top, right, bottom],
        "changed_area": round(len(noticed) / (image.width * image.height), 8),
        "colour_distance": round(float(noticed.mean()), 2) if len(noticed) else 0.0,
        "changed_outside": int(outside),
        "control_distance": round(_largest_patch_distance(image, null), 2),
        "width": image.width,
        "height": image.height,
    }


def control_change(image: Image.Image, flip: Image.Image, null: Image.Image) -> float:
    """How far the control lies from the image, as a multiple of how far the edit lies from either.

    Each is a sum of noticeable colour distances. A control that copies the edit scores very high.
    """
    control, *edit = (
        found[found > NOTICEABLE].sum()
        for found in (_distances(image, null), _distances(image, flip), _distances(null, flip))
    )
    return round(float(control / max(min(edit), NOTICEABLE)), 3)


def _largest_patch_distance(image: Image.Image, other: Image.Image) -> float:
    """The largest distance after a blur that cancels encoder noise but keeps a changed digit."""
    changed = ImageChops.difference(image, other).getbbox()
    if not changed:
        return 0.0
    left, top = (max(0, edge - _PATCH_RADIUS) for edge in changed[:2])
    right = min(image.width, changed[2] + _PATCH_RADIUS)
    bottom = min(image.height, changed[3] + _PATCH_RADIUS)
    blur = ImageFilter.BoxBlur(_PATCH_RADIUS)
    first, second = (one.crop((left, top, right, bottom)).filter(blur) for one in (image, other))
    return float(_distances(first, second).max(initial=0))


def _distances(first: Image.Image, second: Image.Image) -> NDArray[np.float64]:
    """The CIELAB distance of each pixel that differs."""
    a, b = (np.asarray(one.convert("RGBX")).view(np.uint32).ravel() for one in (first, second))
    differing = a != b
    a, b = a[differing], b[differing]
    bands = [slice(start, start + _BAND_PIXELS) for start in range(0, len(a), _BAND_PIXELS)]
    found = [np.linalg.norm(_lab(a[band]) - _lab(b[band]), axis=1) for band in bands]
    return np.concatenate([np.zeros(0), *found])


def _lab(pixels: NDArray[np.uint32]) -> NDArray[np.float64]:
    """CIELAB under D65, but for a constant in lightness that distances do not feel."""
    shares = _LINEAR[pixels.view(np.uint8).reshape(-1, 4)[:, :3]] @ _TO_WHITE_SHARES
    curved = np.where(shares > (6 / 29) ** 3, np.cbrt(shares), shares * 841 / 108 + 4 / 29)
    lab: NDArray[np.float64] = curved @ _TO_LAB
    return lab
