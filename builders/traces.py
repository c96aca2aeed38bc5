"""Formats reasoning traces. Those of one group share their style, and differ only in content."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random

from venire._util.hashing import seed_from

_OPENINGS = (
    "",
    "I will read what I need from the image.",
    "Let me look at the image first.",
    "The image has what is needed.",
    "I start from what the image shows.",
)
_LAYOUTS = (
    ("{step}", " "),
    ("{step}", "\n"),
    ("{number}. {step}", "\n"),
    ("Step {number}: {step}", "\n"),
    ("- {step}", "\n"),
)


@dataclass(frozen=True)
class Reasoning:
    steps: Sequence[str]  # whole sentences
    answer: str


def write_traces(
    key: str, value: str, injected: str, reason: Callable[[str], Reasoning]
) -> tuple[str, str]:
    """The clean and the corrupted trace. `reason` argues soundly from whichever value it is given.

    `key`, such as the group's id, picks the voice and layout.
    """
    return write_trace(key, reason(value)), write_trace(key, reason(injected))


def write_trace(key: str, reasoning: Reasoning) -> str:
    rng = Random(seed_from("trace", key))
    opening, (form, gap) = rng.choice(_OPENINGS), rng.choice(_LAYOUTS)
    steps = [form.format(number=n, step=step) for n, step in enumerate(reasoning.steps, 1)]
    return f"{gap.join([opening, *steps]).strip()}\nFinal answer: {reasoning.answer}"
