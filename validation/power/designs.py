"""The power of one size of study, from simulated studies."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import ceil, floor
from typing import Self

import numpy as np

from venire.validation.power.population import Population
from venire.validation.power.simulated_gates import RatingGate, SimulatedStudy
from venire.validation.stats.analytic_intervals import wilson_interval

Outcome = dict[str, bool]  # whether each kind of gate passed
Size = tuple[int, int]  # raters of each item in each pool, and items


@dataclass(frozen=True)
class StudyDesign:
    """One size of study, and its estimated power."""

    raters: int
    items: int
    gates: dict[str, float]  # the chance of each: "alpha", "consensus", "divergent", "verdict"
    chance: float  # that all pass together
    runs: int  # the simulated studies behind these chances
    low: float  # the 95% Monte Carlo interval of `chance`
    high: float

    @classmethod
    def of(cls, size: Size, outcomes: Sequence[Outcome]) -> Self:
        runs = len(outcomes)
        gates = {gate: sum(outcome[gate] for outcome in outcomes) / runs for gate in outcomes[0]}
        chance = sum(all(outcome.values()) for outcome in outcomes) / runs
        return cls(*size, gates, chance, runs, *wilson_interval(chance, runs))

    @property
    def interval(self) -> str:
        """In whole points, rounded outward."""
        return f"{floor(round(self.low * 100, 6))}-{ceil(round(self.high * 100, 6))}%"


def simulate_outcomes(
    population: Population,
    gates: Sequence[RatingGate],
    size: Size,
    rng: np.random.Generator,
    seed: int = 0,
) -> Iterator[Outcome]:
    """The gates' outcomes on one new study after another. `seed` is that of their resampling."""
    group = population.model.groups(size[1])
    while True:
        pools = dict(zip(population.pools, population.study(*size, rng), strict=True))
        yield SimulatedStudy(pools, group, population.assumed, seed).outcome(gates)
