"""The pixels of a chart's texts and swatches, and how two of them change places."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import atan2, degrees
from typing import Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw
from scipy import ndimage

from venire.builders.probes.photos.region import PixelBox
from venire.providers.ocr import TextLine

Pixels = NDArray[np.int16]  # rows, columns and RGB
Mask = NDArray[np.bool_]

INK = 40  # how far a level of a stroke lies from the background
_FAINT = 12  # and of a stroke's smoothed edge; less is a JPEG's noise
_PAD, _CLEARANCE = 6, 2
_LEVEL_DEGREES = 12
_EIGHT_WAYS = np.ones((3, 3), bool)


@dataclass(frozen=True, eq=False)
class Ink:
    """Some strokes on a plain background, each pixel by its row and column."""

    rows: NDArray[np.intp]
    columns: NDArray[np.intp]
    background: Pixels

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        rows, columns = [one.rows for one in parts], [one.columns for one in parts]
        return cls(np.concatenate(rows), np.concatenate(columns), parts[0].background)

    @cached_property
    def box(self) -> PixelBox:
        left, top = int(self.columns.min()), int(self.rows.min())
        return left, top, int(self.columns.max()) + 1, int(self.rows.max()) + 1

    @property
    def centre(self) -> tuple[float, float]:
        left, top, right, bottom = self.box
        return (left + right) / 2, (top + bottom) / 2

    @property
    def height(self) -> int:
        return self.box[3] - self.box[1]

    @property
    def baseline(self) -> int:
        """Of one line of text: the last row before only descenders are left."""
        counts = np.bincount(self.rows - self.box[1])
        return self.box[1] + int(np.flatnonzero(counts >= counts.max() / 2)[-1])

    def moved(self, across: int, down: int) -> "Ink":
        return Ink(self.rows + down, self.columns + across, self.background)

    def mask(self, shape: tuple[int, ...], reach: int = 0) -> Mask:
        mask = np.zeros(shape[:2], bool)
        mask[self.rows, self.columns] = True
        return ndimage.binary_dilation(mask, _EIGHT_WAYS, reach) if reach else mask


Move = tuple[Ink, tuple[int, int]]  # across and down


def slant(line: TextLine) -> float:
    """Degrees by which it runs downwards; 0 for a level line."""
    (x0, y0), (x1, y1) = line.corners[:2]
    angle = degrees(atan2(y1 - y0, x1 - x0))
    return angle if abs(angle) > _LEVEL_DEGREES else 0.0


def ink_of(pixels: Pixels, line: TextLine) -> Ink | None:
    """The strokes that lie inside a line's outline. An axis or a bar that reaches in does not."""
    xs, ys = zip(*line.corners, strict=True)
    left, top = max(int(min(xs)) - _PAD, 0), max(int(min(ys)) - _PAD, 0)
    patch = pixels[top : int(max(ys)) + _PAD, left : int(max(xs)) + _PAD]
    outline = Image.new("1", (patch.shape[1], patch.shape[0]))
    ImageDraw.Draw(outline).polygon([(x - left, y - top) for x, y in line.corners], 1)
    if not (inside := np.asarray(outline)).any():
        return None
    colours, counts = np.unique(patch[inside], axis=0, return_counts=True)
    background = colours[counts.argmax()]
    strokes, count = ndimage.label(distance(patch, background) > INK, _EIGHT_WAYS)
    within, sizes = (np.bincount(strokes[at].ravel(), minlength=count + 1) for at in (inside, ...))
    rows, columns = np.nonzero((within > 0.8 * sizes)[strokes] & (strokes > 0))
    return Ink(rows + top, columns + left, background) if len(rows) else None


def distance(pixels: Pixels, colour: Pixels) -> Pixels:
    found: Pixels = np.abs(pixels - colour).max(axis=-1)
    return found


def rearranged(pixels: Pixels, moves: Sequence[Move]) -> Pixels | None:
    """With each piece lifted, and put down in its new place. None if something is in the way."""
    canvas, (height, width) = pixels.copy(), pixels.shape[:2]
    lifted = []
    for ink, _ in moves:
        # With its smoothed edge, which is two pixels wide on a coloured screen font.
        faint = ink.mask(pixels.shape, 2) & (distance(pixels, ink.background) <= INK)
        lifted.append(np.nonzero(ink.mask(pixels.shape) | faint))
        canvas[lifted[-1]] = ink.background
    for ink, step in moves:
        left, top, right, bottom = (there := ink.moved(*step)).box
        if min(left, top) < 0 or right > width or bottom > height:
            return None
        if (distance(canvas[there.mask(pixels.shape, _CLEARANCE)], ink.background) > _FAINT).any():
            return None
    for (_, step), (rows, columns) in zip(moves, lifted, strict=True):
        to = rows + step[1], columns + step[0]
        seen = (to[0] >= 0) & (to[0] < height) & (to[1] >= 0) & (to[1] < width)
        canvas[to[0][seen], to[1][seen]] = pixels[rows[seen], columns[seen]]
    return canvas


def stands_alone(pixels: Pixels, ink: Ink, reach: int) -> bool:
    """Whether no other stroke is near, such as a part of the same label that OCR has missed."""
    near = ink.mask(pixels.shape, reach) & ~ink.mask(pixels.shape, 1)
    return not (distance(pixels[near], ink.background) > INK).any()
