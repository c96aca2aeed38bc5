"""Number formats for the sentences of a judge's summary."""

from collections.abc import Iterator

from venire.validation.stats.estimates import Estimate

Sentences = Iterator[tuple[str, str | None]]  # sentences, each with the trait that it claims


def decimal(found: Estimate, sign: str = "") -> str:
    return "undefined" if found.value is None else f"{round(found.value, 2) + 0.0:{sign}.2f}"


def percent(found: Estimate) -> str:
    return "an unknown share" if found.value is None else f"{found.value:.0%}"
