"""Clocks and gauges, several to a panel. An edit turns the hand of one."""

from random import Random

from venire.builders.scenes.canvas import Canvas
from venire.builders.scenes.colours import WHITE, mix
from venire.builders.scenes.geometry import Box, Point, polar
from venire.builders.scenes.puzzles.attributes import on_scale
from venire.builders.scenes.puzzles.problems import Fact, arithmetic
from venire.builders.scenes.puzzles.puzzle import Problem, Puzzle, PuzzleRequest, Rendering
from venire.builders.scenes.puzzles.style import Style
from venire.builders.traces import Reasoning

_SCHEDULES = (
    ("Next feeding", "feeding", "Penguins Otters Seals Lemurs Owls"),
    ("Next departure", "crossing", "Ferry Launch Steamer Catamaran"),
    ("Next guided tour", "tour", "Castle Gardens Tower Cellars Chapel"),
    ("Next class", "class", "Yoga Pottery Judo Salsa Chess"),
)
_PANELS = (
    ("Pressure", "kPa", "Boiler Pump Tank Inlet Outlet"),
    ("Temperature", "°C", "Cellar Dryer Pool Loft Kettle"),
    ("Power", "kW", "Lathe Crane Press Mill Hoist"),
    ("Water level", "cm", "North South East West Weir"),
)
_FACES = (WHITE, "#fdf8ec", "#f1f5f9")
_INK, _NEEDLE = "#1c2026", "#d02b20"
_SWEEP, _MARKS = 0.75, 14  # of a gauge: its scale in turns, and the steps along it


def clock(request: PuzzleRequest, rng: Random) -> Puzzle:
    (title, event, names), hour = rng.choice(_SCHEDULES), rng.randint(1, 12)
    attribute = on_scale(request, [f"{hour}:{minute:02}" for minute in range(0, 60, 5)])
    labels, style = rng.sample(names.split(), rng.randint(2, 4)), Style.random(rng)
    times = [f"{rng.randint(1, 12)}:{5 * rng.randrange(12)}" for _ in labels]
    target, face, rim = rng.randrange(len(labels)), rng.choice(_FACES), rng.choice((3, 5, 7))
    minute_marks = rng.random() < 0.5

    def draw(shown: str) -> Rendering:
        canvas, area = style.page(title)
        marks = []
        for at, (centre, radius) in enumerate(_dials(canvas, area, labels, style, face, rim)):
            for minute in range(0, 60, 1 if minute_marks else 5):
                _tick(canvas, centre, radius, minute / 60, minute % 5 == 0)
            for number in range(1, 13):
                spot = Box.around(polar(centre, radius - 18, number / 12), 20, 15)
                canvas.text(str(number), spot, _INK, 14, style.face)
            hours, minutes = map(int, (shown if at == target else times[at]).split(":"))
            hands = [
                _hand(canvas, centre, (radius - 30) * 0.62, (hours + minutes / 60) / 12, 6, _INK),
                _hand(canvas, centre, radius - 30, minutes / 60, 3, _INK),
            ]
            marks += hands if at == target else []
        return Rendering(canvas, marks)

    return Puzzle(attribute, _end_time_problem(rng, labels[target], event), draw)


def gauge(request: PuzzleRequest, rng: Random) -> Puzzle:
    (title, unit, names), step = rng.choice(_PANELS), rng.choice((1, 2, 5))
    attribute = on_scale(request, [str(step * at) for at in range(1, 13)])
    labels, style = rng.sample(names.split(), rng.randint(2, 4)), Style.random(rng)
    values = [rng.choice(attribute.choices) for _ in labels]
    target, other = rng.sample(range(len(labels)), 2)
    face, rim = rng.choice(_FACES), rng.choice((3, 5, 7))

    def draw(shown: str) -> Rendering:
        canvas, area = style.page(title)
        marks = []
        for at, (centre, radius) in enumerate(_dials(canvas, area, labels, style, face, rim)):
            for mark in range(_MARKS + 1):
                turns = _SWEEP * (mark / _MARKS - 0.5)
                _tick(canvas, centre, radius, turns, mark % 2 == 0)
                if mark % 2 == 0:
                    spot = Box.around(polar(centre, radius - 19, turns), 22, 14)
                    canvas.text(str(mark * step), spot, _INK, 13, style.face)
            below = Box.around(polar(centre, radius - 14, 0.5), 36, 16)
            canvas.text(unit, below, _INK, 12, style.bold)
            turns = _SWEEP * (int(shown if at == target else values[at]) / step / _MARKS - 0.5)
            marks.append(_hand(canvas, centre, radius - 31, turns, 3, _NEEDLE))
        return Rendering(canvas, [marks[target]])

    form = rng.choice(("The {} gauge reads {} {}.", "The needle for {} points to {} {}."))
    label = labels[target]
    fact = Fact(f"What does the {label} gauge read?", lambda value: form.format(label, value, unit))
    if rng.random() < 0.5:
        question = f"What do the readings for {label} and {labels[other]} add up to?"
        given = form.format(labels[other], values[other], unit)
        return Puzzle(attribute, arithmetic(fact, question, given, "+", values[other]), draw)
    limit = str(step * rng.randint(13, 16))
    question = f"The limit is {limit} {unit}. How far below it is the {label} gauge?"
    given = f"The limit is {limit} {unit}."
    return Puzzle(attribute, arithmetic(fact, question, given, "from", limit), draw)


def _end_time_problem(rng: Random, label: str, event: str) -> Problem:
    length = rng.choice((15, 20, 25, 30, 40, 45, 50))
    form = rng.choice(("The clock for {} shows {}.", "For {}, the hands stand at {}."))

    def reason(value: str, slip: int) -> Reasoning:
        hours, minutes = map(int, value.split(":"))
        hours, minutes = divmod(60 * hours + minutes + length + 5 * slip, 60)
        end = f"{hours % 12 or 12}:{minutes:02}"
        steps = [form.format(label, value), f"The {event} takes {length} minutes."]
        return Reasoning([*steps, f"So {value} plus {length} minutes is {end}."], end)

    question = f"The {event} takes {length} minutes. When does the one for {label} end?"
    return Problem(question, f"What time does the clock for {label} show?", reason)


def _dials(
    canvas: Canvas, area: Box, labels: list[str], style: Style, face: str, rim: int
) -> list[tuple[Point, float]]:
    """Draws the empty, named dials. Returns each one's centre and radius."""
    top, bottom = area.rows(2)
    cells = {
        2: area.columns(2),
        3: [*top.columns(2), bottom],
        4: [*top.columns(2), *bottom.columns(2)],
    }[len(labels)]
    dials = []
    for label, cell in zip(labels, cells, strict=True):
        outer = min(cell.width - 20, cell.height - 36) / 2
        centre = (cell.centre[0], cell.centre[1] - 10)
        # A tile for each, so that a name cannot be taken for that of the dial below.
        tile = Box.around(cell.centre, area.width / 2 - 6, 2 * outer + 30)
        canvas.rectangle(tile, mix(style.palette.accent, style.palette.paper, 0.88), style.radius)
        canvas.disc(centre, outer, style.palette.accent)
        canvas.disc(centre, outer - rim, face)
        name = Box.around((centre[0], centre[1] + outer + 12), 2 * outer, 18)
        canvas.text(label, name, style.palette.ink, 15, style.bold)
        dials.append((centre, outer - rim))
    return dials


def _tick(canvas: Canvas, centre: Point, radius: float, turns: float, major: bool) -> None:
    ends = [polar(centre, radius - 2, turns), polar(centre, radius - (8 if major else 5), turns)]
    canvas.line(ends, _INK, 2 if major else 1.4)


def _hand(
    canvas: Canvas, centre: Point, length: float, turns: float, width: float, colour: str
) -> Box:
    ends = [centre, polar(centre, length, turns)]
    canvas.line(ends, colour, width)
    canvas.disc(centre, 5, colour)
    return Box.through(ends, 5)
