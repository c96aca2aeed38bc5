"""Check a release with nothing but its own files: hashes first, then all that venire derived."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from venire._util.display import displayed
from venire._util.errors import InputError
from venire._util.text import abbreviate_list
from venire.cards.dataset.card import CARD, EXAMPLES_FOLDER, RenderedCard, render_card
from venire.cards.dataset.croissant import CROISSANT, HUB_CROISSANT
from venire.publish.checks import Findings, Unchecked
from venire.publish.checks.card import check_card
from venire.publish.checks.images import check_examples, check_measures, unpack_images
from venire.publish.checks.json_files import (
    SENTENCES,
    check_croissant,
    check_statistics,
    differences,
)
from venire.publish.checks.rows import check_rows
from venire.publish.manifest import GATES, SPEC, STATISTICS, read_manifest
from venire.publish.reader import Release, file_faults, read_study
from venire.publish.statistics import as_stated
from venire.study.study import Study
from venire.validation.agreement.of_study import study_agreement
from venire.validation.gates.gate_result import GateResult
from venire.validation.gates.registry import method_version, run_gates
from venire.workspace.store import open_workspace

_NEVER_CHECKED = (
    "what the authors state in spec.json, such as descriptions, reasons, credits and the licence",
    "where the rows came from: who or what gave them, under which prompt and with which recipe, "
    "and that none was left out",
)


@displayed
@dataclass(frozen=True)
class VerifyResult:
    """Whether a release is intact, and all that venire derived follows from its spec and rows."""

    name: str
    version: str
    passed: bool
    simulated: bool
    files: int
    problems: tuple[str, ...]
    gates: tuple[GateResult, ...]  # recomputed; none if the files are damaged
    notes: tuple[str, ...] = ()  # where later methods than the release's would judge it otherwise
    unchecked: tuple[str, ...] = ()  # what a pass does not vouch for


def verify_release(folder: Path) -> VerifyResult:
    """Hold a release to the gates and statistics of the method version that made it."""
    manifest, notes = read_manifest(folder), list[str]()
    if manifest.methods > method_version():
        raise InputError(
            f"This release was made by method version {manifest.methods}, and this venire knows "
            f"up to {method_version()}.",
            where=str(folder),
            fix="Upgrade venire.",
        )
    findings, gates = file_faults(folder, manifest), tuple[GateResult, ...]()
    if not findings:
        study = replace(read_study(folder, manifest), method_version=manifest.methods)
        release, gates = Release(folder, manifest, study), run_gates(study)
        findings = list(dict.fromkeys(_check(release, gates)))
    problems = tuple(one for one in findings if not isinstance(one, Unchecked))
    if not problems and not release.has_latest_methods:
        notes += _under_latest_methods(study, gates)
    return VerifyResult(
        manifest.name,
        manifest.version,
        not problems,
        manifest.simulated,
        len(manifest.files),
        problems,
        gates,
        tuple(notes),
        (*_NEVER_CHECKED, *(str(one) for one in findings if isinstance(one, Unchecked))),
    )


def _check(release: Release, gates: Sequence[GateResult]) -> Findings:
    yield from (f"the gate {one.gate} does not pass: {one.summary}" for one in gates if one.blocks)
    yield from _check_manifest(release)
    if gates[0].blocks:  # the tables do not fit their schemas
        return
    card = render_card(release.study, gates, release.manifest.tables)
    yield from check_statistics(release, gates)
    yield from check_card(release, card, gates)
    yield from check_croissant(release)
    yield from check_rows(release)
    yield from _check_file_list(release, card)
    with TemporaryDirectory() as folder, open_workspace(Path(folder)) as scratch:
        swapped = list(unpack_images(release, scratch))
        yield from swapped or check_examples(release, _examples_in(release), scratch)
        yield from () if swapped else check_measures(release, scratch)


def _check_manifest(release: Release) -> Findings:
    study = release.study
    actual = {"name": study.spec.name, "version": study.spec.version, "simulated": study.simulated}
    for key, value in actual.items():
        if getattr(release.manifest, key) != value:
            yield f"the manifest's '{key}' is not that of the release, which is {value}"


def _check_file_list(release: Release, card: RenderedCard) -> Findings:
    # An earlier card may have chosen other examples.
    examples = card.examples if release.has_latest_methods else _examples_in(release)
    written = {SPEC, GATES, STATISTICS, CARD, CROISSANT, *release.manifest.shards, *examples}
    if release.study.spec.card.repo and release.study.spec.card.published:
        written.add(HUB_CROISSANT)
    listed = release.manifest.files.keys()
    yield from (f"{name} is no file that venire writes" for name in sorted(listed - written))
    yield from (f"{name} is missing" for name in sorted(written - listed))


def _examples_in(release: Release) -> list[str]:
    return [name for name in release.manifest.files if name.startswith(f"{EXAMPLES_FOLDER}/")]


def _under_latest_methods(released: Study, gates: Sequence[GateResult]) -> Iterator[str]:
    latest = replace(released, method_version=None)
    made = f"This release has method version {released.method_version}. Under {method_version()},"
    # A waiver speaks only of what its author was shown, even if it names a later gate too.
    waived = {gate.gate for gate in gates if gate.waiver}
    for gate in run_gates(latest):
        if gate.blocks or (gate.waiver and gate.gate not in waived):
            yield f"{made} the gate {gate.gate} would not pass: {gate.summary}"
    before, now = (as_stated(study_agreement(study), released) for study in (released, latest))
    if changed := list(differences(before, now, "questions", SENTENCES)):
        yield f"{made} its statistics would differ: {abbreviate_list(changed, 3)}."
