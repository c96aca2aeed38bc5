"""Finds a chart's categories with their values, and its legend, among the lines that OCR read."""

from collections import Counter
from collections.abc import Callable, Container, Iterator, Sequence
from itertools import combinations, pairwise
from statistics import mean, median

import numpy as np
from scipy import ndimage

from venire.builders.probes.charts.chart import (
    SAME_COLOUR,
    Alignment,
    Axis,
    Category,
    Chart,
    ChartSeries,
    Text,
    in_even_steps,
    position,
)
from venire.builders.probes.charts.ink import INK, Ink, Pixels, distance, ink_of, slant
from venire.builders.probes.charts.pies import inline_axis
from venire.builders.probes.charts.words import is_year
from venire.providers.ocr import TextLine

_ICON_SCORE = 0.93
_ALIGNED = 3  # pixels between edges that count as one
# Of a line's height, between two lines of one label. The second is for rows that stand close.
_LINE_GAPS = (0.8, 0.4)
_SWATCH, _SWATCH_REACH = 5, 24  # pixels: the solid core of one, and how far left of its text


def read_chart(pixels: Pixels, lines: Sequence[TextLine]) -> Chart:
    found = ((line, ink_of(pixels, line)) for line in lines)
    singles = [Text((line,), (ink,), ink) for line, ink in found if ink]
    numbers = [one for one in singles if one.number]
    swatched = {one for one in singles if _series(pixels, one)}
    for gap in _LINE_GAPS:
        texts = _joined(singles, gap, swatched)
        axes = (_axis(alignment, labels, numbers) for alignment, labels in _aligned(texts))
        axis = max(axes, key=lambda one: (_evidence(one), _count_values(one)), default=None)
        if axis := axis if axis and _evidence(axis) else inline_axis(texts):
            break
    taken = {one.label for one in axis.categories} if axis else set()
    return Chart(pixels, texts, axis, _legend(pixels, [t for t in texts if t not in taken]))


def _joined(singles: Sequence[Text], gap: float, swatched: Container[Text]) -> list[Text]:
    """With the lines of a wrapped label as one text."""
    blocks: list[list[Text]] = []
    for line in sorted(singles, key=lambda one: one.ink.box[1]):
        block = next((block for block in blocks if _continues(block[-1], line, gap)), None)
        if block and line not in swatched:
            block.append(line)
        else:
            blocks.append([line])
    return list(map(_as_one_text, blocks))


def _as_one_text(lines: Sequence[Text]) -> Text:
    inks = tuple(line.ink for line in lines)
    return Text(tuple(line.lines[0] for line in lines), inks, Ink.joined(inks))


def _continues(above: Text, below: Text, gap: float) -> bool:
    if above.number or slant(above.lines[0]) or slant(below.lines[0]):
        return False
    a, b, height = above.ink.box, below.ink.box, max(above.ink.height, below.ink.height)
    shared = min(a[2], b[2]) - max(a[0], b[0])
    return -2 <= b[1] - a[3] <= gap * height and shared > 0.6 * min(a[2] - a[0], b[2] - b[0])


def _aligned(texts: Sequence[Text]) -> Iterator[tuple[Alignment, list[Text]]]:
    """Every set of texts that shares an edge, in the order in which they stand."""
    level = [one for one in texts if not slant(one.lines[0])]
    slanted = [one for one in texts if slant(one.lines[0]) < 0]
    edges: dict[Alignment, tuple[list[Text], Callable[[Text], int]]] = {
        "right": (level, lambda one: one.ink.box[2]),
        "left": (level, lambda one: one.ink.box[0]),
        "below": (level, lambda one: one.inks[0].baseline),
        "slanted": (slanted, lambda one: one.ink.box[1] // 2),
    }
    for alignment, (candidates, edge) in edges.items():
        for start in sorted(set(map(edge, candidates))):
            group = [one for one in candidates if 0 <= edge(one) - start <= _ALIGNED]
            if len(group) > 1:
                yield alignment, sorted(group, key=lambda one: position(one, alignment))


def _axis(alignment: Alignment, labels: list[Text], numbers: Sequence[Text]) -> Axis:
    """A label's values are those in its band, if they centre on it and are as many as usual."""
    across = alignment in ("below", "slanted")
    places = [position(label, alignment) for label in labels]
    pitch = median(b - a for a, b in pairwise(places))
    found = [
        [
            one
            for one in numbers
            if (one.ink.box[3] < label.ink.box[1] if across else one.ink.box[0] > label.ink.box[2])
            and abs(one.ink.centre[not across] - place) < 0.45 * pitch
        ]
        for label, place in zip(labels, places, strict=True)
    ]
    usual = next(iter(Counter(map(len, filter(None, found))).most_common(1)), (0,))[0]
    reach = (2 if alignment == "slanted" else 1) * max(_ALIGNED + 1, 0.06 * pitch)
    categories = []
    for label, place, own in zip(labels, places, found, strict=True):
        # OCR reads a page's icons as digits, but is less sure of them.
        own = [one for one in own if one.score > _ICON_SCORE or len(own) <= usual]
        centred = own and abs(mean(one.ink.centre[not across] for one in own) - place) <= reach
        sure = centred and len(own) == usual
        categories.append(
            Category(label, tuple(sorted(own, key=lambda one: one.ink.centre)) if sure else ())
        )
    valued = [n for n, one in enumerate(categories) if one.values]
    if valued and not across and _is_header(categories[valued[0]]):
        del valued[0]
    return Axis(alignment, categories[valued[0] : valued[-1] + 1] if valued else [])


def _is_header(row: Category) -> bool:
    """A table's first row may number its columns, or give their years."""
    years = all(is_year(one.text) for one in row.values)
    return years or in_even_steps([one.amount for one in row.values], 2)


def _evidence(axis: Axis) -> float:
    """How well the labels pair off with values. An axis of ticks pairs off only here and there."""
    valued = sum(bool(one.values) for one in axis.categories)
    if valued < max(2, 0.6 * len(axis.categories)):
        return 0
    worded = sum(not one.label.number for one in axis.categories if one.values)
    return (valued + worded) * valued / len(axis.categories)


def _count_values(axis: Axis) -> int:
    return sum(len(one.values) for one in axis.categories)


def _legend(pixels: Pixels, texts: Sequence[Text]) -> list[ChartSeries]:
    """The largest cluster of texts that each follow a swatch of one size and another colour."""
    clusters: list[list[ChartSeries]] = []
    for one in filter(None, (_series(pixels, text) for text in texts)):
        near = next((own for own in clusters if any(_are_neighbours(one, s) for s in own)), None)
        if near:
            near.append(one)
        else:
            clusters.append([one])
    found = max(clusters, key=len, default=[])
    apart = (distance(a.colour, b.colour) > 2 * SAME_COLOUR for a, b in combinations(found, 2))
    return found if len(found) > 1 and all(apart) else []


def _are_neighbours(one: ChartSeries, other: ChartSeries) -> bool:
    (x0, y0), (x1, y1), size = one.swatch.centre, other.swatch.centre, one.swatch.height
    in_line = abs(y1 - y0) <= 2 or (abs(x1 - x0) <= 2 and abs(y1 - y0) < 4 * size)
    return in_line and abs(size - other.swatch.height) <= 1


def _series(pixels: Pixels, text: Text) -> ChartSeries | None:
    if slant(text.lines[0]) or sum(map(str.isalnum, text.text)) < 2 or "%" in text.text[-1:]:
        return None
    first = text.inks[0]
    # A short bar before its number is no swatch.
    reach = _SWATCH_REACH if text.number else max(_SWATCH_REACH, 5 * first.height)
    left, top = max(first.box[0] - reach, 0), max(first.box[1] - 6, 0)
    patch = pixels[top : first.box[3] + 6, left : first.box[0] + _SWATCH_REACH]
    shapes, _ = ndimage.label(distance(patch, first.background) > INK / 2)
    cores = ndimage.binary_erosion(shapes > 0, np.ones((_SWATCH, _SWATCH), bool))
    rim = {*shapes[0], *shapes[-1], *shapes[:, 0], *shapes[:, -1]}
    solid = set(shapes[cores]) - rim
    for shape in sorted(solid, key=lambda one: -np.nonzero(shapes == one)[1].max()):
        rows, columns = np.nonzero(shapes == shape)
        swatch = Ink(rows + top, columns + left, first.background)
        core = patch[cores & (shapes == shape)]
        colour = np.median(core, axis=0).astype(np.int16)
        if swatch.box[0] <= first.box[0] + 1 and (distance(core, colour) <= SAME_COLOUR).all():
            return ChartSeries(text, swatch, colour)
    return None
