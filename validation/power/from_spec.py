"""The question, assumptions and targets of a power analysis, as a spec gives them."""

from dataclasses import replace

from venire._util.errors import InputError, did_you_mean
from venire._util.text import abbreviate_list
from venire._util.votes import A, B
from venire.specs.gates import Divergence, PoolGate, Reliability
from venire.specs.spec import Spec
from venire.validation.agreement.of_study import thresholds_of
from venire.validation.power.assumptions import Assumptions, Targets
from venire.validation.power.simulated_gates import RatingGate, gate_kind

# With no spec, plan for the gates that a spec has by default.
DEFAULT_TARGETS = Targets(min_alpha=Reliability.model_fields["min"].default)
MAX_CROWD = 100  # a larger crowd, or one of unknown size, is simulated as this many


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


def assumptions_from_spec(spec: Spec, name: str) -> tuple[Assumptions, float]:
    """The spec's scale with the default assumptions, and the size of one simulated step on it."""
    question = spec.questions[name]
    ordered_votes = question.compare and question.measured_as != "nominal"
    low, high = (A, B) if ordered_votes else question.span
    whole = question.step == 1 and low.is_integer()
    scale = (int(low), int(high)) if whole else (0, question.steps or 100)
    assumed = Assumptions(scale=scale, level=question.measured_as)
    step = (high - low) / (scale[1] - scale[0])
    return assumed if len(spec.pools) > 1 else replace(assumed, true_r=None), step


def crowds_from_spec(spec: Spec) -> dict[str, int]:
    """By pool, how many people share its items; 0 where all rate every item."""
    return {
        name: min(pool.size or MAX_CROWD, MAX_CROWD)
        if pool.per_item not in (None, pool.size)
        else 0
        for name, pool in spec.pools.items()
    }


def gates_from_spec(spec: Spec, question: str) -> list[RatingGate]:
    gates = [gate for gate in spec.gates if isinstance(gate, Reliability | Divergence)]
    return [gate for gate in gates if gate.question == question]


def other_gates(spec: Spec, question: str) -> list[str]:
    """The spec's gates on ratings that a plan for this question leaves out."""
    simulated = gates_from_spec(spec, question)
    gates = [gate for gate in spec.gates if isinstance(gate, PoolGate | Divergence)]
    return list(dict.fromkeys(f"{g.check}/{g.question}" for g in gates if g not in simulated))


def targets_of(gates: list[RatingGate]) -> Targets:
    """A summary of the gates."""
    reliable = [gate for gate in gates if isinstance(gate, Reliability)]
    compared = [gate for gate in gates if isinstance(gate, Divergence)]
    least = {
        statistic: max((max(g.min, 0) for g in reliable if g.statistic == statistic), default=None)
        for statistic in ("alpha", "consensus")
    }
    targets = Targets(
        min_alpha=least["alpha"],
        min_consensus=least["consensus"],
        lower_bound=any(gate.lower_bound or gate.new_raters for gate in reliable),
        divergent="divergent" in map(gate_kind, compared),
    )
    return replace(targets, thresholds=thresholds_of(compared[0])) if compared else targets
