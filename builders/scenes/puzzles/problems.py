"""Questions that take one look and one step of reasoning. Another value gives another answer."""

from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from random import Random
from typing import Literal

from venire._util.text import join_words
from venire.builders.scenes.puzzles.attributes import COLOURS
from venire.builders.scenes.puzzles.puzzle import Problem
from venire.builders.traces import Reasoning

SLIPS = (-3, -2, -1, 1, 2, 3, 4)  # the errors that a misreasoned trace adds to its result


@dataclass(frozen=True)
class Fact:
    """The question that asks for the attribute, and the sentence that states a value of it."""

    question: str
    state: Callable[[str], str]


def arithmetic(
    fact: Fact, question: str, given: str, sign: Literal["+", "×", "from"], operand: str
) -> Problem:
    """One operation on the value. `given` states the operand; `from` is operand minus value."""

    def reason(value: str, slip: int) -> Reasoning:
        a, b = Decimal(value), Decimal(operand)
        result = {"+": a + b, "×": a * b, "from": b - a}[sign]
        # A slip looks like a mistake in the last digit that matters, not like noise.
        place = 10 if result >= 100 and result % 5 == 0 else 1
        result = abs(result + slip * place)
        working = f"{operand} − {value}" if sign == "from" else f"{value} {sign} {operand}"
        return Reasoning([fact.state(value), given, f"So {working} = {result}."], str(result))

    return Problem(question, fact.question, reason)


def priced_by_colour(rng: Random, thing: str) -> Problem:
    prices = dict(zip(COLOURS, rng.sample(range(2, 14), len(COLOURS)), strict=True))
    goods, number = rng.choice(("sticker", "ribbon", "badge", "bead", "tile")), rng.randint(2, 6)
    listing = join_words([f"{price} in {name}" for name, price in prices.items()])
    ask = rng.choice(("What do {} cost?", "How many cents are needed for {}?"))
    seen = rng.choice(("The {} is {}.", "The colour of the {} is {}.", "I see that the {} is {}."))

    def reason(value: str, slip: int) -> Reasoning:
        total = abs(number * prices[value] + slip)
        steps = [
            seen.format(thing, value),
            f"One {goods} in {value} costs {prices[value]} cents.",
            f"So {number} × {prices[value]} = {total}.",
        ]
        return Reasoning(steps, str(total))

    purchase = f"{number} {goods}s in the colour of the {thing}"
    question = f"In cents, a {goods} costs {listing}. {ask.format(purchase)}"
    return Problem(question, f"What colour is the {thing}?", reason)


def town_code(rng: Random, fact: Fact, which: str) -> Problem:
    code = rng.choice(("postal code", "booking code", "map code", "depot code"))

    def reason(value: str, slip: int) -> Reasoning:
        start, end = value[:2].upper(), value[-2:].upper()
        slipped = end + start if slip < 0 else start + end[::-1]
        answer = slipped if slip else start + end
        steps = [
            fact.state(value),
            f"That name starts with {start} and ends with {end}.",
            f"So its {code} is {answer}.",
        ]
        return Reasoning(steps, answer)

    rule = f"A town's {code} is its first two letters and then its last two, in capitals."
    return Problem(f"{rule} What is the {code} of {which}?", fact.question, reason)
