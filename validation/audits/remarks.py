"""One sentence on a judge, and how it quotes a statistic."""

from collections.abc import Iterator
from dataclasses import dataclass

from venire.validation.stats.estimates import Estimate

MANY_LOST = 0.02  # the share of unusable replies or skipped items that is worth a sentence

Sentences = Iterator[tuple[str, str | None]]  # sentences, each with the trait that it claims


@dataclass(frozen=True)
class Remark:
    """One sentence on a judge, with the trait that it claims, if any."""

    topic: str  # a question, or "grounding", "perception" or "replies"
    text: str
    trait: str | None = None


def decimal(found: Estimate, sign: str = "") -> str:
    return "undefined" if found.value is None else f"{round(found.value, 2) + 0.0:{sign}.2f}"


def percent(found: Estimate) -> str:
    return "an unknown share" if found.value is None else f"{found.value:.0%}"
