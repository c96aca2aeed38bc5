"""Shapes on a sheet or a board. An edit changes their number, or the colour or place of one."""

from random import Random

from venire.builders.scenes.colours import mix
from venire.builders.scenes.geometry import Box, Point
from venire.builders.scenes.puzzles import attributes
from venire.builders.scenes.puzzles.attributes import COLOURS, on_scale
from venire.builders.scenes.puzzles.problems import Fact, arithmetic, priced_by_colour
from venire.builders.scenes.puzzles.puzzle import Puzzle, PuzzleRequest, Rendering
from venire.builders.scenes.puzzles.shapes import SHAPES, draw_shape, plural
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


def count(request: PuzzleRequest, rng: Random) -> Puzzle:
    attribute, style = on_scale(request, [str(n) for n in range(2, 10)]), Style.random(rng)
    shape, *others = rng.sample(SHAPES, 3)
    title, (spots, radius) = rng.choice(_SHEETS), _scatter(rng, 5, 4)
    fills = rng.sample(list(COLOURS.values()), 3)
    numbers = [rng.randint(2, 5) for _ in others]
    # The counted shapes fill the first nine spots, so that one more or less moves no other.
    rest = [(other, fills[n + 1]) for n, other in enumerate(others) for _ in range(numbers[n])]

    def draw(shown: str) -> Rendering:
        canvas, area = style.page(title)
        for (other, fill), spot in zip(rest, spots[9:], strict=False):
            draw_shape(canvas, other, _within(area, spot), radius, fill)
        counted = [_within(area, spot) for spot in spots[: int(shown)]]
        pieces = [draw_shape(canvas, shape, at, radius, fills[0]) for at in counted]
        return Rendering(canvas, (), pieces)

    form = rng.choice(("I count {} {}.", "There are {} {}.", "The image shows {} {}."))
    many, other = plural(shape), plural(others[0])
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
    shape, *others = rng.sample(SHAPES, rng.randint(4, 5))
    title, (spots, radius) = rng.choice(_SHEETS), _scatter(rng, rng.randint(3, 4), 3)
    rest = list(zip(others, attributes.other_colours(attribute, rng), strict=False))
    rest += rng.choices(rest, k=rng.randint(1, 4))

    def draw(shown: str) -> Rendering:
        canvas, area = style.page(title)
        for (other, name), spot in zip(rest, spots[1:], strict=False):
            draw_shape(canvas, other, _within(area, spot), radius, COLOURS[name])
        mark = draw_shape(canvas, shape, _within(area, spots[0]), radius, COLOURS[shown])
        return Rendering(canvas, [mark])

    return Puzzle(attribute, priced_by_colour(rng, shape), draw)


def position(request: PuzzleRequest, rng: Random) -> Puzzle:
    attribute = on_scale(request, [str(n + 1) for n in range(_COLUMNS)])
    style, title, chequered = Style.random(rng), rng.choice(_BOARDS), rng.random() < 0.5
    shapes = rng.sample(SHAPES, rng.randint(4, 6))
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
            marks.append(draw_shape(canvas, shapes[row], centre, 21, fills[row]))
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
