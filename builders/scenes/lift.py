"""A lift's panel of buttons."""

import math

from venire.builders.scenes.canvas import Canvas
from venire.builders.scenes.colours import BLACK, WHITE, Palette, mix
from venire.builders.scenes.details import screw
from venire.builders.scenes.geometry import SIZE, Box
from venire.specs.scenes import LiftPanel

_AMBER = "#ffb52e"
_DISPLAY = "#14161b"
_ABOVE, _BELOW, _BESIDE = 100, 26, 30  # the plate's margins around the buttons


def paint(canvas: Canvas, scene: LiftPanel, palette: Palette) -> None:
    rows = math.ceil(scene.buttons / scene.columns)
    pitch = min(88, 344 // rows, 396 // scene.columns)
    width, height = pitch * scene.columns, pitch * rows
    plate = Box.around((SIZE / 2, SIZE / 2), width + 2 * _BESIDE, height + _ABOVE + _BELOW)
    metal = mix(palette.paper, palette.ink, 0.14)
    canvas.card(plate, metal, 14)
    canvas.frame(plate, mix(metal, WHITE, 0.35), 14, 2)
    corners = plate.inset(15, 15)
    for x in (corners.left, corners.right):
        for y in (corners.top, corners.bottom):
            screw(canvas, (x, y))

    _display(canvas, Box.around((SIZE / 2, plate.top + 56), min(width - 4, 150), 56), scene.lit)
    grid = plate.inset(_BESIDE, 0).band(_ABOVE, height)
    cells = [cell for row in reversed(grid.rows(rows)) for cell in row.columns(scene.columns)]
    for floor, cell in zip(scene.floors, cells, strict=False):
        lit = floor == scene.lit
        rim = cell.inset(pitch * 0.09, pitch * 0.09)
        face = rim.inset(2.5, 2.5)
        colours = (
            mix(_AMBER, BLACK, 0.25) if lit else mix(metal, palette.ink, 0.4),
            _AMBER if lit else palette.paper,
        )
        for box, colour in zip((rim, face), colours, strict=True):
            if scene.style == "round":
                canvas.disc(box.centre, box.width / 2, colour)
            else:
                canvas.rectangle(box, colour, box.width / 6)
        ink = _DISPLAY if lit else palette.ink
        canvas.text(str(floor), face.inset(3, 3), ink, pitch * 0.36, "Sans-Bold")


def _display(canvas: Canvas, box: Box, floor: int | None) -> None:
    canvas.rectangle(box, _DISPLAY, 8)
    x, y = box.centre
    if floor is not None:
        canvas.text(str(floor), Box(x - 8, y - 20, x + 36, y + 20), _AMBER, 34, "SansMono-Bold")
        x -= 24
    canvas.polygon([(x - 10, y + 9), (x + 10, y + 9), (x, y - 10)], _AMBER)
