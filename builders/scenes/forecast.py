"""Temperatures in a weather app."""

import math

from venire.builders.scenes.canvas import Canvas
from venire.builders.scenes.colours import Palette
from venire.builders.scenes.details import WEEKDAYS
from venire.builders.scenes.geometry import SIZE, Box, Point
from venire.specs.scenes import Forecast

_SUN, _CLOUD, _RAIN = "#f7b32b", "#aab8c9", "#4a90d9"


def paint(canvas: Canvas, scene: Forecast, palette: Palette) -> None:
    later = scene.celsius[1:]
    card = Box.around((SIZE / 2, SIZE / 2), 416, 400 if later else 240)
    canvas.card(card, palette.paper, 30)
    inner = card.inset(30, 28)
    canvas.text(scene.place, inner.band(0, 36), palette.ink, 28, "Sans-Bold", "left")
    canvas.text("Monday", inner.band(38, 24), palette.muted, 17, "Sans", "left")
    today = inner.band(76, 104)._replace(right=inner.right - 124)
    reading = f"{_degrees(scene.celsius[0], scene)}{scene.unit}"
    canvas.text(reading, today, palette.accent, 76, "Sans-Bold", "left")
    _symbol(canvas, scene, (inner.right - 54, today.centre[1]), 52)
    if not later:
        return
    canvas.rectangle(inner.band(202, 1), palette.rule)
    slots = inner.band(220, 124).columns(len(later))
    for day, celsius, slot in zip(WEEKDAYS[1:], later, slots, strict=False):
        canvas.text(day, slot.band(0, 24), palette.muted, 17)
        _symbol(canvas, scene, slot.band(34, 50).centre, 22)
        canvas.text(_degrees(celsius, scene), slot.band(92, 30), palette.ink, 23, "Sans-Bold")


def _degrees(celsius: float, scene: Forecast) -> str:
    value = celsius if scene.unit == "C" else celsius * 9 / 5 + 32
    return f"{math.floor(value + 0.5)}°".replace("-", "−")


def _symbol(canvas: Canvas, scene: Forecast, centre: Point, radius: float) -> None:
    def at(x: float, y: float) -> Point:
        return centre[0] + x * radius, centre[1] + y * radius

    if scene.sky == "sun":
        canvas.disc(centre, radius * 0.52, _SUN)
        for ray in range(8):
            x, y = math.cos(math.tau * ray / 8), math.sin(math.tau * ray / 8)
            canvas.line([at(0.74 * x, 0.74 * y), at(0.95 * x, 0.95 * y)], _SUN, radius / 8)
        return
    canvas.line([at(-0.6, 0.12), at(0.6, 0.12)], _CLOUD, radius * 0.66)
    canvas.disc(at(-0.2, -0.24), radius * 0.48, _CLOUD)
    canvas.disc(at(0.34, -0.12), radius * 0.34, _CLOUD)
    if scene.sky == "rain":
        for x in (-0.4, 0.05, 0.5):
            canvas.line([at(x, 0.64), at(x - 0.12, 0.94)], _RAIN, radius / 9)
