"""Line charts. An edit moves one point."""

from itertools import pairwise
from random import Random

from venire.builders.scenes.colours import mix
from venire.builders.scenes.geometry import Box
from venire.builders.scenes.puzzles import axes
from venire.builders.scenes.puzzles.puzzle import Puzzle, PuzzleRequest, Rendering
from venire.builders.scenes.puzzles.series import Series, random_series, series_problem, user_series
from venire.builders.scenes.puzzles.style import Style
from venire.builders.scenes.puzzles.topics import PERIODS


def value(request: PuzzleRequest, rng: Random) -> Puzzle:
    series = user_series(request, rng) if request.entry.data else _series(request, rng)
    style, width = Style.random(rng), rng.choice((2, 3, 4))
    marker, filled = rng.choice(("disc", "ring", "square")), rng.random() < 0.35
    palette = style.palette

    def draw(shown: str) -> Rendering:
        canvas, area = style.page(series.title, series.note)
        area = area._replace(top=area.top + 10 * series.printed)
        values = series.values_with(shown)
        plot = axes.vertical_plot(area, series, style)
        slots = plot.columns(len(values))
        points = [
            (slot.centre[0], plot.bottom - plot.height * series.axis_fraction(own))
            for own, slot in zip(values, slots, strict=True)
        ]
        if filled:
            floor = [(points[-1][0], plot.bottom), (points[0][0], plot.bottom)]
            canvas.polygon(points + floor, mix(palette.accent, palette.paper, 0.82))
        axes.vertical_axis(canvas, area, series, style)
        axes.category_labels(canvas, plot, series, style)
        canvas.line(points, palette.accent, width)
        for point in points:
            if marker == "square":
                canvas.rectangle(Box.around(point, 11, 11), palette.accent)
            else:
                canvas.disc(point, 6, palette.accent)
            if marker == "ring":
                canvas.disc(point, 3, palette.paper)
        marks = [Box.through(ends, 7) for ends in pairwise(points) if points[series.target] in ends]
        # In a row above the plot, where no slope can cross them.
        for at, slot in enumerate(slots if series.printed else ()):
            above = slot.inset(2, 0).band(-25, 17)
            ink = canvas.text(values[at], above, palette.accent, 14, style.bold)
            marks += [ink] if at == series.target else []
        return Rendering(canvas, marks)

    return Puzzle(series.attribute, series_problem(rng, series, "point"), draw)


def _series(request: PuzzleRequest, rng: Random) -> Series:
    topic, count = rng.choice(PERIODS), rng.randint(5, 7)
    start = rng.randint(0, len(topic.labels) - count)
    return random_series(request, rng, topic, topic.labels[start : start + count])
