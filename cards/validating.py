"""Run the gates on a workspace, and write what they found for people to read."""

from dataclasses import dataclass
from pathlib import Path

from venire.annotation.declared import declared_changed
from venire.cards.report import write_study_report
from venire.core.errors import InputError
from venire.core.workspace import Workspace
from venire.specs.built import files_changed
from venire.specs.loader import SpecFile
from venire.validation.assemble import assemble
from venire.validation.findings import Finding, study_findings
from venire.validation.gates import GateResult, check_waivers, run_gates
from venire.validation.study import Study


@dataclass(frozen=True)
class Validation:
    """Whether a study may be released, and why."""

    passed: bool
    simulated: bool
    gates: tuple[GateResult, ...]
    questions: dict[str, Finding]
    report: Path  # HTML
    summary: Path  # Markdown


def validate_study(file: SpecFile, workspace: Workspace) -> tuple[Study, Validation]:
    study = assemble(file, workspace)
    # Listed ratings wait for a whole build, and the `complete` gate speaks for a partial one.
    whole = "not_built" not in set(study.tables["outcomes"]["outcome"])
    if files_changed(file, workspace) or (whole and declared_changed(file, workspace)):
        what = "The spec's images or listed ratings have changed since the last build."
        raise InputError(what, str(file.path), f"Run: venire build {file.path}")
    gates = run_gates(study)
    check_waivers(file, gates)
    findings = study_findings(study)
    report, summary = write_study_report(file.reports, study, gates, findings, workspace.get)
    passed = not any(gate.blocks for gate in gates)
    return study, Validation(passed, study.simulated, gates, findings, report, summary)
