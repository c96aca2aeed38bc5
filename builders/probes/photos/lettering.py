"""Erases a line of text, and writes another in its ink on its background."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFilter
from scipy import ndimage

from venire._util.errors import InputError
from venire.builders.scenes import fonts

Floats = NDArray[np.float64]
Pixels = NDArray[np.bool_]

MIN_LETTER_HEIGHT = 7  # pixels of height

# Each face with the widths by which its strokes may be thickened, as it is drawn.
_WEIGHTS: tuple[tuple[fonts.Face, int], ...] = (
    ("Sans", 0),
    ("Sans", 2),
    ("Sans", 4),
    ("Sans-Bold", 0),
    ("Sans-Bold", 3),
)
_DRAWN_AT = 160  # and then scaled to fit
_MIN_CONTRAST = 40  # between ink and background, in RGB
_MIN_BACKGROUND = 0.04  # of the region
_NARROWEST = 0.6  # of the font's own width


def reletter(patch: Image.Image, mask: Image.Image, texts: Sequence[str]) -> list[Image.Image]:
    """The patch once with each text, in the size and weight of the first, which it shows now."""
    pixels, inside = np.asarray(patch, float), np.asarray(mask) > 0
    marks = _marks(pixels, inside)
    ink = _without_hairlines(marks)
    colour = _ink_colour(pixels, ink, inside)
    background = _erased(pixels, ink, marks)
    rows, columns = (np.flatnonzero(ink.any(axis=axis)) for axis in (1, 0))
    place = (int(columns[0]), int(rows[0]), int(columns[-1]) + 1, int(rows[-1]) + 1)
    patches = []
    # How much ink the old letters took, smoothed edges included.
    contrast = colour - background
    share = ((pixels - background) * contrast).sum(axis=2) / np.maximum(
        (contrast**2).sum(axis=2), 1
    )
    old = share.clip(0, 1)[ndimage.binary_dilation(ink, iterations=2)].sum()
    options = [_typeset(texts, place, patch.size, *weight) for weight in _WEIGHTS]
    for letters in min(options, key=lambda masks: abs(np.asarray(masks[0]).sum() / 255 - old)):
        cover = np.asarray(letters, float)[..., None] / 255
        if (cover[~inside] > 0.5).any():
            raise InputError("The new text would reach beyond the mask.", fix="Use a `box`.")
        written = background + cover * (colour - background)
        patches.append(Image.fromarray(written.round().clip(0, 255).astype(np.uint8)))
    return patches


def _marks(pixels: Floats, inside: Pixels) -> Pixels:
    """The pixels that contrast with the colour at the region's border."""
    rim = inside & ~ndimage.binary_erosion(inside)
    distance = np.linalg.norm(pixels - np.median(pixels[rim], axis=0), axis=2)
    far = np.percentile(distance[inside], 98)
    if far < _MIN_CONTRAST:
        fix = "Check the region. A box refers to the photograph as it is displayed."
        raise InputError("No text stands out in the region.", fix=fix)
    return np.asarray(inside & (distance > far / 2))


def _without_hairlines(marks: Pixels) -> Pixels:
    """Drop thin lines: beside thick letters they are background, like the joints of a wall."""
    reach = int(ndimage.distance_transform_edt(np.pad(marks, 1)).max() / 3)
    return np.asarray(ndimage.binary_opening(marks, iterations=reach)) if reach else marks


def _ink_colour(pixels: Floats, ink: Pixels, inside: Pixels) -> Floats:
    """The colour of the strokes' cores, since their edges are mixed with the background."""
    distance = np.linalg.norm(pixels[ink] - np.median(pixels[inside & ~ink], axis=0), axis=1)
    return np.asarray(np.median(pixels[ink][distance >= np.median(distance)], axis=0))


def _erased(pixels: Floats, ink: Pixels, marks: Pixels) -> Floats:
    """Inpaint the text with the surrounding shade, and as much noise as the background has."""
    halo = max(2, round(min(ink.shape) / 20))
    # All marks among the letters go, since a thin stroke of the old text may be one of them.
    among = marks & (ndimage.distance_transform_edt(~ink) <= 4 * halo)
    gap = ndimage.distance_transform_edt(~ink) <= halo
    gap |= ndimage.distance_transform_edt(~among) <= 2
    clear = ~(gap | ndimage.binary_dilation(marks, iterations=2))
    if clear.mean() < _MIN_BACKGROUND:
        fix = "Leave a margin of background around the letters, or use an `instruction`."
        raise InputError("The region holds too little background to erase its text.", fix=fix)
    nearest = ndimage.distance_transform_edt(~clear, return_distances=False, return_indices=True)
    known, width = clear.astype(float)[..., None], (2 * halo, 2 * halo, 0)
    shade = ndimage.gaussian_filter(pixels * known, width)
    shade /= ndimage.gaussian_filter(known, width) + 1e-12
    shade = shade[tuple(nearest)]
    shade = ndimage.gaussian_filter(shade, width)
    # The median, so that a stray edge in the background does not count as grain.
    fine = (pixels - ndimage.gaussian_filter(pixels, (1, 1, 0))).mean(axis=2)
    grain = np.random.default_rng(0).normal(0, np.median(abs(fine[clear])), ink.shape)
    filled = shade + ndimage.gaussian_filter(grain, 0.5)[..., None]
    fade = np.maximum(gap, ndimage.gaussian_filter(gap.astype(float), halo / 2))[..., None]
    return np.asarray(pixels + fade * (filled - pixels))


def _typeset(
    texts: Sequence[str],
    place: tuple[int, int, int, int],
    size: tuple[int, int],
    face: fonts.Face,
    stroke: int,
) -> list[Image.Image]:
    """Each text as a mask of this size, centred where the old letters stood."""
    font = fonts.load(face, _DRAWN_AT)
    for text in texts:
        try:
            fonts.check_drawable(text, face)
        except InputError:
            fix = "Write one line in Latin, Greek or Cyrillic letters, or use an `instruction`."
            raise InputError(f"The font cannot draw {text!r}.", fix=fix) from None
    bounds = [[round(edge) for edge in font.getbbox(text, stroke_width=stroke)] for text in texts]
    top, bottom = min(one[1] for one in bounds), max(one[3] for one in bounds)
    # The first text takes the old one's place. The others share its scale and baseline if they fit.
    centre, own = (place[0] + place[2]) / 2, bounds[0]
    room = 2 * min(centre, size[0] - centre) / max(one[2] - one[0] for one in bounds)
    across = min((place[2] - place[0]) / (own[2] - own[0]), room)
    down = min(
        (place[3] - place[1]) / (own[3] - own[1]), across / _NARROWEST, size[1] / (bottom - top)
    )
    across, height = min(across, down / _NARROWEST), round(down * (bottom - top))
    upper = round((place[1] + place[3]) / 2 - down * ((own[1] + own[3]) / 2 - top))
    upper = min(max(upper, 0), size[1] - height)
    if height < MIN_LETTER_HEIGHT:
        fix = "Choose larger text or a shorter value, or raise `max_side`."
        raise InputError(f"The letters would be {height} pixels high, and unreadable.", fix=fix)
    masks = []
    for text, (left, _, right, _) in zip(texts, bounds, strict=True):
        large = Image.new("L", (right - left, bottom - top))
        ImageDraw.Draw(large).text((-left, -top), text, 255, font, stroke_width=stroke)
        width, mask = max(1, round(across * large.width)), Image.new("L", size)
        corner = (place[0] + place[2] - width) // 2, upper
        mask.paste(large.resize((width, height), Image.Resampling.LANCZOS), corner)
        masks.append(mask.filter(ImageFilter.GaussianBlur(height / 80)))  # as soft as a lens
    return masks
