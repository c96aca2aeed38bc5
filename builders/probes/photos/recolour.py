"""Gives a region another named colour. Lighter stays lighter, so folds and highlights remain."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

from venire._util.errors import InputError, did_you_mean

Floats = NDArray[np.float32]

_MIN_SHARE = 0.02  # of a box, that must have the true colour
_CORE_HUE, _SAME_HUE, _OTHER_HUE = 12, 22, 36  # degrees from the object's own hue
_HUE_SPREAD = 0.4  # of the object's variation in hue that is kept; all would cross into other names
_MARGIN = 10  # degrees: people disagree on where a colour ends


@dataclass(frozen=True)
class Colour:
    """A colour name's range in HSV. A surface is shifted just enough for its median to be in it."""

    hue: float | None
    hues: tuple[float, float]  # that people may call by this name
    saturation: tuple[float, float]
    brightness: tuple[float, float]


COLOURS = {
    "red": Colour(358, (-20, 15), (0.8, 0.95), (0.6, 0.9)),
    "orange": Colour(27, (12, 42), (0.8, 0.95), (0.85, 0.95)),
    "yellow": Colour(54, (38, 68), (0.75, 0.92), (0.85, 0.95)),
    "green": Colour(125, (68, 170), (0.6, 0.88), (0.45, 0.75)),
    "blue": Colour(218, (180, 250), (0.68, 0.92), (0.55, 0.9)),
    "purple": Colour(278, (250, 305), (0.6, 0.88), (0.5, 0.8)),
    "pink": Colour(330, (300, 360), (0.4, 0.55), (0.88, 0.96)),
    "brown": Colour(26, (10, 45), (0.6, 0.78), (0.32, 0.46)),
    "black": Colour(None, (0, 0), (0, 0), (0.07, 0.11)),
    "grey": Colour(None, (0, 0), (0, 0), (0.45, 0.55)),
    "white": Colour(None, (0, 0), (0, 0), (0.9, 0.95)),
}


def _colour_named(name: str) -> Colour:
    if colour := COLOURS.get(name.casefold().replace("gray", "grey")):
        return colour
    raise InputError(f"A recolouring knows no colour '{name}'.", fix=did_you_mean(name, COLOURS))


def recolour(
    patch: Image.Image, mask: Image.Image | None, value: str, injected: str
) -> tuple[Image.Image, Image.Image]:
    """The edit and the control. Without a mask, only what has the true colour is changed."""
    # Imported here because it is slow, and most builds recolour nothing.
    from matplotlib.colors import hsv_to_rgb, rgb_to_hsv

    rgb = np.asarray(patch, np.float32) / 255
    hsv = rgb_to_hsv(rgb).astype(np.float32)
    true, target = _colour_named(value), _colour_named(injected)
    if true == target:
        raise InputError("The injected colour is the true one.", fix="Choose another.")
    if mask is None:
        weight = _colour_mask(hsv, true, value)
        surface = weight > 0.5
    else:
        levels = np.asarray(mask)
        weight, surface = np.ones(levels.shape, np.float32), levels > levels.max() // 2
        if true.hue is not None:
            _median_hue(hsv[surface], true, value)

    def painted(colours: Floats) -> Image.Image:
        mixed = rgb + weight[..., None] * (hsv_to_rgb(colours) - rgb)
        return Image.fromarray((mixed * 255).round().clip(0, 255).astype(np.uint8))

    return painted(_shifted(hsv, surface, true, target)), painted(hsv)


def _colour_mask(hsv: Floats, true: Colour, name: str) -> Floats:
    """A soft mask, from 0 to 1, of the pixels that have the true colour."""
    if true.hue is None:
        fix = "Give a `mask` in place of the box."
        raise InputError(f"In a box, {name} cannot be told from shadow and glare.", fix=fix)
    away = np.abs(_hue_difference(hsv[..., 0] * 360, _median_hue(hsv, true, name)))
    weight = np.interp(away, (_SAME_HUE, _OTHER_HUE), (1, 0))
    weight *= np.interp(hsv[..., 1], (0.04, 0.12), (0, 1))
    weight *= np.interp(hsv[..., 1] * hsv[..., 2], (0.015, 0.05), (0, 1))
    # A neighbouring hue counts at the object's fringe, and not in a background that resembles it.
    core = ndimage.gaussian_filter(weight * (away <= _CORE_HUE), max(1, min(away.shape) / 60))
    return np.asarray(weight * np.interp(core, (0.05, 0.2), (0, 1)), np.float32)


def _median_hue(hsv: Floats, true: Colour, name: str) -> float:
    low, high = true.hues
    middle = (low + high) / 2
    turn = _hue_difference(hsv[..., 0] * 360, middle)
    named = (abs(turn) <= (high - low) / 2 + _MARGIN) & (hsv[..., 1] > 0.15) & (hsv[..., 2] > 0.15)
    if named.mean() < _MIN_SHARE:
        fix = "Check the region and `value`. A box refers to the photograph as it is displayed."
        raise InputError(f"Next to nothing in the region is {name}.", fix=fix)
    return middle + float(np.median(turn[named]))


def _shifted(hsv: Floats, surface: NDArray[np.bool_], true: Colour, target: Colour) -> Floats:
    hue, saturation, brightness = hsv[..., 0] * 360, hsv[..., 1], hsv[..., 2]
    if target.hue is None:
        # A highlight is pale and no brighter, so it would vanish with the saturation.
        light = (brightness * (1 - saturation / 2)).astype(np.float32)
        grey = _centred(light, surface, target.brightness)
        return np.stack([hsv[..., 0], np.zeros_like(grey), grey], axis=-1)
    if true.hue is None:
        hue, saturation = np.zeros_like(hue), np.full_like(hue, np.mean(target.saturation))
    else:
        turn = _hue_difference(hue, true.hue)
        hue = _HUE_SPREAD * (turn - np.median(turn[surface])).clip(-_SAME_HUE, _SAME_HUE)
        saturation = _centred(saturation, surface, target.saturation)
    brightness = _centred(brightness, surface, target.brightness)
    return np.stack([(hue + target.hue) % 360 / 360, saturation, brightness], axis=-1)


def _centred(levels: Floats, surface: NDArray[np.bool_], allowed: tuple[float, float]) -> Floats:
    """A rising curve from 0 to 1 that takes the surface's median into the allowed range."""
    median = float(np.clip(np.median(levels[surface]), 0.002, 0.998))
    curve = (0, float(np.clip(median, *allowed)), 1)
    return np.asarray(np.interp(levels, (0, median, 1), curve), np.float32)


def _hue_difference(hue: Floats, origin: float) -> Floats:
    """The signed difference in hue, in degrees, the shorter way round the circle."""
    return np.asarray((hue - origin + 180) % 360 - 180, np.float32)
