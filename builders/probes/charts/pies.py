"""Labels that carry their value on the same line, as those around a pie do."""

import re
from collections.abc import Sequence
from dataclasses import replace
from statistics import mean

import numpy as np

from venire.builders.probes.charts.chart import Axis, Category, Text
from venire.builders.probes.charts.ink import Ink, Mask, slant
from venire.builders.probes.charts.words import is_year, parse_number

_LINE = re.compile(r"(\W*)(.*[^\W\d].*?)(?<![\d.,]) ?(\d[\d., ]*%?)")
_MIN_LABELS = 3
_SEARCH = 0.12  # of a line's width, around where its letters would put the gap


def inline_axis(texts: Sequence[Text]) -> Axis | None:
    """Three or more lines like `Beer 32.4%`, in one unit. A year is taken for part of a text."""
    found = [one for text in texts if (one := _split(text))]
    shares = [one for one in found if one.values[0].text.endswith("%")]
    found = shares or found
    if len(found) < _MIN_LABELS:
        return None
    middle = mean(one.label.ink.centre[0] for one in found)
    # Each keeps the end that is nearer the pie.
    return Axis(
        "inline", [replace(one, grows_left=one.label.ink.centre[0] < middle) for one in found]
    )


def _split(text: Text) -> Category | None:
    (line, *more), ink = text.lines, text.ink
    parts = _LINE.fullmatch(text.text)
    if more or slant(line) or not parts or not parse_number(parts[3]):
        return None
    if is_year(parts[3]):
        return None
    used = np.unique(ink.columns)
    gaps = {int(used[at + 1]): int(step) for at, step in enumerate(np.diff(used)) if step > 1}
    start = min(gaps, default=used[0])
    if 2 * np.ptp(ink.rows[ink.columns <= max(start - 1, used[0])]) >= ink.height:
        start = used[0]  # a letter, and no bullet
    width = used[-1] - start
    expected = used[-1] - width * len(parts[3]) / (len(parts[2]) + 1 + len(parts[3]))
    near = [at for at in gaps if at > start and abs(at - expected) <= _SEARCH * width]
    if not near:
        return None
    cut = max(near, key=lambda at: (gaps[at], -abs(at - expected)))

    def piece(chosen: Mask) -> Ink:
        return Ink(ink.rows[chosen], ink.columns[chosen], ink.background)

    name, value = piece((ink.columns >= start) & (ink.columns < cut)), piece(ink.columns >= cut)
    label, number = (
        Text((replace(line, text=words.strip()),), (own,), own)
        for words, own in ((parts[2], name), (parts[3], value))
    )
    return Category(label, (number,), piece(ink.columns < start) if start > used[0] else None)
