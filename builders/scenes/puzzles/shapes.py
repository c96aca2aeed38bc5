"""The things that object scenes show. Each can be named from its outline alone."""

import math
from collections.abc import Callable

from venire.builders.scenes.canvas import Canvas
from venire.builders.scenes.colours import BLACK, mix
from venire.builders.scenes.geometry import Box, Point, polar


def _regular(corners: int, reach: Callable[[int], float] = lambda _: 1) -> list[Point]:
    return [polar((0, 0), reach(at), at / corners) for at in range(corners)]


def _heart() -> list[Point]:
    turns = [math.tau * at / 60 for at in range(60)]
    depths = [-sum(k * math.cos(n * t) for n, k in enumerate((13, -5, -2, -1), 1)) for t in turns]
    return [(math.sin(t) ** 3, (depth - 2.5) / 16) for t, depth in zip(turns, depths, strict=True)]


def _cross() -> list[Point]:
    arm = [(-0.34, -0.95), (0.34, -0.95), (0.34, -0.34)]
    turns = ((1, 0), (0, 1), (-1, 0), (0, -1))
    return [(x * cos - y * sin, x * sin + y * cos) for cos, sin in turns for x, y in arm]


_OUTLINES = {
    "circle": _regular(48, lambda _: 0.9),
    "square": [(-0.8, -0.8), (0.8, -0.8), (0.8, 0.8), (-0.8, 0.8)],
    "triangle": [(0, -0.88), (0.98, 0.82), (-0.98, 0.82)],
    "star": _regular(10, lambda at: 0.48 if at % 2 else 1),
    "heart": _heart(),
    "cross": _cross(),
}
SHAPES = tuple(_OUTLINES)


def plural(shape: str) -> str:
    return shape + ("es" if shape.endswith("s") else "s")


def draw_shape(canvas: Canvas, shape: str, centre: Point, radius: float, colour: str) -> Box:
    """Draw a shape and return its box. A darker edge sets a pale colour off from the ground."""
    points = [(centre[0] + x * radius, centre[1] + y * radius) for x, y in _OUTLINES[shape]]
    canvas.polygon(points, colour)
    canvas.outline(points, mix(colour, BLACK, 0.35), 1.5)
    return Box.around(centre, 2 * radius + 2, 2 * radius + 2)
