"""A share's price in a trading app."""

import math
from collections.abc import Sequence
from itertools import pairwise

from venire.builders.scenes.canvas import Canvas
from venire.builders.scenes.colours import WHITE, Palette, mix
from venire.builders.scenes.geometry import Box
from venire.specs.scenes import PriceChart

_RED, _GREEN, _GREY = "#e0353b", "#12995a", "#7d8590"
_CARDS = {
    "area": Box(36, 56, 476, 456),
    "line": Box(76, 32, 436, 480),
    "candles": Box(24, 84, 488, 428),
}


def paint(canvas: Canvas, scene: PriceChart, palette: Palette) -> None:
    card = _CARDS[scene.style]
    canvas.card(card, palette.paper, 22)
    inner = card.inset(26, 24)
    _header(canvas, scene, palette, inner)

    plot = Box(inner.left + 4, inner.top + 112, inner.right - 62, inner.bottom - 6)
    ticks = _ticks(scene.prices)

    def height(price: float) -> float:
        return plot.bottom - plot.height * (price - ticks[0]) / (ticks[-1] - ticks[0])

    colour = _colour(scene, scene.prices[-1] - scene.prices[0])
    step = plot.width / (len(scene.prices) - 1)
    points = [(plot.left + step * day, height(price)) for day, price in enumerate(scene.prices)]
    if scene.style == "area":
        floor = [(plot.right, plot.bottom), (plot.left, plot.bottom)]
        canvas.polygon(points + floor, mix(colour, palette.paper, 0.7))

    decimals = 0 if all(tick.is_integer() for tick in ticks) else 2
    for tick in ticks:
        y = height(tick)
        canvas.rectangle(Box(plot.left, y, plot.right, y + 1), palette.rule)
        label = Box(plot.right + 8, y - 9, inner.right + 10, y + 9)
        canvas.text(f"{tick:.{decimals}f}", label, palette.muted, 14)

    if scene.style == "candles":
        days = zip(pairwise(scene.prices), plot.columns(len(scene.prices) - 1), strict=True)
        for (opened, closed), slot in days:
            top, bottom = sorted((height(opened), height(closed)))
            _candle(canvas, slot, top, bottom, _colour(scene, closed - opened))
        return

    canvas.line(points, colour, 4)
    canvas.disc(points[-1], 7, colour)
    canvas.disc(points[-1], 3, palette.paper)


def _header(canvas: Canvas, scene: PriceChart, palette: Palette, inner: Box) -> None:
    first, last = scene.prices[0], scene.prices[-1]
    canvas.text(scene.title, inner.band(0, 30), palette.ink, 22, "Sans", "left")
    row = inner.band(38, 46)
    price = row._replace(right=row.right - 142)
    canvas.text(f"{last:,.2f}", price, palette.ink, 40, "Sans-Bold", "left")
    badge = row._replace(left=row.right - 130).inset(0, 4)
    canvas.rectangle(badge, _colour(scene, last - first), 10)
    change = f"{last / first - 1:+.1%}".replace("-", "−") if last != first else "0.0%"
    canvas.text(change, badge.inset(6, 4), WHITE, 21, "Sans-Bold")


def _candle(canvas: Canvas, slot: Box, top: float, bottom: float, colour: str) -> None:
    """The body runs from one close to the next. The wick is ornament."""
    x, wick = slot.centre[0], min(3 + (bottom - top) / 4, 10)
    canvas.line([(x, max(top - wick, slot.top)), (x, min(bottom + wick, slot.bottom))], colour, 2)
    body = Box.around((x, (top + bottom) / 2), min(slot.width * 0.68, 30), max(bottom - top, 2))
    canvas.rectangle(body, colour)


def _colour(scene: PriceChart, change: float) -> str:
    if change == 0:
        return _GREY
    return _RED if (change > 0) == (scene.rise == "red") else _GREEN


def _ticks(prices: Sequence[float]) -> list[float]:
    """Up to six round prices that enclose the data. Worked in cents, so that labels are exact."""
    low, high = round(min(prices) * 100), round(max(prices) * 100)
    if low == high:
        low, high = low - 1, high + 1
    steps = (digit * 10**power for power in range(8) for digit in (1, 2, 5))
    step = next(step for step in steps if math.ceil(high / step) - low // step <= 5)
    return [index * step / 100 for index in range(low // step, math.ceil(high / step) + 1)]
