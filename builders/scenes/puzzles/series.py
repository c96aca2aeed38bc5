"""The numbers behind a chart, random or the user's own, and the questions about them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from random import Random

from venire.builders.scenes.puzzles.attributes import STEPS, on_scale
from venire.builders.scenes.puzzles.problems import Fact, arithmetic
from venire.builders.scenes.puzzles.puzzle import Attribute, Problem, PuzzleRequest
from venire.builders.scenes.puzzles.topics import Topic, caption
from venire.specs.puzzles import SIZES

_ROUND = [Decimal(digit) * Decimal(10) ** power for power in range(-3, 8) for digit in (1, 2, 5)]
_INTERVALS = 7  # between the labelled lines of an axis


@dataclass(frozen=True)
class Series:
    title: str
    unit: str
    labels: Sequence[str]
    values: Sequence[str]
    target: int  # the index of the value that is edited
    attribute: Attribute
    ticks: Sequence[Decimal] = ()
    printed: bool = True  # or else every value lies on a grid line

    @property
    def note(self) -> str:
        return self.unit and caption(self.unit)

    def values_with(self, value: str) -> list[str]:
        return [value if at == self.target else own for at, own in enumerate(self.values)]

    def axis_fraction(self, value: str | Decimal) -> float:
        """How far up the axis a value lies."""
        return float(Decimal(value) / self.ticks[-1])


def random_series(
    request: PuzzleRequest, rng: Random, topic: Topic, labels: Sequence[str]
) -> Series:
    step = rng.choice((1, 5, 10, 25, 50))
    scale = [str(step * at) for at in range(2, 14)]
    values = [rng.choice(scale) for _ in labels]
    attribute, target = on_scale(request, scale), rng.randrange(len(labels))
    values[target] = attribute.value
    ticks = [Decimal(2 * step * at) for at in range(_INTERVALS + 1)]
    printed = rng.random() < 0.4
    return Series(topic.title, topic.unit, labels, values, target, attribute, ticks, printed)


def user_series(request: PuzzleRequest, rng: Random) -> Series:
    """The user's table. Edits move by round steps, so that their digits look like true ones."""
    entry = request.entry
    exact = [row.exact.normalize() for row in entry.data]
    grain = Decimal(1).scaleb(min(0, *(int(value.as_tuple().exponent) for value in exact)))
    coarsest = max(step for step in _ROUND if all(value % step == 0 for value in exact))
    step = max([coarsest, *(s for s in _ROUND if 11 * s <= max(exact) and s % coarsest == 0)])
    steps = STEPS[12] if 11 * step <= max(exact) else (1, 2, 3)
    target, longest = request.balanced_choice("row", len(exact)), steps[-1] * step
    # The axis leaves room for each value that cannot move down to move up.
    reach = max([max(exact) + step, *(value + longest for value in exact if value < longest)])
    tick = next(tick for tick in _ROUND if _INTERVALS * tick >= reach)
    ticks = [tick * at for at in range(math.ceil(reach / tick) + 1)]

    def text(value: Decimal) -> str:
        return f"{value.quantize(grain):f}"

    moved = shifted_values(rng, exact[target], [step * n for n in steps], Decimal(0), ticks[-1])
    injected = dict(zip(SIZES, map(text, moved), strict=True))
    lowest, possible = exact[target] % step, int(ticks[-1] / coarsest) + 1
    alike = [text(lowest + step * n) for n in range(int((ticks[-1] - lowest) / step) + 1)]
    attribute = Attribute(text(exact[target]), injected, possible, dict.fromkeys(SIZES, alike))
    labels, values = [row.label for row in entry.data], [text(value) for value in exact]
    return Series(entry.title or "", entry.unit or "", labels, values, target, attribute, ticks)


def shifted_values(
    rng: Random, value: Decimal, distances: Sequence[Decimal], least: Decimal, most: Decimal
) -> list[Decimal]:
    """The value moved by each distance, up or down as its bounds allow."""
    return [
        rng.choice([moved for moved in (value - by, value + by) if least <= moved <= most])
        for by in distances
    ]


def series_problem(rng: Random, series: Series, noun: str, fixed: Sequence[int] = ()) -> Problem:
    """A sum with another of the `fixed` values, which no edit moves, or with a stated number."""
    label = series.labels[series.target]
    unit = series.unit if series.unit in ("", "%") else f" {series.unit}"
    forms = (
        "The {noun} for {label} shows {value}{unit}.",
        "For {label}, I read {value}{unit}.",
        "{label} is at {value}{unit}.",
    )
    form = rng.choice(forms)

    def state(value: str, of: str = label) -> str:
        return form.format(noun=noun, label=of, value=value, unit=unit)

    fact = Fact(f"What value does the {noun} for {label} show?", state)
    others = fixed or [at for at in range(len(series.labels)) if at != series.target]
    match rng.randrange(3):
        case 0:
            at = rng.choice(others)
            other, value = series.labels[at], series.values[at]
            ask = rng.choice(("What do {} and {} add up to?", "What is the total for {} and {}?"))
            return arithmetic(fact, ask.format(label, other), state(value, other), "+", value)
        case 1:
            goal = f"{series.ticks[-1] + series.ticks[1]:f}" if series.ticks else "100"
            question = f"By how much does {label} fall short of {goal}{unit}?"
            return arithmetic(fact, question, f"It is compared with {goal}{unit}.", "from", goal)
        case _:
            word, times = rng.choice((("twice", "2"), ("three times", "3")))
            question = f"What is {word} the value for {label}?"
            return arithmetic(fact, question, f"The question asks for {word} that.", "×", times)
