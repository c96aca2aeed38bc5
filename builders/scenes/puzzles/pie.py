"""Pie and ring charts. An edit moves the border between a slice and the next one."""

import math
from decimal import Decimal
from itertools import accumulate
from random import Random

from venire.builders.scenes.canvas import Canvas
from venire.builders.scenes.geometry import Box, polar
from venire.builders.scenes.puzzles.attributes import STEPS, on_scale
from venire.builders.scenes.puzzles.puzzle import Attribute, Puzzle, PuzzleRequest, Rendering
from venire.builders.scenes.puzzles.series import Series, series_problem, shifted_values
from venire.builders.scenes.puzzles.style import Style
from venire.builders.scenes.puzzles.topics import SHARES
from venire.specs.puzzles import LEAST_SLICE, SIZES

_SCHEMES = (
    "#4e79a7 #f28e2b #59a14f #e15759 #b07aa1 #edc948 #76b7b2 #9c755f",
    "#e69f00 #56b4e9 #009e73 #e3d532 #0072b2 #d55e00 #cc79a7 #8c8c8c",
    "#66c2a5 #fc8d62 #8da0cb #e78ac3 #a6d854 #ffd92f #c9a063 #9a9a9a",
)
_LABEL_GAP, _LEGEND_ROW = 25, 24
_PAIR = 42  # per cent that a random slice shares with "Other", which takes up every edit


def value(request: PuzzleRequest, rng: Random) -> Puzzle:
    series = _user_shares(request, rng) if request.entry.data else _random_shares(request, rng)
    style, count = Style.random(rng), len(series.labels)
    colours = rng.sample(rng.choice(_SCHEMES).split(), count)
    hole, start = rng.choice((0, 0, 0.45, 0.6)), rng.choice((0, 0, 25, 50, 75))
    target, after = series.target, (series.target + 1) % count

    def draw(shown: str) -> Rendering:
        shares = [int(share) for share in series.values_with(shown)]
        gained = int(shown) - int(series.attribute.value)
        shares[after] -= gained
        borders = list(accumulate(shares[:-1], initial=start + (gained if after == 0 else 0)))
        canvas, area = style.page(series.title)
        area = _legend(canvas, area, series, colours, style)
        centre, radius = area.centre, area.height / 2 - _LABEL_GAP - 10
        marks, slivers = [], []
        for at, (first, share) in enumerate(zip(borders, shares, strict=True)):
            rim = [polar(centre, radius, (first + half / 2) / 100) for half in range(2 * share + 1)]
            canvas.polygon([centre, *rim], colours[at])
            spot = polar(centre, radius + _LABEL_GAP, (first + share / 2) / 100)
            box = Box.around(spot, 44, 18)
            ink = canvas.text(f"{share}%", box, style.palette.ink, 15, style.face)
            marks += [ink] if at in (target, after) else []
            slivers += [Box.through([centre, point], 3) for point in rim if at == target]
        for border in borders:
            canvas.line([centre, polar(centre, radius, border / 100)], style.palette.paper, 2)
        if hole:
            canvas.disc(centre, radius * hole, style.palette.paper)
        marks.append(Box.through([centre, polar(centre, radius, borders[after] / 100)], 4))
        return Rendering(canvas, marks, slivers)

    fixed = [at for at in range(count) if at not in (target, after)]
    return Puzzle(series.attribute, series_problem(rng, series, "slice", fixed), draw)


def _legend(canvas: Canvas, area: Box, series: Series, colours: list[str], style: Style) -> Box:
    """Draws the legend at the foot, and returns the area above it."""
    across = 3 if max(map(len, series.labels)) <= 10 else 2
    rows = math.ceil(len(series.labels) / across)
    legend = area.band(area.height - rows * _LEGEND_ROW, rows * _LEGEND_ROW).inset(14, 0)
    cells = [cell for row in legend.rows(rows) for cell in row.columns(across)]
    for label, colour, cell in zip(series.labels, colours, cells, strict=False):
        canvas.rectangle(Box.around((cell.left + 8, cell.centre[1]), 14, 14), colour, 3)
        box = Box(cell.left + 22, cell.top + 2, cell.right - 2, cell.bottom - 2)
        canvas.text(label, box, style.palette.ink, 15, style.face, "left")
    return Box(area.left, area.top - 8, area.right, legend.top - 6)


def _random_shares(request: PuzzleRequest, rng: Random) -> Series:
    topic = rng.choice(SHARES)
    attribute = on_scale(request, [str(share) for share in range(10, 34, 2)])
    shares = [8] * rng.randint(2, 4)
    while sum(shares) < 100 - _PAIR:
        shares[min(rng.randrange(len(shares)), rng.randrange(len(shares)))] += 2
    labels = [*rng.sample(topic.labels, len(shares) + 1), "Other"]
    values = [*map(str, shares), attribute.value, str(_PAIR - int(attribute.value))]
    return Series(topic.title, "%", labels, values, len(shares), attribute)


def _user_shares(request: PuzzleRequest, rng: Random) -> Series:
    """The user's table in whole per cent that add up to 100, by the largest remainder method."""
    data = request.entry.data
    exact = [100 * row.exact / sum(one.exact for one in data) for row in data]
    shares = [int(share) for share in exact]
    for at in sorted(range(len(data)), key=lambda at: -(exact[at] % 1))[: 100 - sum(shares)]:
        shares[at] += 1
    steps, following = STEPS[12], [*shares[1:], shares[0]]
    roomy = [
        at
        for at, share in enumerate(shares)
        if max(share, following[at]) >= LEAST_SLICE + steps[-1]
    ]
    target = roomy[request.balanced_choice("row", len(roomy))]
    share, most = shares[target], shares[target] + following[target] - LEAST_SLICE
    moved = shifted_values(
        rng, Decimal(share), [*map(Decimal, steps)], Decimal(LEAST_SLICE), Decimal(most)
    )
    injected = dict(zip(SIZES, map(str, moved), strict=True))
    alike = [str(other) for other in range(LEAST_SLICE, most + 1)]
    attribute = Attribute(str(share), injected, len(alike), dict.fromkeys(SIZES, alike))
    labels = [row.label for row in data]
    return Series(request.entry.title or "", "%", labels, [*map(str, shares)], target, attribute)
