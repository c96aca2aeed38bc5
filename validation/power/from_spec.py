"""The question, assumptions and targets of a power analysis, as a spec gives them."""

from dataclasses import replace

from venire._util.errors import InputError, did_you_mean
from venire._util.text import abbreviate_list
from venire.specs.gates import Divergence, Reliability
from venire.specs.spec import Spec
from venire.validation.agreement.of_study import thresholds_of
from venire.validation.power.population import Assumptions
from venire.validation.power.search import Targets

# With no spec, plan for the gates that a spec has by default.
DEFAULT_TARGETS = Targets(min_alpha=Reliability.model_fields["min"].default)


def choose_question(name: str | None, known: list[str], spec: Spec | None = None) -> str:
    """The question that was named, or else the first that has a gate, or else the only one."""
    if name is not None and name not in known:
        raise InputError(f"Unknown question '{name}'.", fix=did_you_mean(name, known))
    if not known:
        fix = "Add `questions` to the spec, or leave the spec out to plan for a scale of 1 to 5."
        raise InputError("The spec asks raters nothing, so there is no study to plan.", fix=fix)
    gates = [g for g in (spec.gates if spec else ()) if isinstance(g, Divergence | Reliability)]
    gated = [gate.question for gate in gates if gate.question in known]
    candidates = [name] if name else gated[:1] or known
    if len(candidates) > 1:
        fix = f"Pass --for with one of: {abbreviate_list(candidates, 20)}."
        raise InputError("Which question is the study to be planned for?", fix=fix)
    return candidates[0]


def assumptions_from_spec(spec: Spec, name: str) -> Assumptions:
    """The spec's scale and number of pools, with the default assumptions about raters."""
    question = spec.questions[name]
    low, high = question.span
    whole = question.step == 1 and low.is_integer()
    scale = (int(low), int(high)) if whole else (0, question.steps or 100)
    assumed = Assumptions(scale=scale, level=question.measured_as)
    return assumed if len(spec.pools) > 1 else replace(assumed, true_r=None)


def targets_from_spec(spec: Spec, question: str) -> Targets:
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
