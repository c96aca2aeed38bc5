"""A vehicle's number plate."""

from venire.builders.scenes.canvas import Canvas
from venire.builders.scenes.colours import BLACK, WHITE, Palette, mix
from venire.builders.scenes.details import screw
from venire.builders.scenes.geometry import SIZE, Box
from venire.specs.scenes import NumberPlate

_PLATE_AND_INK = {
    "white": ("#f8f8f4", "#1b2a55"),
    "blue": ("#1546a8", "#ffffff"),
    "yellow": ("#f7c91e", "#17171a"),
    "green": ("#8fdba0", "#17171a"),
}
_RUBBER = "#1d2026"


def paint(canvas: Canvas, scene: NumberPlate, palette: Palette) -> None:
    if scene.style == "car":
        _car(canvas, palette)
        box = Box(146, 272, 366, 342)
    else:
        box = Box(32, 170, 480, 342)
    colour, ink = _PLATE_AND_INK[scene.colour]
    unit = box.height / 20
    canvas.card(box, colour, 2 * unit)
    canvas.frame(box.inset(unit, unit), ink, 1.3 * unit, unit * 0.45)
    canvas.text(scene.number, box.inset(3 * unit, 4 * unit), ink, 11 * unit, "SansMono-Bold")
    if scene.style == "close":
        for x in (box.left + 90, box.right - 90):
            screw(canvas, (x, box.top + 26))
            screw(canvas, (x, box.bottom - 26))


def _car(canvas: Canvas, palette: Palette) -> None:
    """Seen from behind."""
    body, shade = palette.accent, mix(palette.accent, BLACK, 0.3)
    canvas.rectangle(Box(0, 424, SIZE, SIZE), mix(palette.pattern, _RUBBER, 0.55))
    canvas.rectangle(Box(40, 438, 472, 458), mix(palette.pattern, _RUBBER, 0.8), 10)
    for x in (106, 406):
        canvas.rectangle(Box.around((x, 404), 70, 92), _RUBBER, 14)
    for x in (58, 454):
        canvas.rectangle(Box.around((x, 186), 48, 28), shade, 11)
    cabin = [(96, 214), (142, 96), (370, 96), (416, 214)]
    canvas.polygon(cabin, body)
    canvas.line(cabin, body, 30)
    glass = [(122, 190), (154, 108), (358, 108), (390, 190)]
    canvas.polygon(glass, "#26323f")
    canvas.line([*glass, glass[0]], "#26323f", 10)
    canvas.polygon([(196, 194), (246, 104), (286, 104), (236, 194)], "#384859")
    canvas.rectangle(Box(48, 204, 464, 396), body, 44)
    canvas.rectangle(Box(42, 356, 470, 406), shade, 20)
    canvas.line([(150, 222), (362, 222)], mix(body, WHITE, 0.25), 2)
    for x in (98, 414):
        canvas.rectangle(Box.around((x, 258), 72, 44), "#c72c30", 14)
        canvas.rectangle(Box.around((x, 266), 50, 9), "#f6d9c8", 4)
    canvas.disc((256, 246), 11, "#d9dde2")
    canvas.disc((256, 246), 7, shade)
