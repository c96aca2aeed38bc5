"""Gates on probes and triplets. All run wherever those tables have rows."""

from collections.abc import Iterator

from venire.validation.gates.probes.verified import verified
from venire.validation.gates.result import GateResult
from venire.validation.study import Study


def probe_gates(study: Study) -> Iterator[GateResult]:
    yield from verified(study)
