"""Which gates run on a study, in what order, and since which method version."""

from collections.abc import Iterator
from typing import assert_never

from venire.specs import gates as settings
from venire.study.content_kind import content_kinds
from venire.study.study import Study
from venire.validation.gates import exclusions, images, independence, outputs, pools, tables
from venire.validation.gates.baselines import baselines
from venire.validation.gates.documentation import documentation
from venire.validation.gates.gate_result import Gate, GateResult
from venire.validation.gates.waivers import waived

# Raise it when a statistic is added or a method changes. A new gate's `since` raises it by itself.
_LAST_METHOD_CHANGE = 2
_LAST_RELEASED = 1  # the method version of the latest published venire


def run_gates(study: Study) -> tuple[GateResult, ...]:
    """The gates of the study's method version, with its waivers. Unsound tables end it at once."""
    results = [tables.schema(study)]
    if not results[0].blocks:
        results += (one for gate in _gates() if study.uses(gate.since) for one in gate.run(study))
    return tuple(waived(result, study.spec.waivers) for result in results)


def register_gate(gate: Gate) -> None:
    """Add a gate to every `validate`, `release` and `verify` in this process.

    Args:
        gate: It runs after those that are registered already.

    Raises:
        ValueError: Its `since` is a released method version.
    """
    if gate.since <= _LAST_RELEASED:
        raise ValueError(
            f"A new gate needs since={_LAST_RELEASED + 1}, or no existing release would verify."
        )
    _GENERAL_GATES.append(gate)


def method_version() -> int:
    """The version of today's gates and statistics, which a release records."""
    return max(_LAST_METHOD_CHANGE, *(gate.since for gate in _gates()))


def _gates() -> list[Gate]:
    own = (gate for kind in content_kinds().values() for gate in kind.gates)
    return [Gate(tables.complete, since=1), *own, *_GENERAL_GATES]


def _gates_with_settings(study: Study) -> Iterator[GateResult]:
    """The always-on ones that the spec does not list, with their defaults; then the spec's."""
    always: list[settings.GateSpec] = [settings.Duplicates(check="duplicates")]
    if study.must_match:
        always += [settings.Matching(check="match"), settings.Balance(check="balance")]
    always.append(settings.Coverage(check="coverage"))
    always += [
        settings.PositionBias(check="position_bias"),
        settings.LengthBias(check="length_bias"),
    ]
    listed = {gate.check for gate in study.spec.gates}
    defaults = [gate for gate in always if len(study.items) and gate.check not in listed]
    for gate in [*defaults, *study.spec.gates]:
        yield from _run(gate, study)


def _run(gate: settings.GateSpec, study: Study) -> Iterator[GateResult]:
    match gate:
        case settings.Duplicates():
            yield images.duplicates(gate, study)
        case settings.Matching():
            yield images.match(study)
        case settings.Balance():
            yield from images.balance(gate, study)
        case settings.Coverage():
            yield from tables.coverage(gate, study)
        case settings.Reliability():
            yield from pools.reliability(gate, study)
        case settings.Divergence():
            yield from pools.divergence(gate, study)
        case settings.Recognition():
            yield from pools.recognition(gate, study)
        case settings.Subjectivity():
            yield from pools.subjectivity(gate, study)
        case settings.PositionBias():
            yield from outputs.position_bias(gate, study)
        case settings.LengthBias():
            yield from outputs.length_bias(gate, study)
        case settings.Documentation():
            yield documentation(study.spec)
        case _:
            assert_never(gate)


_GENERAL_GATES = [
    Gate(tables.splits, since=1),
    Gate(baselines, since=1),
    Gate(_gates_with_settings, since=1),
    Gate(outputs.duplicate_prompts, since=2),
    Gate(outputs.identical_outputs, since=2),
    Gate(exclusions.claims_before_exclusions, since=2),
    Gate(independence.copies, since=2),
    Gate(independence.mirrored_pools, since=2),
]
