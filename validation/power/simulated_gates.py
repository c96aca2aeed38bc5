"""A spec's reliability and divergence gates, decided on a simulated study."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from venire.specs.gates import Divergence, Reliability
from venire.validation.agreement.of_study import thresholds_of
from venire.validation.power.assumptions import Assumptions, Targets
from venire.validation.stats.alpha import alpha, alpha_value
from venire.validation.stats.bootstrap import Resampler
from venire.validation.stats.estimates import for_new_raters
from venire.validation.stats.leave_one_rater_out import alpha_with_new_raters
from venire.validation.stats.mean_reliability import AnswerCoding, ItemMeans, mean_reliability
from venire.validation.stats.pool_contrast import PoolContrast
from venire.validation.stats.pool_data import Ints, Ratings
from venire.validation.stats.rater_permutation import PermutationTest
from venire.validation.stats.verdict import level_verdict, order_verdict, overall_verdict

RatingGate = Reliability | Divergence
QUICK_ITEMS = 64
QUICK_SPLITS = 200
QUICK_P = 0.01


class _QuickContrast(PoolContrast):
    """Skips the full permutation test where a few of the items already leave no doubt."""

    @cached_property
    def permutation(self) -> PermutationTest | None:
        if len(self.group) <= QUICK_ITEMS:
            return super().permutation
        few = np.arange(len(self.group)) < QUICK_ITEMS
        first, second = self.first.of_items(few), self.second.of_items(few)
        quick = PoolContrast(
            first, second, self.group[few], self.coding, self.thresholds, self.seed, QUICK_SPLITS
        ).permutation
        return quick if quick and quick.p <= QUICK_P else super().permutation


@dataclass(frozen=True)
class SimulatedStudy:
    """Decides as `validation/gates/pools.py` does, but computes only what a gate asks for."""

    pools: dict[str, Ratings]
    group: Ints
    assumed: Assumptions
    seed: int

    def outcome(self, gates: Sequence[RatingGate]) -> dict[str, bool]:
        """For each `gate_kind`, whether all its gates pass."""
        passed = dict.fromkeys(map(gate_kind, gates), True)
        for gate in gates:
            passed[gate_kind(gate)] = passed[gate_kind(gate)] and self._passes(gate)
        return passed

    def _passes(self, gate: RatingGate) -> bool:
        pools = [self.pools[name] for name in gated_pools(gate, list(self.pools))]
        if isinstance(gate, Divergence):
            return all(self._claims_hold(gate, *two) for two in combinations(pools, 2))
        tested = (self._reliability(gate, pool) for pool in pools)
        return all(value is not None and value >= gate.min for value in tested)

    def _reliability(self, gate: Reliability, pool: Ratings) -> float | None:
        level = self.assumed.level
        if gate.statistic == "consensus":
            estimate = mean_reliability(ItemMeans.of(pool, self._coding(pool)), self._resampler)
            return estimate.low if gate.lower_bound else estimate.value
        value = alpha_value(pool, level)
        if value is None or value < gate.min:  # no lower bound is above the value
            return value
        if gate.new_raters:
            return for_new_raters(alpha_with_new_raters(pool, level, self._resampler)).low
        return alpha(pool, level, self._resampler).low if gate.lower_bound else value

    def _claims_hold(self, gate: Divergence, first: Ratings, second: Ratings) -> bool:
        coding, span = self._coding(first, second), shift_span(self.assumed)
        if coding.why_unusable:
            return False
        contrast = _QuickContrast(first, second, self.group, coding, thresholds_of(gate), self.seed)
        if gate.level and level_verdict(contrast, span) not in gate.level:
            return False
        # Telling "partly different" from "inconclusive" takes a permutation test, which is slow.
        if ("divergent",) in (gate.expect, gate.order) and not contrast.divergent:
            return False
        if gate.order and order_verdict(contrast) not in gate.order:
            return False
        return not gate.expect or overall_verdict(contrast, span) in gate.expect

    def _coding(self, *pools: Ratings) -> AnswerCoding:
        values = np.concatenate([pool.value for pool in pools])
        return AnswerCoding.of(self.assumed.level, values, len(self.group))

    @cached_property
    def _resampler(self) -> Resampler:
        return Resampler.over(self.group, self.seed)


def gate_kind(gate: RatingGate) -> str:
    """The gate's key in a design's `gates`."""
    if isinstance(gate, Reliability):
        return gate.statistic
    return "divergent" if "divergent" in (*gate.expect, *gate.order) else "verdict"


def gated_pools(gate: RatingGate, pools: Sequence[str]) -> list[str]:
    named = gate.between if isinstance(gate, Divergence) else gate.pool and (gate.pool,)
    return [pool for pool in pools if not named or pool in named]


def shift_span(assumed: Assumptions) -> float:
    """What a gate's `min_shift` is a share of."""
    return 1 if assumed.level == "nominal" else assumed.scale[1] - assumed.scale[0]


def gates_of(targets: Targets) -> list[RatingGate]:
    """The gates that the targets describe, on every pool."""
    least = {"alpha": targets.min_alpha, "consensus": targets.min_consensus}
    common = {"check": "reliability", "question": "any", "lower_bound": targets.lower_bound}
    gates: list[RatingGate] = [
        Reliability.model_validate(common | {"statistic": statistic, "min": value})
        for statistic, value in least.items()
        if value is not None
    ]
    if targets.divergent:
        gates.append(Divergence(check="divergence", question="any", **asdict(targets.thresholds)))
    return gates
