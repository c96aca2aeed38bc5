"""An envelope with a gift of money."""

from venire.builders.scenes.canvas import Canvas
from venire.builders.scenes.colours import BLACK, Palette, mix
from venire.builders.scenes.details import money
from venire.builders.scenes.geometry import Box, Point
from venire.specs.scenes import GiftEnvelope

_PAPER_AND_INK = {
    "red": ("#c9202b", "#ffe19a"),
    "white": ("#fbfaf6", "#3b3a40"),
    "gold": ("#e2b550", "#47300a"),
    "blue": ("#27508f", "#f3ead2"),
    "black": ("#232327", "#e6d5a3"),
}
_NOTE, _NOTE_INK = "#e6e4cd", "#3d4f47"


def paint(canvas: Canvas, scene: GiftEnvelope, palette: Palette) -> None:
    paper, ink = _PAPER_AND_INK[scene.colour]
    upright = scene.style == "upright"
    front = Box(134, 176, 378, 480) if upright else Box(56, 232, 456, 460)
    x, top = front.centre[0], front.top
    flap = (
        [(front.left + 14, 44), (front.right - 14, 44)]
        if upright
        else [(front.left + 14, top - 84), (x, 48), (front.right - 14, top - 84)]
    )
    canvas.polygon([(front.left, top + 9), *flap, (front.right, top + 9)], mix(paper, BLACK, 0.18))

    note = Box.around((x, top - 42), 184 if upright else 208, 124)
    canvas.rectangle(note, _NOTE, 4)
    canvas.frame(note.inset(7, 7), _NOTE_INK, 2, 2)
    canvas.frame(note.inset(12, 12), mix(_NOTE_INK, _NOTE, 0.6))
    amount = money(scene.amount, scene.currency)
    canvas.text(amount, note.inset(22, 0).band(24, 66), _NOTE_INK, 50, "Serif-Bold")

    canvas.card(front, paper, 6)
    canvas.frame(front.inset(12, 12), mix(ink, paper, 0.35), 3, 1.4)
    seal = (x, top + front.height * 0.3)
    _rosette(canvas, seal, ink, paper)
    words = front.inset(22, 0).band(front.height * 0.54, 72)
    canvas.heading(scene.message, words, ink, 28, "Serif")


def _rosette(canvas: Canvas, centre: Point, ink: str, paper: str) -> None:
    x, y = centre
    for radius, colour in ((32, ink), (30, paper)):
        canvas.disc(centre, radius, colour)
    for dx, dy in ((-11, 0), (11, 0), (0, -11), (0, 11)):
        canvas.disc((x + dx, y + dy), 9, ink)
    canvas.disc(centre, 6, paper)
