"""The value axis of a chart, with its grid."""

from collections.abc import Sequence
from functools import partial

from venire._util.errors import InputError
from venire.builders.scenes.canvas import MIN_FONT_SIZE, Canvas, line_breaks, text_width
from venire.builders.scenes.colours import mix
from venire.builders.scenes.geometry import Box
from venire.builders.scenes.puzzles.series import Series
from venire.builders.scenes.puzzles.style import Style

TICK_SIZE = 14


def vertical_plot(area: Box, series: Series, style: Style) -> Box:
    """The plot area: beside the axis, under a row of values and above a row of names."""
    width = max(text_width(f"{tick:f}", style.face, TICK_SIZE) for tick in series.ticks) + 4
    return Box(area.left + width + 8, area.top + 18, area.right, area.bottom - 34)


def vertical_axis(canvas: Canvas, area: Box, series: Series, style: Style) -> Box:
    """Draw the y axis and its grid. Returns the plot area."""
    plot = vertical_plot(area, series, style)
    for share, colour, label in _grid_lines(series, style):
        y = plot.bottom - plot.height * share
        canvas.rectangle(Box(plot.left, y - 0.5, plot.right, y + 0.5), colour)
        if label:
            box = Box(area.left, y - 9, plot.left - 8, y + 9)
            canvas.text(label, box, style.palette.muted, TICK_SIZE, style.face, "right")
    return plot


def horizontal_axis(canvas: Canvas, plot: Box, series: Series, style: Style) -> None:
    """Draw the x axis and its grid, with the tick labels under the plot."""
    pitch = plot.width / (len(series.ticks) - 1)
    crowded = text_width(f"{series.ticks[-1]:f}", style.face, TICK_SIZE) > pitch - 6
    labelled = [f"{tick:f}" for tick in series.ticks[:: 2 if crowded else 1]]
    for share, colour, label in _grid_lines(series, style):
        x = plot.left + plot.width * share
        canvas.rectangle(Box(x - 0.5, plot.top, x + 0.5, plot.bottom), colour)
        if label in labelled:
            box = Box.around((x, plot.bottom + 15), pitch * (2 if crowded else 1) - 4, 18)
            canvas.text(label, box, style.palette.muted, TICK_SIZE, style.face)


def category_labels(canvas: Canvas, plot: Box, series: Series, style: Style) -> None:
    slots = plot.band(plot.height + 6, 28).columns(len(series.labels))
    size = common_size(series.labels, slots[0].width - 6, style, 15)
    for label, slot in zip(series.labels, slots, strict=True):
        wrapped_label(canvas, label, slot.inset(2, 0), size, style)


def wrapped_label(canvas: Canvas, name: str, box: Box, size: int, style: Style) -> None:
    """Draw a label on one line or two. A question refers to it, so no word may be broken."""
    width = partial(text_width, face=style.face, size=MIN_FONT_SIZE)
    if min(max(map(width, lines)) for lines in line_breaks(name)) > box.width - 2:
        raise InputError(
            "A label is too long for its place in the chart.",
            where=f"the label {name!r}",
            fix="Shorten it, use fewer rows, or use `kind: table`.",
        )
    canvas.heading(name, box, style.palette.ink, size, style.face)


def common_size(texts: Sequence[str], width: float, style: Style, largest: int) -> int:
    """One size at which all the texts fit, or else the smallest that can be read."""
    widest = max(text_width(text, style.face, largest) for text in texts)
    return max(MIN_FONT_SIZE, min(largest, int(largest * width / widest)))


def _grid_lines(series: Series, style: Style) -> list[tuple[float, str, str]]:
    """Each grid line's place, colour and label. Unprinted values need lines between the labels."""
    palette = style.palette
    strong = mix(palette.ink, palette.paper, 0.75)
    lines = [
        (series.axis_fraction(tick), strong if tick else palette.muted, f"{tick:f}")
        for tick in series.ticks
    ]
    between = [series.axis_fraction(tick - series.ticks[1] / 2) for tick in series.ticks[1:]]
    return lines if series.printed else lines + [(share, palette.rule, "") for share in between]


def value_label(canvas: Canvas, text: str, box: Box, size: int, style: Style) -> Box:
    """A number on a patch of paper, so that no grid line runs through it."""
    patch = Box.around(box.centre, min(box.width, text_width(text, style.face, size) + 4), 16)
    canvas.rectangle(patch, style.palette.paper)
    canvas.text(text, box, style.palette.ink, size, style.face)
    return patch
