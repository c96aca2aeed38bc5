"""Search a grid of raters and items for the smallest design that passes the gates."""

from dataclasses import dataclass, field
from itertools import product
from math import prod, sqrt

import numpy as np

from venire._util.errors import InputError
from venire._util.progress import progress
from venire.validation.power.population import Assumptions, Population
from venire.validation.stats.alpha import alpha, alpha_value
from venire.validation.stats.bootstrap import MIN_GROUPS, Resampler
from venire.validation.stats.estimates import Estimate, Level, Thresholds
from venire.validation.stats.mean_reliability import AnswerCoding, ItemMeans, mean_reliability
from venire.validation.stats.pool_contrast import PoolContrast
from venire.validation.stats.pool_data import Ratings

# A design stops after the first number of runs if all ended alike, after the second if its chance
# is clearly above or below the wanted one or a smaller design has passed, and else after the third.
RUNS = (20, 60, 200)
SPLITS = 200  # enough to tell whether the permutation test rejects


@dataclass(frozen=True)
class Targets:
    """The gates to pass, and the designs to try. A reliability gate must hold in every pool."""

    min_alpha: float | None = None
    min_consensus: float | None = None
    lower_bound: bool = False  # whether reliability is judged by its interval's lower end
    divergent: bool = True  # applies to studies with two pools
    thresholds: Thresholds = field(default_factory=Thresholds)
    chance: float = 0.8
    raters: tuple[int, ...] = (3, 5, 8, 12, 20)  # in each pool, all rating every item
    items: tuple[int, ...] = (25, 50, 100, 200, 400)

    def __post_init__(self) -> None:
        if not 0 < self.chance < 1:
            raise InputError(
                f"The wanted chance cannot be {self.chance}.", fix="Make it between 0 and 1."
            )
        for least in (self.min_alpha, self.min_consensus):
            if least is not None and not 0 <= least <= 1:
                raise InputError(f"A reliability cannot be {least}.", fix="Make it from 0 to 1.")
        if min(self.raters, default=0) < 2 or min(self.items, default=0) < MIN_GROUPS:
            raise InputError(
                "A design is too small for the statistics.",
                fix=f"Try at least 2 raters and {MIN_GROUPS} items.",
            )


@dataclass(frozen=True)
class StudyDesign:
    """One size of study, and its estimated power."""

    raters: int
    items: int
    gates: dict[str, float]  # the chance of each: "alpha", "consensus", "divergent"
    chance: float  # that all pass together
    runs: int  # the simulated studies behind these chances


@dataclass(frozen=True)
class PowerResult:
    """The result of `venire power`."""

    assumptions: Assumptions
    targets: Targets
    grid: tuple[StudyDesign, ...]
    smallest: StudyDesign | None  # the fewest ratings that reach the wanted chance
    why: str  # the answer, or why there is none, in a plain sentence or two
    notes: tuple[str, ...] = ()


def power(assumptions: Assumptions, targets: Targets, seed: int = 0) -> PowerResult:
    """The chance that the gates pass for each design. Shows a progress bar on a terminal."""
    wants_divergence = targets.divergent and assumptions.true_r is not None
    if targets.min_alpha is None and targets.min_consensus is None and not wants_divergence:
        raise InputError(
            "There is no gate to plan for.",
            fix="Ask for a least alpha or consensus, or assume a true r between two pools.",
        )
    population = Population(assumptions)
    # With few raters luck can carry a study over a bar that its raters do not reach.
    infeasible = _why_infeasible(assumptions, targets)
    sizes = sorted(set(product(targets.raters, targets.items)), key=lambda size: (prod(size), size))
    grid, smallest = [], None
    with progress("Simulating studies", len(sizes)) as advance:
        for size in sizes:
            stages = RUNS[:-1] if smallest or infeasible else RUNS
            grid.append(_try_design(population, targets, size, stages, seed))
            if not (smallest or infeasible) and grid[-1].chance >= targets.chance:
                smallest = grid[-1]
            advance()
    grid.sort(key=lambda design: (design.raters, design.items))
    why = infeasible or (_answer(smallest, assumptions) if smallest else _why_none(grid, targets))
    notes = ["Items are taken to be independent, and every rater to rate every item."]
    if (assumptions.leniency_sd or 0) > population.leniency_sd:
        notes.append(
            f"The SD of leniency was lowered to {population.leniency_sd:.2f}, the most that this "
            "alpha and these answers allow."
        )
    return PowerResult(assumptions, targets, tuple(grid), smallest, why, tuple(notes))


def _try_design(
    population: Population,
    targets: Targets,
    size: tuple[int, int],
    stages: tuple[int, ...],
    seed: int,
) -> StudyDesign:
    raters, items = size
    rng = np.random.default_rng([seed, raters, items])
    outcomes: list[dict[str, bool]] = []
    for runs in stages:
        while len(outcomes) < runs:
            pools = population.study(raters, items, rng)
            outcomes.append(_gates(pools, population.assumed.level, targets, seed))
        chance = sum(all(outcome.values()) for outcome in outcomes) / runs
        error = sqrt(targets.chance * (1 - targets.chance) / runs)
        clear = abs(chance - targets.chance) > 2 * error
        if clear and (runs > RUNS[0] or all(outcome == outcomes[0] for outcome in outcomes)):
            break
    gates = {gate: sum(outcome[gate] for outcome in outcomes) / runs for gate in outcomes[0]}
    return StudyDesign(raters, items, gates, chance, runs)


def _gates(pools: list[Ratings], level: Level, targets: Targets, seed: int) -> dict[str, bool]:
    group = pools[0].items
    resampler = Resampler.over(group, seed)
    coding = AnswerCoding.of(level, np.concatenate([pool.value for pool in pools]), len(group))

    def reaches(estimate: Estimate, least: float) -> bool:
        statistic = estimate.low if targets.lower_bound else estimate.value
        return statistic is not None and statistic >= least

    passed = {}
    if (least := targets.min_alpha) is not None:
        alphas = (
            alpha(pool, level, resampler)
            if targets.lower_bound
            else Estimate(alpha_value(pool, level))
            for pool in pools
        )
        passed["alpha"] = all(reaches(estimate, least) for estimate in alphas)
    if (least := targets.min_consensus) is not None:
        passed["consensus"] = all(
            reaches(mean_reliability(ItemMeans.of(pool, coding), resampler), least)
            for pool in pools
        )
    if targets.divergent and len(pools) == 2:
        contrast = PoolContrast(pools[0], pools[1], group, coding, targets.thresholds, seed, SPLITS)
        passed["divergent"] = contrast.divergent
    return passed


def _answer(design: StudyDesign, assumptions: Assumptions) -> str:
    each = "" if assumptions.true_r is None else " in each pool"
    return (
        f"{design.raters} raters{each} and {design.items:,} items "
        f"({design.raters * design.items:,} ratings{each}) passed in {design.chance:.0%} of "
        f"{design.runs} simulated studies."
    )


def _why_infeasible(assumptions: Assumptions, targets: Targets) -> str | None:
    if targets.min_alpha is not None and assumptions.alpha < targets.min_alpha:
        return (
            f"No design will do: raters agree at alpha {assumptions.alpha:.3g} and the gate asks "
            f"for {targets.min_alpha:g}. More raters or items never raise alpha. Make the question "
            "clearer or the items more different, or gate on the consensus, which does rise with "
            "raters."
        )
    true_r, most = assumptions.true_r, targets.thresholds.max_r
    if targets.divergent and true_r is not None and true_r >= most:
        return (
            f"No design will do: the pools' true r is {true_r:.3g} and divergence needs one under "
            f"{most:g}. Choose items on which the pools differ more."
        )
    return None


def _why_none(grid: list[StudyDesign], targets: Targets) -> str:
    largest = grid[-1]
    gate = min(largest.gates, key=lambda name: largest.gates[name])
    advice = {
        "alpha": "Alpha is close to its threshold: larger designs only measure it more exactly.",
        "consensus": "The consensus rises with raters, so try more of them.",
        "divergent": "Try more items, or more raters if single raters agree little.",
    }
    return (
        f"No design tried has a chance of {targets.chance:.0%}. With {largest.raters} raters and "
        f"{largest.items:,} items the {gate} gate passed in {largest.gates[gate]:.0%} of studies. "
        f"{advice[gate]}"
    )
