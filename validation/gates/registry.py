"""Which gates run on a study, and in what order."""

from collections.abc import Iterator, Sequence
from typing import assert_never

from venire._util.errors import InputError, did_you_mean
from venire.specs import gates as settings
from venire.specs.loader import SpecFile
from venire.study.study import Study
from venire.validation.gates import images, pools, tables
from venire.validation.gates.documentation import documentation
from venire.validation.gates.gate_result import GateResult
from venire.validation.gates.probes import probe_gates
from venire.validation.gates.waivers import names, waived


def run_gates(study: Study) -> tuple[GateResult, ...]:
    """Integrity first, then the spec's claims. Unsound tables end it at once."""
    results = [tables.schema(study)]
    if results[0].blocks:
        return tuple(results)
    results += [tables.complete(study), *tables.held(study)]
    if study.spec.pools:
        results.append(images.images(study))
    if study.items["review"].notna().any():
        results.append(images.review(study))
    results += probe_gates(study)
    if study.spec.baselines:
        results.append(tables.baselines(study))
    for gate in [*_integrity_gates(study), *study.spec.gates]:
        results += _run(gate, study)
    return tuple(waived(result, study.spec.waivers) for result in results)


def check_waivers(file: SpecFile, results: Sequence[GateResult]) -> None:
    """A waiver that names no gate is a slip, and would be printed on the card as if it held."""
    for index, waiver in enumerate(file.spec.waivers if len(results) > 1 else ()):
        if not any(names(waiver, result) for result in results):
            raise InputError(
                f"There is no gate '{waiver.gate}' to waive.",
                where=file.where("waivers", index, "gate"),
                fix=did_you_mean(waiver.gate, [result.gate for result in results]),
            )


def _integrity_gates(study: Study) -> list[settings.Gate]:
    """Those that take settings, with their defaults unless the spec lists them."""
    always: list[settings.Gate] = [settings.Duplicates(check="duplicates")]
    if study.must_match:
        always += [settings.Matching(check="match"), settings.Balance(check="balance")]
    always.append(settings.Coverage(check="coverage"))
    listed = {gate.check for gate in study.spec.gates}
    return [gate for gate in always if len(study.items) and gate.check not in listed]


def _run(gate: settings.Gate, study: Study) -> Iterator[GateResult]:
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
        case settings.Documentation():
            yield documentation(study.spec)
        case _:
            assert_never(gate)
