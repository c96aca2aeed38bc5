"""A ticket for an event or a journey."""

from venire.builders.scenes.canvas import Canvas
from venire.builders.scenes.colours import Palette
from venire.builders.scenes.details import barcode
from venire.builders.scenes.geometry import Box
from venire.specs.scenes import Ticket


def paint(canvas: Canvas, scene: Ticket, palette: Palette) -> None:
    if scene.style == "stub":
        card = Box(20, 132, 492, 380)
        body = Box(44, 150, 358, 362)
        seat, bars = Box(392, 176, 482, 236), Box(394, 280, 480, 340)
        holes = [(382, y) for y in range(142, 376, 12)]
    else:
        card = Box(86, 36, 426, 476)
        body = Box(106, 56, 406, 268)
        seat, bars = Box(106, 276, 406, 336), Box(130, 380, 382, 450)
        holes = [(x, 356) for x in range(94, 424, 12)]
    canvas.card(card, palette.paper, 16)
    for hole in holes:
        canvas.disc(hole, 2.5, palette.wall)

    banner = body.band(0, 66)
    canvas.rectangle(banner, palette.accent, 8)
    canvas.heading(scene.event, banner.inset(10, 6), palette.paper, 25, "Serif-Bold")
    _field(canvas, body.band(84, 66), "DATE", _date(scene), palette)
    _field(canvas, body.band(158, 54), "TIME", _time(scene), palette)
    _field(canvas, seat, "SEAT", scene.seat, palette)
    barcode(canvas, bars, scene.event)


def _field(canvas: Canvas, box: Box, name: str, value: str, palette: Palette) -> None:
    canvas.text(name, box.band(0, 16), palette.muted, 13)
    below = box._replace(top=box.top + 18)
    canvas.text(value, below, palette.ink, below.height * 0.78, "SansMono-Bold")


def _date(scene: Ticket) -> str:
    date = scene.date
    parts = {"y": f"{date.year:04}", "m": f"{date.month:02}", "d": f"{date.day:02}"}
    return "/".join(parts[letter] for letter in scene.order)


def _time(scene: Ticket) -> str:
    if scene.clock == 24:
        return f"{scene.hour:02}:{scene.minute:02}"
    return f"{scene.hour % 12 or 12}:{scene.minute:02} {'AM' if scene.hour < 12 else 'PM'}"
