"""Bar charts, vertical or horizontal. An edit changes a bar's length or its colour."""

from collections.abc import Sequence
from dataclasses import replace
from random import Random

from venire.builders.scenes.canvas import MIN_FONT_SIZE, Canvas, text_width
from venire.builders.scenes.colours import mix
from venire.builders.scenes.geometry import Box
from venire.builders.scenes.puzzles import attributes, axes
from venire.builders.scenes.puzzles.attributes import COLOURS
from venire.builders.scenes.puzzles.problems import priced_by_colour
from venire.builders.scenes.puzzles.puzzle import Puzzle, PuzzleRequest, Rendering
from venire.builders.scenes.puzzles.series import Series, random_series, series_problem, user_series
from venire.builders.scenes.puzzles.style import Style
from venire.builders.scenes.puzzles.topics import CATEGORIES

_VERTICAL_WIDTH = 350  # that the names can count on, beside any axis


def value(request: PuzzleRequest, rng: Random) -> Puzzle:
    if request.entry.data:
        series = user_series(request, rng)
    else:
        series = _series(request, rng, rng.randint(4, 7))
    style, thickness = Style.random(rng), rng.uniform(0.5, 0.75)
    vertical = rng.random() < 0.6 and _fits_vertical(series, style)
    accent, count = style.palette.accent, len(series.labels)
    shades = [mix(accent, style.palette.paper, 0.45 * at / count) for at in range(count)]
    colours = rng.choice(([accent] * count, shades))

    def draw(shown: str) -> Rendering:
        edited = replace(series, values=series.values_with(shown))
        return _chart(edited, colours, style, vertical, thickness)

    return Puzzle(series.attribute, series_problem(rng, series, "bar"), draw)


def colour(request: PuzzleRequest, rng: Random) -> Puzzle:
    series = _series(request, rng, rng.randint(4, 5))
    attribute, style = attributes.colour(request), Style.random(rng)
    # The value is drawn in blocks like the colour, and must not give it away.
    series = replace(series, values=series.values_with(rng.choice(series.attribute.choices)))
    others = attributes.other_colours(attribute, rng)[: len(series.labels) - 1]
    vertical = rng.random() < 0.6 and _fits_vertical(series, style)
    thickness = rng.uniform(0.5, 0.75)

    def draw(shown: str) -> Rendering:
        names = [*others[: series.target], shown, *others[series.target :]]
        return _chart(series, [COLOURS[name] for name in names], style, vertical, thickness)

    return Puzzle(attribute, priced_by_colour(rng, f"bar for {series.labels[series.target]}"), draw)


def _series(request: PuzzleRequest, rng: Random, bars: int) -> Series:
    topic = rng.choice(CATEGORIES)
    return random_series(request, rng, topic, rng.sample(topic.labels, bars))


def _fits_vertical(series: Series, style: Style) -> bool:
    texts = [*series.labels, *series.values, *series.attribute.injected.values()]
    widest = max(text_width(text, style.face, MIN_FONT_SIZE + 1) for text in texts)
    return widest + 6 <= _VERTICAL_WIDTH / len(series.labels)


def _chart(
    series: Series, colours: Sequence[str], style: Style, vertical: bool, thickness: float
) -> Rendering:
    canvas, area = style.page(series.title, series.note)
    bars = (_vertical if vertical else _horizontal)(canvas, area, series, style, thickness)
    for (bar, *_), fill in zip(bars, colours, strict=True):
        if min(bar.width, bar.height) > 0:
            canvas.rectangle(bar, fill)
    return Rendering(canvas, bars[series.target])


def _vertical(
    canvas: Canvas, area: Box, series: Series, style: Style, thickness: float
) -> list[list[Box]]:
    """Draws all but the bars. Returns each bar's box, and its label's where it has one."""
    plot = axes.vertical_axis(canvas, area, series, style)
    axes.category_labels(canvas, plot, series, style)
    bars = []
    for shown, slot in zip(series.values, plot.columns(len(series.values)), strict=True):
        top = plot.bottom - plot.height * series.axis_fraction(shown)
        bars.append([slot.inset(slot.width * (1 - thickness) / 2, 0)._replace(top=top)])
        if series.printed:
            above = Box(slot.left + 2, top - 19, slot.right - 2, top - 3)
            bars[-1].append(axes.value_label(canvas, shown, above, 14, style))
    return bars


def _horizontal(
    canvas: Canvas, area: Box, series: Series, style: Style, thickness: float
) -> list[list[Box]]:
    size = axes.common_size(series.labels, 130, style, 15)
    names = min(140, max(text_width(label, style.face, size) for label in series.labels) + 4)
    texts = [*series.values, series.attribute.value, *series.attribute.injected.values()]
    spare = max(text_width(text, style.face, 14) for text in [*texts, f"{series.ticks[-1]:f}"]) + 10
    plot = Box(area.left + names + 10, area.top, area.right - spare, area.bottom - 26)
    axes.horizontal_axis(canvas, plot, series, style)
    bars = []
    rows = plot.rows(len(series.values))
    for label, shown, slot in zip(series.labels, series.values, rows, strict=True):
        name = Box.around((area.left + names / 2, slot.centre[1]), names, min(slot.height - 2, 34))
        if text_width(label, style.face, size) < names:
            canvas.text(label, name, style.palette.ink, size, style.face, "right")
        else:
            axes.wrapped_label(canvas, label, name, size, style)
        end = plot.left + plot.width * series.axis_fraction(shown)
        bars.append([slot.inset(0, slot.height * (1 - thickness) / 2)._replace(right=end)])
        if series.printed:
            width = text_width(shown, style.face, 14) + 4
            beside = Box.around((end + 4 + width / 2, slot.centre[1]), width, 16)
            bars[-1].append(axes.value_label(canvas, shown, beside, 14, style))
    return bars
