"""Shapes on a sheet or a board. An edit changes their number, or the colour or place of one."""

import math
from collections.abc import Callable
from random import Random

from venire.builders.scenes.canvas import Canvas
from venire.builders.scenes.colours import BLACK, mix
from venire.builders.scenes.geometry import Box, Point, polar
from venire.builders.scenes.puzzles import attributes
from venire.builders.scenes.puzzles.attributes import COLOURS, on_scale
from venire.builders.scenes.puzzles.problems import Fact, arithmetic, priced_by_colour
from venire.builders.scenes.puzzles.puzzle import Puzzle, PuzzleRequest, Rendering
from venire.builders.scenes.puzzles.style import Style

_SHEETS = (
    "Sticker sheet",
    "Fridge magnets",
    "Craft shapes",
    "Counters on a tray",
    "Paper cut-outs",
)
_BOARDS = ("Race game", "Score board", "Progress chart", "Counting track")
_COLUMNS = 8


def _regular(corners: int, reach: Callable[[int], float] = lambda _: 1) -> list[Point]:
    return [polar((0, 0), reach(at), at / corners) for at in range(corners)]


def _heart() -> list[Point]:
    turns = [math.tau * at / 60 for at in range(60)]
    depths = [-sum(k * math.cos(n * t) for n, k in enumerate((13, -5, -2, -1), 1)) for t in turns]
    return [(math.sin(t) ** 3, (depth - 2.5) / 16) for t, depth in zip(turns, depths, strict=True)]


def _cross() -> list[Point]:
    arm = [(-0.34, -0.95), (0.34, -0.95), (0.34, -0.34)]
    turns = ((1, 0), (0, 1), (-1, 0), (0, -1))
    return [(x * cos - y * sin, x * sin + y * cos) for cos, sin in turns for x, y in arm]


# Each can be named from its outline alone.
_OUTLINES = {
    "circle": _regular(48, lambda _: 0.9),
    "square": [(-0.8, -0.8), (0.8, -0.8), (0.8, 0.8), (-0.8, 0.8)],
    "triangle": [(0, -0.88), (0.98, 0.82), (-0.98, 0.82)],
    "star": _regular(10, lambda at: 0.48 if at % 2 else 1),
    "heart": _heart(),
    "cross": _cross(),
}
_SHAPES = tuple(_OUTLINES)


def count(request: PuzzleRequest, rng: Random) -> Puzzle:
    attribute, style = on_scale(request, [str(n) for n in range(2, 10)]), Style.random(rng)
    shape, *others = rng.sample(_SHAPES, 3)
    title, (spots, radius) = rng.choice(_SHEETS), _scatter(rng, 5, 4)
    fills = rng.sample(list(COLOURS.values()), 3)
    numbers = [rng.randint(2, 5) for _ in others]
    # The counted shapes fill the first nine spots, so that one more or less moves no other.
    rest = [(other, fills[n + 1]) for n, other in enumerate(others) for _ in range(numbers[n])]

    def draw(shown: str) -> Rendering:
        canvas, area = style.page(title)
        for (other, fill), spot in zip(rest, spots[9:], strict=False):
            _draw_shape(canvas, other, _within(area, spot), radius, fill)
        counted = [_within(area, spot) for spot in spots[: int(shown)]]
        pieces = [_draw_shape(canvas, shape, at, radius, fills[0]) for at in counted]
        return Rendering(canvas, (), pieces)

    form = rng.choice(("I count {} {}.", "There are {} {}.", "The image shows {} {}."))
    many, other = (name + ("es" if name.endswith("s") else "s") for name in (shape, others[0]))
    fact = Fact(f"How many {many} are there?", lambda value: form.format(value, many))
    if rng.random() < 0.5:
        question = f"How many {many} and {other} are there in all?"
        problem = arithmetic(fact, question, form.format(numbers[0], other), "+", str(numbers[0]))
    else:
        points = str(rng.randint(2, 9))
        question = f"Each {shape} is worth {points} points. What are all the {many} worth?"
        problem = arithmetic(fact, question, f"Each is worth {points} points.", "×", points)
    return Puzzle(attribute, problem, draw)


def colour(request: PuzzleRequest, rng: Random) -> Puzzle:
    attribute, style = attributes.colour(request), Style.random(rng)
    shape, *others = rng.sample(_SHAPES, rng.randint(4, 5))
    title, (spots, radius) = rng.choice(_SHEETS), _scatter(rng, rng.randint(3, 4), 3)
    rest = list(zip(others, attributes.other_colours(attribute, rng), strict=False))
    rest += rng.choices(rest, k=rng.randint(1, 4))

    def draw(shown: str) -> Rendering:
        canvas, area = style.page(title)
        for (other, name), spot in zip(rest, spots[1:], strict=False):
            _draw_shape(canvas, other, _within(area, spot), radius, COLOURS[name])
        mark = _draw_shape(canvas, shape, _within(area, spots[0]), radius, COLOURS[shown])
        return Rendering(canvas, [mark])

    return Puzzle(attribute, priced_by_colour(rng, shape), draw)


def position(request: PuzzleRequest, rng: Random) -> Puzzle:
    attribute = on_scale(request, [str(n + 1) for n in range(_COLUMNS)])
    style, title, chequered = Style.random(rng), rng.choice(_BOARDS), rng.random() < 0.5
    shapes = rng.sample(_SHAPES, rng.randint(4, 6))
    fills = rng.sample(list(COLOURS.values()), len(shapes))
    places, target = [rng.randrange(_COLUMNS) for _ in shapes], rng.randrange(len(shapes))
    palette = style.palette

    def draw(shown: str) -> Rendering:
        canvas, area = style.page(title)
        for number, cell in enumerate(area.band(0, 26).columns(_COLUMNS), 1):
            canvas.text(str(number), cell, palette.ink, 18, style.bold)
        marks = []
        for row, lane in enumerate(area._replace(top=area.top + 32).rows(len(shapes))):
            cells = lane.columns(_COLUMNS)
            for column, cell in enumerate(cells):
                dark = (column + row * chequered) % 2
                ground = mix(palette.accent, palette.paper, 0.8 if dark else 0.93)
                canvas.rectangle(cell.inset(1, 1), ground, style.radius / 3)
            centre = cells[int(shown) - 1 if row == target else places[row]].centre
            marks.append(_draw_shape(canvas, shapes[row], centre, 21, fills[row]))
        return Rendering(canvas, [marks[target]])

    shape, number = shapes[target], str(rng.randint(2, 9))
    form = rng.choice(("The {} is in column {}.", "The {} stands under the number {}."))
    fact = Fact(f"In which column is the {shape}?", lambda value: form.format(shape, value))
    if rng.random() < 0.5:
        question = (
            f"A piece scores its column's number times {number}. What does the {shape} score?"
        )
        problem = arithmetic(fact, question, f"It scores {number} times that.", "×", number)
    else:
        goal = str(_COLUMNS + int(number))
        question = f"The track goes on to column {goal}. How many columns has the {shape} to go?"
        problem = arithmetic(fact, question, f"The track ends at {goal}.", "from", goal)
    return Puzzle(attribute, problem, draw)


def _scatter(rng: Random, across: int, down: int) -> tuple[list[Point], float]:
    """Spots in random order, as shares of the area, and a radius at which no two shapes touch."""
    jitter = rng.choice((0, 0.12, 0.12))
    spots = [
        (
            (column + 0.5 + rng.uniform(-jitter, jitter)) / across,
            (row + 0.5 + rng.uniform(-jitter, jitter)) / down,
        )
        for row in range(down)
        for column in range(across)
    ]
    return rng.sample(spots, len(spots)), min(440 / across, 400 / down) * rng.uniform(0.28, 0.35)


def _within(area: Box, spot: Point) -> Point:
    return area.left + area.width * spot[0], area.top + area.height * spot[1]


def _draw_shape(canvas: Canvas, shape: str, centre: Point, radius: float, colour: str) -> Box:
    """Draw a shape and return its box. A darker edge sets a pale colour off from the ground."""
    points = [(centre[0] + x * radius, centre[1] + y * radius) for x, y in _OUTLINES[shape]]
    canvas.polygon(points, colour)
    canvas.outline(points, mix(colour, BLACK, 0.35), 1.5)
    return Box.around(centre, 2 * radius + 2, 2 * radius + 2)
