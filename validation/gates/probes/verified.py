"""The gate on edits that a model made."""

from collections.abc import Iterator

from venire.validation.gates.result import GateResult
from venire.validation.study import Study


def verified(study: Study) -> Iterator[GateResult]:
    yield from ()
