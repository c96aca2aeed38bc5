"""What is known of a chart: its texts, its categories with their values, and its legend."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import mean
from typing import Literal

import numpy as np

from venire.builders.probes.charts.ink import Ink, Move, Pixels, distance
from venire.builders.probes.charts.words import MAGNITUDES, magnitude, parse_number
from venire.providers.ocr import TextLine

# Of labels beside their bars, under them, or on one line with their values.
Alignment = Literal["right", "left", "below", "slanted", "inline"]

SAME_COLOUR = 12  # levels
_IN_A_COLUMN = 3  # pixels
_BAR_REACH, _BEFORE_TEXT = 14, 5  # pixels from a number to its bar


@dataclass(frozen=True, eq=False)
class Text:
    """One line, or the lines of one label."""

    lines: tuple[TextLine, ...]
    inks: tuple[Ink, ...]
    ink: Ink

    @property
    def text(self) -> str:
        return " ".join(line.text for line in self.lines)

    @property
    def score(self) -> float:
        return min(line.score for line in self.lines)

    @property
    def number(self) -> str | None:
        return parse_number(self.text)

    @property
    def amount(self) -> float:
        """Of a text that has a number: 1.4e9 for `1.4 billion`."""
        return float(str(self.number)) * MAGNITUDES[magnitude(self.text).strip()]


@dataclass(frozen=True, eq=False)
class Category:
    label: Text
    values: tuple[Text, ...]  # from the left or the top; none unless they surely belong to it
    bullet: Ink | None = None  # this and the next, of an inline label
    grows_left: bool = False


@dataclass(frozen=True)
class Axis:
    alignment: Alignment
    categories: list[Category]

    @property
    def across(self) -> bool:
        """Whether its labels follow each other from left to right."""
        return self.alignment in ("below", "slanted")

    def values_fit_the_marks(self) -> bool:
        """Whether lone numbers stand where such values would, unlike ticks or sample sizes."""
        values = [one.values[0] for one in self.categories if len(one.values) == 1]
        if self.alignment == "inline" or len(values) < 2 or min(v.amount for v in values) < 0:
            return True
        lefts, _, rights, _ = zip(*(one.ink.box for one in values), strict=True)
        middles = [one.ink.centre[0] for one in values]
        if not self.across and min(map(np.ptp, (lefts, middles, rights))) <= _IN_A_COLUMN:
            return not in_even_steps([one.amount for one in values], 3)
        reach = [-one.ink.centre[1] for one in values] if self.across else middles
        clearly = 0.15 * max(one.amount for one in values)
        placed = list(zip(values, reach, strict=True))
        return all(x > y + 1 for a, x in placed for b, y in placed if a.amount > b.amount + clearly)

    def swap(self, one: Category, other: Category) -> tuple[Move, ...]:
        return *self._move(one.label, other), *self._move(other.label, one)

    def _move(self, label: Text, to: Category) -> tuple[Move, ...]:
        """What puts a label in the place of another."""
        new, old = label.ink, to.label.ink
        if self.across:
            across = position(to.label, self.alignment) - position(label, self.alignment)
            return ((new, (round(across), 0)),)
        edge = 2 if self.alignment == "right" or to.grows_left else 0
        first, second = (mean(line.baseline for line in text.inks) for text in (label, to.label))
        moved = new, (old.box[edge] - new.box[edge], round(second - first))
        if self.alignment != "inline":
            return (moved,)
        wider = (new.box[2] - new.box[0]) - (old.box[2] - old.box[0])
        value = to.values[0].ink, (0 if to.grows_left else wider, 0)
        return moved, value, *([(to.bullet, (-wider * to.grows_left, 0))] if to.bullet else [])


@dataclass(frozen=True, eq=False)
class ChartSeries:
    label: Text
    swatch: Ink
    colour: Pixels


@dataclass(frozen=True)
class Chart:
    pixels: Pixels
    texts: list[Text]
    axis: Axis | None
    legend: list[ChartSeries]

    @property
    def categories(self) -> list[Category]:
        return self.axis.categories if self.axis else []

    def series_of(self, category: Category) -> dict[ChartSeries, Text]:
        """Its values by the colour of their bars, if each has a series of its own."""
        found = {self._series_at(value): value for value in category.values}
        sure = None not in found and len(found) == len(category.values)
        return {series: value for series, value in found.items() if series and sure}

    def _series_at(self, value: Text) -> ChartSeries | None:
        """The bar that a number lies on, or else the one that ends at it."""
        assert self.axis
        left, top, right, bottom = value.ink.box
        x, y = map(int, value.ink.centre)
        for offset in range(_BAR_REACH):
            at = (x, bottom + offset) if self.axis.across else (left - offset - _BEFORE_TEXT, y)
            block = self.pixels[max(at[1], 0) : at[1] + 3, max(at[0], 0) : at[0] + 3]
            for series in self.legend if block.size else ():
                if (distance(block, series.colour) <= SAME_COLOUR).all():
                    around = self.pixels[max(top - 3, 0) : bottom + 3, max(left - 3, 0) : right + 3]
                    return series if self._leads(around, series) else None
        return None

    def _leads(self, around: Pixels, series: ChartSeries) -> bool:
        """A number in a thin part of a stack reaches into the next part."""
        shares = {s: (distance(around, s.colour) <= SAME_COLOUR).mean() for s in self.legend}
        return all(share < 0.15 for other, share in shares.items() if other is not series)


def position(text: Text, alignment: Alignment) -> float:
    """Along the axis. A slanted label ends under its bar."""
    return text.ink.box[2] if alignment == "slanted" else text.ink.centre[alignment != "below"]


def in_even_steps(numbers: Sequence[float], least: int) -> bool:
    """Whether they rise or fall by at least so many equal steps."""
    steps = np.diff(numbers)
    return len(steps) >= least and bool(steps[0]) and np.allclose(steps, steps[0])
