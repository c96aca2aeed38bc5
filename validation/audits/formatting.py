"""Figures as they stand in a sentence on a judge."""

from collections.abc import Iterator

from venire.validation.stats.estimates import Estimate

Said = Iterator[tuple[str, str | None]]  # sentences, each with the trait that it claims


def plain(found: Estimate, sign: str = "") -> str:
    return "undefined" if found.value is None else f"{round(found.value, 2) + 0.0:{sign}.2f}"


def share(found: Estimate) -> str:
    return "an unknown share" if found.value is None else f"{found.value:.0%}"
