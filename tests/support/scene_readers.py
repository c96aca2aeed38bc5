"""Reads a scene's attribute from its pixels, as a person would, knowing only the question.

Labels serve as landmarks: names, axis numbers, and the place of a cell. The text of the label
that holds the answer is never used.
"""

import colorsys
import math
import re
from functools import cache
from itertools import product

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage

from venire.builders.scenes import fonts
from venire.builders.scenes.puzzles.attributes import COLOURS

HUES = {"red": 0, "orange": 30, "yellow": 55, "green": 120, "turquoise": 180, "blue": 220}
HUES |= {"purple": 280, "pink": 330}
# How much of its bounding box each shape fills, and how far down its weight lies.
BUILDS = {"star": (0.43, 0.55), "triangle": (0.51, 0.66), "cross": (0.56, 0.5)}
BUILDS |= {"heart": (0.62, 0.4), "circle": (0.78, 0.5), "square": (1, 0.5)}
TOWNS = tuple(
    "".join(parts)
    for stem in ("H.l", "B.r", "M.l", "D.s", "C.r")
    for parts in product(stem[0], "aeo", stem[2], ("ton", "ley", "ham", "den"))
)
NUMBERS = tuple(map(str, range(100, 1000)))


class View:
    def __init__(self, image, labels):
        self.image = image
        self.pixels = np.asarray(image).astype(int)
        self.labels = labels
        self.numbers = [label for label in labels if re.fullmatch(r"[\d.]+", label.text)]

    def find(self, text):
        (box,) = [label.box for label in self.labels if label.text == text]
        return box

    def at(self, x, y):
        return self.pixels[int(y), int(x)]

    def row_of(self, anchor):
        level = [label.box for label in self.labels if abs(label.box.top - anchor.top) < 10]
        return sorted(box for box in level if box != anchor)


def read(kind, edit, question, image, labels):
    pattern, reader = READERS[kind, edit]
    return reader(View(image, labels), *re.fullmatch(pattern, question).groups())


def axis(view, upright):
    """From a pixel to a value, the place of zero, and the distance between two ticks."""
    zero = next(label.box for label in view.numbers if float(label.text) == 0)
    side = 2 if upright else 1
    ticks = [label for label in view.numbers if abs(label.box[side] - zero[side]) < 2]
    values = sorted(float(label.text) for label in ticks)
    places = [label.box.centre[upright] for label in ticks]
    line = np.polynomial.Polynomial.fit(places, [float(label.text) for label in ticks], 1)
    return line, zero.centre[upright], values[1]


def on_grid(value, step):
    assert abs(value / step - round(value / step)) < 0.25, "it lies between two grid lines"
    return f"{round(value / step) * step:g}"


def bar_pixels(view, name):
    """The pixels along a bar from its foot, and the axis."""
    box = view.find(name)
    upright = box.top > max(label.box.top for label in view.numbers)
    line, zero, tick = axis(view, upright)
    places = np.arange(round(zero) - 3, 0, -1) if upright else np.arange(round(zero) + 3, 512)
    x, y = map(int, box.centre)
    return (view.pixels[places, x] if upright else view.pixels[y, places]), line(places), tick


def bar_length(view, name):
    pixels, values, tick = bar_pixels(view, name)
    return values[np.argmax(np.abs(pixels - pixels[0]).max(axis=1) > 12)], tick


def bar_value(view, name):
    value, tick = bar_length(view, name)
    return on_grid(value, tick / 2)


def colour_name(pixel):
    hue = 360 * colorsys.rgb_to_hsv(*pixel / 255)[0]
    return min(HUES, key=lambda name: abs((HUES[name] - hue + 180) % 360 - 180))


def line_height(view, name):
    line, zero, tick = axis(view, True)
    top = line.domain[0]
    places = np.arange(int(top) - 6, int(zero) - 3)
    x = view.find(name).centre[0]
    contrast = np.abs(view.pixels[places, int(x)] - view.at(x, zero + 9)).sum(axis=1)
    inked = places[contrast > 0.7 * contrast.max()]
    return line((inked[0] + inked[-1] + 1) / 2), tick


def line_value(view, name):
    value, tick = line_height(view, name)
    return on_grid(value, tick / 2)


def pie_share(view, name):
    keys = [label for label in view.labels[1:] if not label.text.endswith("%")]
    disc = view.pixels[: int(min(label.box.top for label in keys)) - 8, 60:-60]
    swatches = {key.text: view.at(key.box.left - 14, key.box.centre[1]) for key in keys}
    masks = {key: np.abs(disc - rgb).max(axis=2) <= 1 for key, rgb in swatches.items()}
    rows, columns = np.nonzero(ndimage.binary_opening(np.any(list(masks.values()), axis=0)))
    turns, radius = np.linspace(0, math.tau, 1000, endpoint=False), 0.47 * np.ptp(rows)
    y = (rows.min() + np.ptp(rows) / 2 + radius * np.cos(turns)).astype(int)
    x = (columns.min() + np.ptp(columns) / 2 + radius * np.sin(turns)).astype(int)
    arcs = {key: mask[y, x].mean() for key, mask in masks.items()}
    border = (1 - sum(arcs.values())) / len(arcs)
    return 100 * (arcs[name] + border)


def shapes(view):
    """Each shape's name, colour and x."""
    for paint in COLOURS.values():
        rgb = np.array(list(bytes.fromhex(paint[1:])))
        blobs, _ = ndimage.label(np.abs(view.pixels - rgb).max(axis=2) <= 1)
        for number, (rows, columns) in enumerate(ndimage.find_objects(blobs), 1):
            blob = blobs[rows, columns] == number
            if blob.sum() > 150:
                build = blob.mean(), (ndimage.center_of_mass(blob)[0] + 0.5) / len(blob)
                name = min(BUILDS, key=lambda name: math.dist(BUILDS[name], build))
                yield name, colour_name(rgb), (columns.start + columns.stop) / 2


def only(view, shape):
    (found,) = [one for one in shapes(view) if one[0] == shape]
    return found


def count(view, plural):
    return str(sum(plural.startswith(name) for name, *_ in shapes(view)))


def column(view, shape):
    x = only(view, shape)[2]
    return min(view.numbers, key=lambda label: abs(label.box.centre[0] - x)).text


def dial(view, name):
    """The centre of the dial above a name, its numbers, and how far out they stand."""
    x, y = view.find(name).centre
    numbers = [
        label
        for label in view.numbers
        if abs(label.box.centre[0] - x) < 100 and 0 < y - label.box.centre[1] < 200
    ]
    points = np.array([label.box.centre for label in numbers])
    fit = np.linalg.lstsq(np.c_[2 * points, np.ones(len(points))], (points**2).sum(axis=1))[0]
    return fit[:2], numbers, np.sqrt(fit[2] + fit[0] ** 2 + fit[1] ** 2)


def bearing(offset):
    """In turns clockwise from twelve o'clock, from -0.5 to 0.5."""
    return np.arctan2(offset[0], -offset[1]) / (2 * np.pi)


def offsets(mask, centre, near, far):
    found = np.argwhere(mask)[:, ::-1] + 0.5 - centre
    reach = np.hypot(*found.T)
    return found[(near < reach) & (reach < far)]


def clock_time(view, name):
    centre, _, radius = dial(view, name)
    dark = view.pixels.max(axis=2) < 110
    tip = offsets(dark, centre, 0.65 * radius, 0.78 * radius).mean(axis=0)
    minutes = int(on_grid(60 * bearing(tip), 5)) % 60
    thick = ndimage.distance_transform_edt(dark) > 2.5
    hour_hand = offsets(thick, centre, 12, 0.6 * radius).mean(axis=0)
    hours = round(12 * bearing(hour_hand) - minutes / 60) % 12 or 12
    return f"{hours}:{minutes:02}"


def gauge_value(view, name):
    centre, numbers, radius = dial(view, name)
    red = view.pixels[..., 0] - view.pixels[..., 1:].max(axis=2) > 120
    needle = bearing(offsets(red, centre, 20, radius).mean(axis=0))
    turns = [bearing(np.array(label.box.centre) - centre) for label in numbers]
    values = [int(label.text) for label in numbers]
    return on_grid(np.interp(needle, turns, values), values[1] / 2)


def ink_of(grey):
    """The ink at a standard size and contrast."""
    ink = np.abs(grey - grey[0, 0]).astype(np.float32)
    rows, columns = np.nonzero(ink > 0.4 * ink.max())
    box = (columns.min(), rows.min(), columns.max() + 1, rows.max() + 1)
    scaled = np.asarray(Image.fromarray(ink).resize((72, 18), Image.Resampling.BILINEAR, box))
    scaled = scaled - scaled.mean()
    return scaled.ravel() / np.linalg.norm(scaled)


@cache
def specimens(texts):
    inks = []
    for face, text in product(("Sans", "Sans-Bold", "Serif", "Serif-Bold"), texts):
        sheet = Image.new("L", (40 + 34 * len(text), 70))
        ImageDraw.Draw(sheet).text((6, 6), text, 255, fonts.load(face, 44))
        inks.append(ink_of(np.asarray(sheet, float)))
    return np.array(inks)


def recognise(view, box, texts):
    """The text whose specimen is most like the pixels in the box."""
    patch = view.image.crop(tuple(map(round, box.inset(-3, -3)))).convert("L")
    patch = patch.resize((4 * patch.width, 4 * patch.height), Image.Resampling.BICUBIC)
    return texts[np.argmax(specimens(texts) @ ink_of(np.asarray(patch, float))) % len(texts)]


def cell(view, row, head, side):
    edge = view.find(head)[side]
    return min(view.row_of(view.find(row)), key=lambda box: abs(box[side] - edge))


READERS = {
    ("bar", "value"): (r"What value does the bar for (.+) show\?", bar_value),
    ("bar", "colour"): (
        r"What colour is the bar for (.+)\?",
        lambda view, name: colour_name(bar_pixels(view, name)[0][4]),
    ),
    ("line", "value"): (r"What value does the point for (.+) show\?", line_value),
    ("pie", "value"): (
        r"What value does the slice for (.+) show\?",
        lambda view, name: on_grid(pie_share(view, name), 2),
    ),
    ("table", "number"): (
        r"What number stands in the row (.+), under (.+)\?",
        lambda view, row, head: recognise(view, cell(view, row, head, 2), NUMBERS),
    ),
    ("table", "text"): (
        r"Which town does \w+ (.+) go to\?",
        lambda view, row: recognise(view, cell(view, row, "Going to", 0), TOWNS),
    ),
    ("objects", "count"): (r"How many (.+) are there\?", count),
    ("objects", "colour"): (r"What colour is the (.+)\?", lambda view, name: only(view, name)[1]),
    ("objects", "position"): (r"In which column is the (.+)\?", column),
    ("clock", "value"): (r"What time does the clock for (.+) show\?", clock_time),
    ("gauge", "value"): (r"What does the (.+) gauge read\?", gauge_value),
    ("sign", "number"): (
        r"What distance is given for (.+)\?",
        lambda view, town: recognise(view, view.row_of(view.find(town))[0], NUMBERS),
    ),
    ("sign", "text"): (
        r"What is the name of the town that is (\d+) \w+ away\?",
        lambda view, far: recognise(view, view.row_of(view.find(far))[0], TOWNS),
    ),
}
