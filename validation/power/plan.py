"""Puts a spec, a pilot and the values that override them together into one power analysis."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

from venire._util.text import join_words
from venire.specs.gates import Divergence, Reliability
from venire.specs.spec import Spec
from venire.validation.agreement.pools import QuestionData
from venire.validation.power import from_spec
from venire.validation.power.assumptions import Assumptions, Targets
from venire.validation.power.from_pilot import Pilot, estimate_pilot
from venire.validation.power.population import Population
from venire.validation.power.search import PowerResult, search
from venire.validation.power.simulated_gates import RatingGate, gated_pools, gates_of
from venire.validation.power.study_model import pool_pairs

_IN_SCALE_POINTS = ("leniency_sd", "shift")


@dataclass(frozen=True)
class PowerPlan:
    """What to simulate. Apply the methods in the order in which they stand."""

    assumed: Assumptions = field(default_factory=Assumptions)
    targets: Targets = from_spec.DEFAULT_TARGETS
    gates: tuple[RatingGate, ...] = tuple(gates_of(from_spec.DEFAULT_TARGETS))
    crowds: dict[str, int] = field(default_factory=dict)
    pilot: Pilot | None = None
    given: tuple[str, ...] = ()
    step: float = 1  # the size of one simulated step, on the scale that raters see
    left_out: tuple[str, ...] = ()  # the spec's gates that are not simulated

    @classmethod
    def of_spec(cls, spec: Spec, question: str) -> Self:
        assumed, step = from_spec.assumptions_from_spec(spec, question)
        gates, crowds = from_spec.gates_from_spec(spec, question), from_spec.crowds_from_spec(spec)
        left_out = tuple(from_spec.other_gates(spec, question))
        targets = from_spec.targets_of(gates)
        return cls(assumed, targets, tuple(gates), crowds, step=step, left_out=left_out)

    def with_pilot(self, data: QuestionData, scale: tuple[int, int] | None, seed: int) -> Self:
        pilot = estimate_pilot(data, seed=seed)
        if scale and scale != data.scale:
            replace(self.assumed, scale=scale)  # refuses an impossible scale
            pilot = pilot.on_scale(scale)
        return replace(self, assumed=pilot.assumptions, pilot=pilot, step=pilot.step)

    def assuming(self, scale: tuple[int, int] | None = None, **values: Any) -> Self:
        """Override fields of `Assumptions`."""
        assumed, step = self.assumed, self.step
        if scale and not self.pilot:
            assumed, step = replace(assumed, scale=scale), 1
        steps = {name: values[name] / step for name in _IN_SCALE_POINTS if name in values}
        assumed = replace(assumed, **values | steps)
        return replace(self, assumed=assumed, given=tuple(values), step=step)

    def with_reliability(self, min_alpha: float | None, min_consensus: float | None) -> Self:
        """With these gates in place of all on reliability. They keep to the same kind of bound."""
        targets = replace(self.targets, min_alpha=min_alpha, min_consensus=min_consensus)
        old = [gate for gate in self.gates if isinstance(gate, Reliability)]
        for_new = {"new_raters": any(gate.new_raters for gate in old)}
        bound = any(gate.lower_bound for gate in old)
        new = [
            gate.model_copy(update=for_new if gate.statistic == "alpha" else {})
            for gate in gates_of(replace(targets, lower_bound=bound))
            if isinstance(gate, Reliability)
        ]
        kept = [gate for gate in self.gates if isinstance(gate, Divergence)]
        return replace(self, targets=targets, gates=(*new, *kept))

    def resolve(self) -> tuple[Population, list[RatingGate]]:
        """The raters, and the gates that can be simulated on them."""
        crowds = self.crowds or dict.fromkeys(self.pilot.pools if self.pilot else (), 0)
        if len(crowds) == 1 and "true_r" in self.given:
            crowds = crowds | {f"second {name}": crowd for name, crowd in crowds.items()}
        population = Population(self.assumed, crowds, self.pilot, self.given)
        compared = [gate for gate in self.gates if isinstance(gate, Divergence)]
        if self.pilot and "true_r" not in self.given:
            pools = [gated_pools(gate, population.pools) for gate in compared]
            self.pilot.require_r([two for names in pools for two in pool_pairs(names)])
        comparable = self.assumed.true_r is not None and len(population.pools) > 1
        return population, [gate for gate in self.gates if comparable or gate not in compared]

    def run(self, seed: int) -> PowerResult:
        population, gates = self.resolve()
        found = search(population, self.targets, gates, seed)
        notes = list(found.notes)
        if self.step != 1:
            notes.append(
                f"Simulated answers are whole numbers, of which each step is {self.step:.3g} on "
                "your scale. Leniency and shift are printed in such steps."
            )
        if self.crowds and len(gates) < len(self.gates):
            notes.append(
                "The divergence gate is not simulated, because the pilot has one pool. Assume a "
                "true r with --r."
            )
        if self.left_out:
            notes.append(f"These gates are not simulated: {join_words(self.left_out)}.")
        return replace(found, notes=tuple(notes))
