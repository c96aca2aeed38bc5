"""Points and boxes, in pixels of the finished image."""

import math
from collections.abc import Iterable
from typing import NamedTuple

SIZE = 512

Point = tuple[float, float]


def polar(centre: Point, radius: float, turns: float) -> Point:
    """The point that lies `turns` of a full turn clockwise from twelve o'clock."""
    angle = math.tau * turns
    return centre[0] + radius * math.sin(angle), centre[1] - radius * math.cos(angle)


class Box(NamedTuple):
    """A rectangle. Its right and bottom edges lie just outside it."""

    left: float
    top: float
    right: float
    bottom: float

    @classmethod
    def around(cls, centre: Point, width: float, height: float) -> "Box":
        x, y = centre
        return cls(x - width / 2, y - height / 2, x + width / 2, y + height / 2)

    @classmethod
    def enclosing(cls, boxes: Iterable["Box"]) -> "Box":
        lefts, tops, rights, bottoms = zip(*boxes, strict=True)
        return cls(min(lefts), min(tops), max(rights), max(bottoms))

    @classmethod
    def through(cls, points: Iterable[Point], margin: float) -> "Box":
        return cls.enclosing(cls.around(point, 2 * margin, 2 * margin) for point in points)

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def centre(self) -> Point:
        return (self.left + self.right) / 2, (self.top + self.bottom) / 2

    def inset(self, x: float, y: float) -> "Box":
        return Box(self.left + x, self.top + y, self.right - x, self.bottom - y)

    def band(self, offset: float, height: float) -> "Box":
        """A strip of the full width, which starts `offset` below the top."""
        return Box(self.left, self.top + offset, self.right, self.top + offset + height)

    def columns(self, count: int) -> list["Box"]:
        step = self.width / count
        lefts = (self.left + step * index for index in range(count))
        return [Box(left, self.top, left + step, self.bottom) for left in lefts]

    def rows(self, count: int) -> list["Box"]:
        step = self.height / count
        return [self.band(step * index, step) for index in range(count)]
