"""What to plan a study for: its spec's gates, a pilot's ratings, and the user's own figures."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from venire._util.errors import InputError, did_you_mean
from venire._util.text import abbreviate_list
from venire.specs.gates import Divergence, Reliability
from venire.specs.loader import load_spec
from venire.specs.spec import Spec
from venire.study.assemble import assemble_study
from venire.validation.agreement.of_study import (
    question_data,
    thresholds_of,
)
from venire.validation.agreement.pools import QuestionData
from venire.validation.power.pilot import assumptions_from
from venire.validation.power.search import Assumptions, Targets
from venire.workspace.store import open_workspace

# With no spec, plan for the gates that a spec has by default.
DEFAULT_TARGETS = Targets(min_alpha=Reliability.model_fields["min"].default)

Settings = TypeVar("Settings", Assumptions, Targets)


def starting_point(
    spec: Path | None, round_name: str | None, pilot: Mapping[str, QuestionData], name: str | None
) -> tuple[Assumptions, Targets]:
    """The pilot is either a round of the spec's own ratings, or other answers by question."""
    if spec is None:
        if round_name:
            raise InputError("A round belongs to a spec.", fix="Name the spec too.")
        if not pilot:
            return Assumptions(), DEFAULT_TARGETS
        return assumptions_from(pilot[_question(name, list(pilot), None)]), DEFAULT_TARGETS
    file = load_spec(spec)
    name = _question(name, list(file.spec.questions), file.spec)
    if pilot:
        answers = pilot[_question(name if len(pilot) > 1 else None, list(pilot), None)]
    elif round_name:
        file = file.counting(round_name)
        with open_workspace(file.workspace, write=False) as workspace:
            answers = question_data(assemble_study(file, workspace), name)
    else:
        return _assumed_by(file.spec, name), _targets_of(file.spec, name)
    return assumptions_from(answers), _targets_of(file.spec, name)


def _question(name: str | None, known: list[str], spec: Spec | None) -> str:
    """The one that was named, or else the first that a gate makes a claim about."""
    if name is not None and name not in known:
        raise InputError(f"Unknown question '{name}'.", fix=did_you_mean(name, known))
    if not known:
        fix = "Add `questions` to the spec, or leave the spec out to plan for a scale of 1 to 5."
        raise InputError("The spec asks raters nothing, so there is no study to plan.", fix=fix)
    gated = [
        g.question for g in (spec.gates if spec else ()) if isinstance(g, Divergence | Reliability)
    ]
    candidates = (
        [name] if name else [question for question in gated if question in known][:1] or known
    )
    if len(candidates) > 1:
        fix = f"Pass --for with one of: {abbreviate_list(candidates, 20)}."
        raise InputError("Which question is the study to be planned for?", fix=fix)
    return candidates[0]


def _assumed_by(spec: Spec, name: str) -> Assumptions:
    """The spec's scale and number of pools, with the default guesses about raters."""
    question = spec.questions[name]
    low, high = question.span
    whole = question.step == 1 and low.is_integer()
    scale = (int(low), int(high)) if whole else (0, question.steps or 100)
    assumed = Assumptions(scale=scale, level=question.measured_as)
    return assumed if len(spec.pools) > 1 else replace(assumed, true_r=None)


def _targets_of(spec: Spec, question: str) -> Targets:
    reliable = [g for g in spec.gates if isinstance(g, Reliability) and g.question == question]
    differing = [
        gate
        for gate in spec.gates
        if isinstance(gate, Divergence) and gate.question == question and "divergent" in gate.expect
    ]
    targets = Targets(
        min_alpha=max((g.min for g in reliable if g.statistic == "alpha"), default=None),
        min_consensus=max((g.min for g in reliable if g.statistic == "consensus"), default=None),
        lower_bound=any(gate.lower_bound for gate in reliable),
        divergent=bool(differing),
    )
    return replace(targets, thresholds=thresholds_of(differing[0])) if differing else targets


def overridden(settings: Settings, changes: Mapping[str, Any]) -> Settings:
    return replace(settings, **{key: value for key, value in changes.items() if value is not None})
