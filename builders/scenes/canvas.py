"""An anti-aliased drawing surface, with text that shrinks to fit its box."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from PIL import Image, ImageDraw, ImageFilter, ImageFont

from venire._util.errors import InputError
from venire.builders.scenes import fonts
from venire.builders.scenes.colours import BLACK
from venire.builders.scenes.geometry import SIZE, Box, Point

Align = Literal["left", "centre", "right"]

MIN_FONT_SIZE = 11

_SCALE = 3
_CAP_HEIGHT = 0.73  # of DejaVu, as a share of the font size
_SHADOW_BLUR = 7


@dataclass(frozen=True)
class Label:
    """A line of text as it was drawn. `box` is tight around its ink."""

    text: str
    box: Box
    size: int


class Canvas:
    """Draws at several times the final size (supersampling). All arguments are in final pixels."""

    def __init__(self, colour: str) -> None:
        self.labels: list[Label] = []
        self._image = Image.new("RGB", (SIZE * _SCALE, SIZE * _SCALE), colour)
        self._draw = ImageDraw.Draw(self._image)

    def image(self) -> Image.Image:
        """The finished image. Plain averaging keeps an edit from touching pixels beside it."""
        return self._image.reduce(_SCALE)

    def rectangle(self, box: Box, colour: str, radius: float = 0) -> None:
        self._draw.rounded_rectangle(_corners(box), round(radius * _SCALE), colour)

    def frame(self, box: Box, colour: str, radius: float = 0, width: float = 1) -> None:
        self._draw.rounded_rectangle(
            _corners(box), round(radius * _SCALE), outline=colour, width=round(width * _SCALE)
        )

    def disc(self, centre: Point, radius: float, colour: str) -> None:
        self._draw.ellipse(_corners(Box.around(centre, 2 * radius, 2 * radius)), colour)

    def polygon(self, points: Sequence[Point], colour: str) -> None:
        self._draw.polygon(_scaled(points), colour)

    def line(self, points: Sequence[Point], colour: str, width: float = 1) -> None:
        """A line through the points, with round ends and joints."""
        self._draw.line(_scaled(points), colour, round(width * _SCALE))
        for point in points:
            self.disc(point, width / 2, colour)

    def outline(self, points: Sequence[Point], colour: str, width: float) -> None:
        """A closed line so thin that its joints need no rounding."""
        self._draw.line(_scaled([*points, points[0]]), colour, round(width * _SCALE))

    def card(self, box: Box, colour: str, radius: float = 0) -> None:
        """A rectangle that casts a soft shadow on what has been drawn so far."""
        margin = 3 * _SHADOW_BLUR
        width, height = round(box.width) + 2 * margin, round(box.height) + 2 * margin
        mask = Image.new("L", (width, height))
        inner = (margin, margin, width - margin, height - margin)
        ImageDraw.Draw(mask).rounded_rectangle(inner, round(radius), 70)
        mask = mask.filter(ImageFilter.GaussianBlur(_SHADOW_BLUR))
        mask = mask.resize((width * _SCALE, height * _SCALE), Image.Resampling.NEAREST)
        corner = (round(box.left - margin) * _SCALE, round(box.top - margin + 6) * _SCALE)
        self._image.paste(BLACK, corner, mask)
        self.rectangle(box, colour, radius)

    def text(
        self,
        text: str,
        box: Box,
        colour: str,
        size: float,
        face: fonts.Face = "Sans",
        align: Align = "centre",
    ) -> Box:
        """One line inside `box`, at `size` or as much smaller as it takes. Returns its ink."""
        fonts.check_drawable(text, face)
        fitted, ink = self._fit(text, box, face, int(size))
        slack = (box.width - ink.width) * {"left": 0, "centre": 0.5, "right": 1}[align]
        x = box.left + slack - ink.left
        # Centring the capitals, not the ink, gives neighbouring labels one baseline.
        y = box.centre[1] + fitted * _CAP_HEIGHT / 2
        y = min(max(y, box.top - ink.top), box.bottom - ink.bottom)
        self._draw.text(_scaled([(x, y)])[0], text, colour, _font(face, fitted), anchor="ls")
        drawn = Box(x + ink.left, y + ink.top, x + ink.right, y + ink.bottom)
        self.labels.append(Label(text, drawn, fitted))
        return drawn

    def heading(self, text: str, box: Box, colour: str, size: float, face: fonts.Face) -> None:
        """Centred text, which takes two lines where one is too short for it."""
        fonts.check_drawable(text, face)
        lines = self._wrap(text, box.width, face, int(size))
        rows = list(zip(lines, box.rows(len(lines)), strict=True))
        shared = min(self._fit(line, row, face, int(size))[0] for line, row in rows)
        for line, row in rows:
            self.text(line, row, colour, shared, face)

    def _wrap(self, text: str, width: float, face: fonts.Face, size: int) -> tuple[str, ...]:
        length = _font(face, size).getlength
        if length(text) <= width * _SCALE:
            return (text,)
        lines = min(line_breaks(text), key=lambda lines: max(map(length, lines)))
        smallest = _font(face, MIN_FONT_SIZE)
        if all(smallest.getlength(line) <= (width - 2) * _SCALE for line in lines):
            return lines
        # Breaking a word is better than shrinking it until nobody can read it.
        middle = len(text) // 2
        return text[:middle].rstrip(), text[middle:].lstrip()

    def _fit(self, text: str, box: Box, face: fonts.Face, size: int) -> tuple[int, Box]:
        """The largest size that fits, and the ink's extent from the start of the baseline."""
        while True:
            extent = _font(face, size).getbbox(text, anchor="ls")
            ink = Box(*(edge / _SCALE for edge in extent))
            excess = max(ink.width / box.width, ink.height / box.height)
            if excess <= 1:
                return size, ink
            if size <= MIN_FONT_SIZE:
                raise InputError(
                    "A text is too long for its place in the scene, and would be unreadable.",
                    where=f"the scene text {text!r}",
                    fix="Shorten it.",
                )
            size = max(MIN_FONT_SIZE, int(size / excess))


def line_breaks(text: str) -> list[tuple[str, ...]]:
    """Every way to set a text on one line, or on two that break at a space."""
    return [(text,), *((text[:at], text[at + 1 :]) for at, char in enumerate(text) if char == " ")]


def text_width(text: str, face: fonts.Face, size: int) -> float:
    return _font(face, size).getlength(text) / _SCALE


def _font(face: fonts.Face, size: int) -> ImageFont.FreeTypeFont:
    return fonts.load(face, size * _SCALE)


def _scaled(points: Sequence[Point]) -> list[tuple[int, int]]:
    return [(round(x * _SCALE), round(y * _SCALE)) for x, y in points]


def _corners(box: Box) -> tuple[int, int, int, int]:
    """Pillow counts a shape's last row and column as inside it."""
    left, top, right, bottom = (round(edge * _SCALE) for edge in box)
    return left, top, max(left, right - 1), max(top, bottom - 1)
