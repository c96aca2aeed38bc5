"""Road signs and fingerposts. An edit changes one distance or one name."""

from collections.abc import Callable
from random import Random

from venire.builders.scenes.canvas import Canvas
from venire.builders.scenes.colours import WHITE, mix
from venire.builders.scenes.geometry import SIZE, Box
from venire.builders.scenes.puzzles import attributes
from venire.builders.scenes.puzzles.problems import Fact, arithmetic, town_code
from venire.builders.scenes.puzzles.puzzle import Puzzle, PuzzleRequest, Rendering
from venire.builders.scenes.puzzles.style import Style

_PAINTS = (
    ("#14673f", WHITE),
    ("#1a4f9c", WHITE),
    ("#62381f", WHITE),
    ("#f6c918", "#17171a"),
    ("#f7f7f2", "#17171a"),
)
_SKIES = ("#a9d3f2", "#cfe6f5", "#f6d9b8", "#c3ccd6", "#8fbbe8")
_FIELDS = ("#6aa355", "#8fae58", "#c9b26b", "#4f8a5b")
_POST = "#70777f"


def number(request: PuzzleRequest, rng: Random) -> Puzzle:
    rows, target, unit = _rows(rng)
    name = rows[target][0]
    form = rng.choice(("The sign gives {1} {2} for {0}.", "Beside {0} it says {1} {2}."))
    fact = Fact(f"What distance is given for {name}?", lambda value: form.format(name, value, unit))
    if rng.random() < 0.5:
        question = f"How many {unit} is it to {name} and back?"
        problem = arithmetic(fact, question, "There and back is twice that.", "×", "2")
    else:
        extra = str(rng.randint(11, 89))
        question = f"A detour adds {extra} {unit}. How far is it then to {name}?"
        problem = arithmetic(fact, question, f"The detour adds {extra} {unit}.", "+", extra)
    return Puzzle(attributes.three_digits(rng), problem, _painter(rng, rows, (target, 1), unit))


def text(request: PuzzleRequest, rng: Random) -> Puzzle:
    rows, target, unit = _rows(rng)
    which = f"the town that is {rows[target][1]} {unit} away"
    form = rng.choice(("The sign names {1} as {0}.", "On the sign, {0} is {1}."))
    fact = Fact(f"What is the name of {which}?", lambda value: form.format(which, value))
    draw = _painter(rng, rows, (target, 0), unit)
    return Puzzle(attributes.town(rng), town_code(rng, fact, which), draw)


def _rows(rng: Random) -> tuple[list[tuple[str, str]], int, str]:
    count = rng.randint(3, 5)
    towns = rng.sample(attributes.OTHER_TOWNS, count)
    distances = rng.sample(range(100, 1000), count)
    rows = list(zip(towns, map(str, distances), strict=True))
    return rows, rng.randrange(count), rng.choice(("km", "km", "miles"))


def _painter(
    rng: Random, rows: list[tuple[str, str]], target: tuple[int, int], unit: str
) -> Callable[[str], Rendering]:
    style, (paint, ink) = Style.random(rng), rng.choice(_PAINTS)
    sky, field, horizon = rng.choice(_SKIES), rng.choice(_FIELDS), rng.randint(380, 440)
    hills = [(rng.randint(0, SIZE), rng.randint(180, 300)) for _ in range(3)]
    fingers, pitch = rng.random() < 0.5, rng.randint(54, 70)
    pointing = [rng.choice((-1, 1)) for _ in rows]
    middle = (SIZE / 2 + rng.randint(-30, 30), 226 + rng.randint(-20, 20))
    board = Box.around(middle, rng.randint(330, 370), pitch * len(rows))

    def draw(shown: str) -> Rendering:
        canvas = Canvas(sky)
        for peak, radius in hills:
            canvas.disc((peak, horizon + 0.72 * radius), radius, mix(field, sky, 0.5))
        canvas.rectangle(Box(0, horizon, SIZE, SIZE), field)
        for x in (middle[0],) if fingers else (board.left + 60, board.right - 60):
            canvas.rectangle(Box(x - 7, board.top - 10, x + 7, SIZE - 22), _POST, 4)
        if not fingers:
            canvas.rectangle(board.inset(-10, -16), paint, 14)
            canvas.frame(board.inset(-3, -9), ink, 9, 3)
        marks = []
        for row, band in enumerate(board.rows(len(rows))):
            if fingers:
                _finger(canvas, band.inset(0, 4), pointing[row], paint)
            town, distance = (
                shown if (row, n) == target else own for n, own in enumerate(rows[row])
            )
            line, size = band.inset(16, 8), pitch * 0.44
            end = line.right - (48 if unit == "miles" else 30)
            left, right = line._replace(right=end - 84), line._replace(left=end - 76, right=end)
            inks = (
                canvas.text(town, left, ink, size, style.bold, "left"),
                canvas.text(distance, right, ink, size, style.bold, "right"),
            )
            small = Box(end + 5, line.top + size * 0.73 - 15 * 0.73, line.right + 2, line.bottom)
            canvas.text(unit, small, ink, 15, style.face, "left")
            marks += [inks[target[1]]] if row == target[0] else []
        return Rendering(canvas, marks)

    return draw


def _finger(canvas: Canvas, box: Box, pointing: int, paint: str) -> None:
    canvas.rectangle(box, paint)
    x = box.right - 0.5 if pointing > 0 else box.left + 0.5
    tip = (x + 26 * pointing, box.centre[1])
    canvas.polygon([(x, box.top), tip, (x, box.bottom - 0.4)], paint)
