"""Run the gates on a workspace, and write what they found for people to read."""

from dataclasses import dataclass
from pathlib import Path

from venire.cards.report import write_study_report
from venire.core.workspace import Workspace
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
    gates = run_gates(study)
    check_waivers(file, gates)
    findings = study_findings(study)
    report, summary = write_study_report(file.reports, study, gates, findings, workspace.get)
    passed = not any(gate.blocks for gate in gates)
    return study, Validation(passed, study.simulated, gates, findings, report, summary)
