"""One probe from a chart: picks a swap, draws it, and reads it back."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random

import numpy as np
from PIL import Image, ImageChops, ImageOps

from venire.builders.probes.charts.chart import Chart, Text
from venire.builders.probes.charts.ink import (
    INK,
    Ink,
    Pixels,
    distance,
    rearranged,
    slant,
    stands_alone,
)
from venire.builders.probes.charts.layout import read_chart
from venire.builders.probes.charts.swaps import (
    MIN_RATIO,
    Swap,
    UncertainError,
    own_swaps,
    written_swaps,
)
from venire.builders.probes.charts.words import (
    is_aggregate,
    is_repeated,
    parse_number,
    same_text,
    unit_of,
)
from venire.builders.probes.controls import tint
from venire.builders.probes.photos.region import PixelBox
from venire.builders.traces import Reasoning
from venire.providers.ocr import TextLine

ReadLine = Callable[[Image.Image], str]

# By size, the largest distance between the two values, as a share of the chart's largest value.
SIZES = {"1-small": 0.1, "2-medium": 0.3, "3-large": np.inf}
MIN_SCORE = 0.9  # of OCR
_MAX_DRAWN = 12  # swaps that are tried on one chart
_SAME_BACKGROUND = 3  # levels
_READ_AT = 3  # times its size


@dataclass(frozen=True)
class ChartProbe:
    swap: Swap
    written: bool  # whether the question is ours
    original_is_swapped: bool  # half of the time, so that knowing the real values does not help
    images: tuple[Image.Image, Image.Image, Image.Image]  # the original, the edit and the control
    box: PixelBox

    @property
    def values(self) -> tuple[str, str]:
        """The true one and the injected one."""
        before, after = self.swap.before, self.swap.after
        return (after, before) if self.original_is_swapped else (before, after)

    def reasoning(self, value: str) -> Reasoning:
        swap = self.swap
        if not swap.subject:
            steps = [
                "I find the part of the chart that is asked about.",
                f'Its label is "{value}".',
            ]
            return Reasoning(steps, value)
        steps = [f'I find "{swap.subject}" in the chart.', f"Its value is {value}."]
        if not (step := swap.arithmetic):
            return Reasoning(steps, value)
        answer = step.result(value)
        steps += [f'That of "{step.label}" is {step.value}.', f"The {step.name} is {answer}."]
        return Reasoning(steps, answer)


@dataclass(frozen=True)
class ChartTask:
    question: str
    answer: str
    write_question: bool
    min_values: int
    seed: int


def chart_probe(
    image: Image.Image, lines: Sequence[TextLine], task: ChartTask, read: ReadLine
) -> ChartProbe:
    """Raises an UncertainError with the reason why there is none."""
    if not any(line.text for line in lines):
        raise UncertainError("no_text", "OCR finds no text in the image.")
    chart = read_chart(np.asarray(image, np.int16), lines)
    try:
        swaps = own_swaps(chart, task.question, task.answer)
        return _first_valid_probe(chart, swaps, task, read, written=False)
    except UncertainError as own:
        if not task.write_question or own.reason == "no_labels":
            raise
    return _first_valid_probe(chart, written_swaps(chart), task, read, written=True)


def _first_valid_probe(
    chart: Chart, swaps: list[Swap], task: ChartTask, read: ReadLine, written: bool
) -> ChartProbe:
    """The seed picks the size to aim for, and the order among swaps of one size."""
    rng, first = Random(task.seed), None
    flipped, aim = rng.random() < 0.5, rng.choice(list(SIZES))
    rng.shuffle(swaps)
    drawn = 0
    for swap in sorted(swaps, key=lambda swap: size_of(swap) != aim):
        try:
            _check_meaning(chart, swap, task.min_values, written)
            if (drawn := drawn + 1) > _MAX_DRAWN:
                break
            unswapped, swapped = _drawn(chart, swap)
            _read_back(chart, swap, swapped, read)
        except UncertainError as error:
            first = first or error
            continue
        original, edit = map(_as_image, (swapped, unswapped) if flipped else (unswapped, swapped))
        box = ImageChops.difference(original, edit).getbbox()
        assert box
        return ChartProbe(swap, written, flipped, (original, edit, tint(original.copy(), box)), box)
    raise first or UncertainError("no_partner", "No other label could take its place.")


def size_of(swap: Swap) -> str | None:
    sizes = (
        name for name, most in SIZES.items() if swap.distance is not None and swap.distance <= most
    )
    return next(sizes, None)


def _check_meaning(chart: Chart, swap: Swap, min_values: int, written: bool) -> None:
    if any(is_aggregate(label.text) for label in swap.labels):
        raise UncertainError("total_or_other", "A total or a remainder cannot take another value.")
    if swap.subject and not _clearly_differ(*swap.numbers[:2]):
        raise UncertainError("no_partner", "No other label has a clearly different value.")
    if swap.possible < min_values:
        raise UncertainError("few_values", f"The chart offers fewer than {min_values} answers.")
    # The dataset's answer confirms every number but the partner's.
    unconfirmed = swap.numbers if written else swap.numbers[1:2]
    if min(text.score for text in (*swap.labels, *unconfirmed)) < MIN_SCORE:
        raise UncertainError("doubtful_ocr", "OCR is not sure of a label or a value.")
    own = {one.label for one in chart.categories} | {one.label for one in chart.legend}
    whole = own - {one.label for one in chart.categories if not one.values and not one.label.number}
    in_rows = chart.axis and chart.axis.alignment in ("left", "right") and not swap.in_legend
    for label in swap.labels:
        others = (text for text in chart.texts if text.lines[0].corners != label.lines[0].corners)
        if any(
            same_text(t.text, label.text) or (t not in own and is_repeated(label.text, t.text))
            for t in others
        ):
            raise UncertainError("repeated_label", "The title or another text repeats the label.")
        if any(_may_continue(label, text) for text in chart.texts if text not in whole):
            raise UncertainError("overlap", "A label may go on in the line above or below.")
        if in_rows and any(_shares_row(label, text) for text in chart.texts if text not in own):
            raise UncertainError("overlap", "A second text in the label's row would stay behind.")
    if distance(*(label.ink.background for label in swap.labels)) > _SAME_BACKGROUND:
        raise UncertainError("overlap", "The two labels lie on different backgrounds.")
    hues = [_hue(chart.pixels, label.ink) for label in swap.labels]
    if not swap.in_legend and distance(*hues) > INK:
        raise UncertainError("coloured_label", "A label's colour ties it to its bar or line.")


def _may_continue(label: Text, other: Text) -> bool:
    a, b = label.ink.box, other.ink.box
    gap, shared = max(a[1] - b[3], b[1] - a[3]), min(a[2], b[2]) - max(a[0], b[0])
    slanted = slant(label.lines[0])
    return 0 <= gap < label.inks[0].height and shared > 0 and not (other.number or slanted)


def _shares_row(label: Text, other: Text) -> bool:
    worded = sum(map(str.isalpha, other.text)) > 2 and not other.number
    level = other.ink.height < 2 * label.ink.height
    return worded and level and label.ink.box[1] <= other.ink.centre[1] <= label.ink.box[3]


def _hue(pixels: Pixels, ink: Ink) -> Pixels:
    """The mean colour of its strokes, less their grey."""
    colour = pixels[ink.rows, ink.columns].mean(axis=0)
    return np.asarray(colour - colour.mean(), np.int16)


def _clearly_differ(first: Text, second: Text) -> bool:
    small, large = sorted((abs(first.amount), abs(second.amount)))
    apart = first.amount * second.amount < 0 or large > MIN_RATIO * small
    return apart and first.number != second.number and unit_of(first.text) == unit_of(second.text)


def _drawn(chart: Chart, swap: Swap) -> tuple[Pixels, Pixels]:
    """Both are lifted and put down, in their own places and in each other's."""
    pieces = Ink.joined([ink for ink, _ in swap.moves])
    alone = stands_alone(chart.pixels, pieces, 2 if swap.in_legend else 4)
    unswapped = (
        rearranged(chart.pixels, [(ink, (0, 0)) for ink, _ in swap.moves]) if alone else None
    )
    swapped = rearranged(chart.pixels, swap.moves) if alone else None
    if unswapped is None or swapped is None:
        raise UncertainError("overlap", "A label touches something, or would in its new place.")
    return unswapped, swapped


def _read_back(chart: Chart, swap: Swap, swapped: Pixels, read: ReadLine) -> None:
    """Read each label in its new place, and each value a second time, at another size."""
    steps = defaultdict(lambda: (0, 0), swap.moves)
    for label in swap.labels:
        if not same_text(_read(swapped, label, steps[label.ink], read), label.text):
            raise UncertainError("not_read_back", "A label reads otherwise in the edited image.")
    for value in swap.numbers:
        if parse_number(_read(swapped, value, steps[value.ink], read)) != value.number:
            raise UncertainError("doubtful_ocr", "A value reads otherwise at a second reading.")


def _read(pixels: Pixels, text: Text, step: tuple[int, int], read: ReadLine) -> str:
    crops = (
        _level_crop(pixels, ink.moved(*step), slant(line))
        for line, ink in zip(text.lines, text.inks, strict=True)
    )
    return " ".join(map(read, crops))


def _level_crop(pixels: Pixels, ink: Ink, degrees: float) -> Image.Image:
    """One line alone, enlarged and turned level."""
    left, top, right, bottom = ink.box
    fill = tuple(ink.background.tolist())
    patch = np.where(ink.mask(pixels.shape, 2)[..., None], pixels, ink.background)[
        top:bottom, left:right
    ]
    image = _as_image(patch)
    image = image.resize(
        (_READ_AT * image.width, _READ_AT * image.height), Image.Resampling.BICUBIC
    )
    image = image.rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor=fill)
    content = ImageChops.difference(image, Image.new("RGB", image.size, fill)).getbbox()
    return ImageOps.expand(image.crop(content), 3 * _READ_AT, fill)


def _as_image(pixels: Pixels) -> Image.Image:
    return Image.fromarray(pixels.astype(np.uint8))
