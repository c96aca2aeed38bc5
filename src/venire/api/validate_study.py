"""Run the gates on a workspace, and write what they found for people to read."""

from dataclasses import dataclass, field
from pathlib import Path

from venire._util.display import displayed
from venire._util.errors import InputError, did_you_mean
from venire.annotation.importing.spec_ratings import spec_ratings_changed
from venire.cards.report.page import write_study_report
from venire.publish.statistics import as_released
from venire.specs.loader import SpecFile
from venire.study.assemble import assemble_study
from venire.study.build_state import files_changed
from venire.study.judgment_status import current_judgments
from venire.study.study import Study
from venire.validation.agreement.model_rankings import ModelRankings, study_rankings
from venire.validation.agreement.question_agreement import (
    QuestionAgreement,
    agreement_fields,
    question_agreements,
)
from venire.validation.gates.gate_result import GateResult
from venire.validation.gates.registry import run_gates
from venire.validation.gates.waivers import check_waivers
from venire.validation.images.measures_table import with_measures
from venire.workspace.store import Workspace


@displayed
@dataclass(frozen=True)
class ValidationResult:
    """Whether a study may be released, and why."""

    passed: bool
    simulated: bool
    gates: tuple[GateResult, ...]
    questions: dict[str, QuestionAgreement]
    report: Path  # HTML
    summary: Path  # Markdown
    rankings: dict[str, ModelRankings] = field(default_factory=dict)  # of the models, by question

    def _display_fields(self) -> dict[str, object]:
        gates = [
            {"gate": g.gate, "result": g.label, "value": g.figure, "finding": g.summary}
            for g in self.gates
        ]
        blocking = ", ".join(gate.gate for gate in self.gates if gate.blocks)
        rankings = {name: one.pools for name, one in self.rankings.items()}
        return {
            "gates": gates,
            "blocking": blocking,
            "rankings": rankings,
            **agreement_fields(self.questions),
        }


def validate_study(
    file: SpecFile, workspace: Workspace, round_name: str | None = None
) -> tuple[Study, ValidationResult]:
    folder = file.reports
    if round_name is not None:
        _check_round(round_name, workspace)
        file, folder = file.counting(round_name), folder / f"round-{round_name}"
    study = with_measures(as_released(assemble_study(file, workspace)), workspace)
    # Listed ratings wait for a whole build, and the `complete` gate speaks for a partial one.
    whole = "not_built" not in set(study.tables["outcomes"]["outcome"])
    if files_changed(file, workspace) or (whole and spec_ratings_changed(file, workspace)):
        what = "The spec's images, items or listed ratings have changed since the last build."
        raise InputError(what, str(file.path), f"Run: venire build {file.path}")
    gates = run_gates(study)
    if round_name is None:  # one round may lack a gate that the whole study has
        check_waivers(file, gates)
    questions, rankings = question_agreements(study), study_rankings(study)
    judgments = current_judgments(study.spec, study.tables, workspace.table("judgments"))
    report, summary = write_study_report(
        folder, study, gates, questions, rankings, workspace.get, judgments, round_name
    )
    passed = not any(gate.blocks for gate in gates)
    return study, ValidationResult(
        passed, study.simulated, gates, questions, report, summary, rankings
    )


def _check_round(name: str, workspace: Workspace) -> None:
    rounds = sorted({*workspace.table("ratings")["round"], *workspace.table("norms")["round"]})
    if name not in rounds:
        fix = did_you_mean(name, rounds) if rounds else "Import or pull some first."
        raise InputError(f"The round '{name}' has no ratings.", "--round", fix)
