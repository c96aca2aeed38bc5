"""Tables. An edit changes the number or the name in one cell."""

from collections.abc import Callable, Sequence
from random import Random

from venire.builders.scenes.canvas import Align
from venire.builders.scenes.colours import mix
from venire.builders.scenes.geometry import Box
from venire.builders.scenes.puzzles import attributes
from venire.builders.scenes.puzzles.problems import Fact, arithmetic, town_code
from venire.builders.scenes.puzzles.puzzle import Puzzle, PuzzleRequest, Rendering
from venire.builders.scenes.puzzles.series import series_problem, user_series
from venire.builders.scenes.puzzles.style import Style
from venire.builders.scenes.puzzles.topics import CATEGORIES, COLUMNS, caption

_TIMETABLES = (
    ("Coach departures", "Coach"),
    ("Delivery rounds", "Van"),
    ("Trains from this station", "Train"),
    ("School trips", "Class"),
)


def number(request: PuzzleRequest, rng: Random) -> Puzzle:
    if request.entry.data:
        series = user_series(request, rng)
        cells = [["Name", series.unit or "Value"], *zip(series.labels, series.values, strict=True)]
        draw = _painter(rng, series.title, "", cells, (series.target + 1, 1))
        return Puzzle(series.attribute, series_problem(rng, series, "row"), draw)

    topic, heads = rng.choice(CATEGORIES), rng.choice(COLUMNS)[: rng.randint(2, 3)]
    labels = rng.sample(topic.labels, rng.randint(4, 7))
    rows = [[label, *(str(rng.randint(100, 999)) for _ in heads)] for label in labels]
    row, column = rng.randrange(len(rows)), rng.randrange(len(heads))
    other = rng.choice([at for at in range(len(rows)) if at != row])
    label, head = labels[row], heads[column]
    form = rng.choice(("In the row {0}, the column {1} has {2}.", "For {0}, {1} shows {2}."))
    fact = Fact(
        f"What number stands in the row {label}, under {head}?",
        lambda value: form.format(label, head, value),
    )
    operand = rows[other][column + 1]
    asks = ("What do {} and {} add up to in {}?", "What is the total of {} and {} in {}?")
    question = rng.choice(asks).format(label, labels[other], head)
    problem = arithmetic(fact, question, form.format(labels[other], head, operand), "+", operand)
    cells = [["", *heads], *rows]
    draw = _painter(rng, topic.title, caption(topic.unit), cells, (row + 1, column + 1))
    return Puzzle(attributes.three_digits(rng), problem, draw)


def text(request: PuzzleRequest, rng: Random) -> Puzzle:
    (title, vehicle), count = rng.choice(_TIMETABLES), rng.randint(4, 7)
    names = [f"{rng.choice('ABCDE')}{n}" for n in rng.sample(range(1, 10), count)]
    times = [f"{n // 12:02}:{n % 12 * 5:02}" for n in sorted(rng.sample(range(84, 200), count))]
    towns = rng.sample(attributes.OTHER_TOWNS, count)
    columns = [[vehicle, *names], ["Leaves", *times]]
    row, column = rng.randrange(count), rng.randint(1, 2)
    columns.insert(column, ["Going to", *towns])
    which = f"{vehicle.lower()} {names[row]}"
    form = rng.choice(("The row for {} names {}.", "The table says that {} goes to {}."))
    fact = Fact(f"Which town does {which} go to?", lambda value: form.format(which, value))
    draw = _painter(rng, title, "", list(zip(*columns, strict=True)), (row + 1, column), False)
    problem = town_code(rng, fact, f"the town that {which} goes to")
    return Puzzle(attributes.town(rng), problem, draw)


def _painter(
    rng: Random,
    title: str,
    note: str,
    cells: Sequence[Sequence[str]],
    target: tuple[int, int],
    numeric: bool = True,
) -> Callable[[str], Rendering]:
    style, look = Style.random(rng), rng.choice(("striped", "ruled", "boxed"))
    palette, size = style.palette, rng.randint(16, 20)

    def draw(shown: str) -> Rendering:
        canvas, area = style.page(title, note)
        grid = area.band(0, min(area.height, 66 * len(cells)))
        marks = []
        for row, (texts, band) in enumerate(zip(cells, grid.rows(len(cells)), strict=True)):
            filled = row == 0 and look != "ruled"
            if filled or (look == "striped" and row % 2 == 0):
                canvas.rectangle(band, mix(palette.accent, palette.paper, 0 if filled else 0.88))
            if look != "striped":
                rule = palette.ink if row == 0 and look == "ruled" else palette.rule
                canvas.rectangle(band.band(band.height - 1.5, 1.5), rule)
            ink, face = palette.paper if filled else palette.ink, style.face if row else style.bold
            for column, (own, cell) in enumerate(zip(texts, _cells(band, len(texts)), strict=True)):
                if look == "boxed" and column:
                    canvas.rectangle(cell._replace(right=cell.left + 1), palette.rule)
                box = cell.inset(12, 4)
                align: Align = "right" if numeric and column else "left"
                if (row, column) == target:
                    marks.append(canvas.text(shown, box, ink, size, face, align))
                elif own:
                    canvas.text(own, box, ink, size, face, align)
        if look == "boxed":
            canvas.frame(grid, palette.muted)
        return Rendering(canvas, marks)

    return draw


def _cells(band: Box, count: int) -> list[Box]:
    """A row's cells. Two columns mean the user's own table, whose labels may be long."""
    if count > 2:
        return band.columns(count)
    split = band.left + 0.68 * band.width
    return [band._replace(right=split), band._replace(left=split)]
