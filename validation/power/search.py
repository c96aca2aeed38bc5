"""Search a grid of raters and items for the smallest design that passes the gates."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice, product
from math import prod, sqrt

import numpy as np

from venire._util.display import displayed
from venire._util.errors import InputError
from venire._util.progress import progress
from venire.validation.power import sentences
from venire.validation.power.assumptions import Assumptions, Targets
from venire.validation.power.designs import Outcome, Size, StudyDesign, simulate_outcomes
from venire.validation.power.population import Population
from venire.validation.power.simulated_gates import RatingGate

SCREENING_RUNS = 400  # shared by the designs of the grid
MIN_SCREENING_RUNS = 40  # of each
BATCH = 100
MARGIN = 0.025  # a confirmed chance is good to this much, to either side


@displayed
@dataclass(frozen=True)
class PowerResult:
    """The result of `venire power`."""

    assumptions: Assumptions
    targets: Targets
    grid: tuple[StudyDesign, ...]
    smallest: StudyDesign | None  # the fewest ratings that reach the wanted chance on fresh runs
    why: str  # the answer, or why there is none, in a plain sentence or two
    notes: tuple[str, ...] = ()
    gates: tuple[str, ...] = ()  # what each simulated study had to show, in words


def search(
    population: Population, targets: Targets, gates: Sequence[RatingGate], seed: int = 0
) -> PowerResult:
    """The chance that the gates pass for each design. Shows a progress bar on a terminal."""
    if not gates:
        raise InputError(
            "There is no gate to plan for.",
            fix="Ask for a least alpha or consensus, or assume a true r between two pools.",
        )

    def outcomes(size: Size, stream: int, source: Population = population) -> Iterator[Outcome]:
        rng = np.random.default_rng([seed, *size, stream])
        return simulate_outcomes(source, gates, size, rng, seed)

    # With few raters luck can carry a study over a bar that its raters do not reach.
    hopeless = sentences.why_no_promise(population, gates)
    sizes = sorted(set(product(targets.raters, targets.items)), key=lambda size: (prod(size), size))
    runs = max(SCREENING_RUNS // len(sizes), MIN_SCREENING_RUNS)
    grid, smallest = [], None
    with progress("Simulating studies", len(sizes)) as advance:
        for size in sizes:
            screened = list(islice(outcomes(size, 0), runs))
            design = StudyDesign.of(size, screened)
            if not (smallest or hopeless) and design.high >= targets.chance:
                # Among many designs one is lucky, so the runs that chose it must not also score it.
                fresh = _confirm(size, outcomes(size, 1), targets.chance)
                if (confirmed := StudyDesign.of(size, fresh)).chance >= targets.chance:
                    design = smallest = confirmed
                else:
                    design = StudyDesign.of(size, screened + fresh)
            grid.append(design)
            advance()
    grid.sort(key=lambda design: (design.raters, design.items))

    if smallest:
        why = sentences.answer(smallest, population)
    elif not (why := hopeless or ""):
        why = sentences.why_none(grid[-1], targets.chance)
        if population.pilot:
            exact = outcomes(sizes[-1], 2, replace(population, exact=True))
            if_exact = StudyDesign.of(sizes[-1], list(islice(exact, BATCH)))
            if if_exact.chance >= targets.chance and if_exact.low > grid[-1].chance:
                why = sentences.pilot_too_small(grid[-1], if_exact, targets.chance)
    asked = tuple(dict.fromkeys(map(sentences.describe_gate, gates)))
    notes = tuple(sentences.notes(population))
    return PowerResult(population.simulated, targets, tuple(grid), smallest, why, notes, asked)


def _confirm(size: Size, outcomes: Iterator[Outcome], wanted: float) -> list[Outcome]:
    """Outcomes until their chance is precise, or lies a standard error under the wanted one."""
    taken = list(islice(outcomes, BATCH))
    while True:
        design = StudyDesign.of(size, taken)
        precise = len(taken) > BATCH and design.high - design.low <= 2 * MARGIN
        if precise or design.chance < wanted - sqrt(wanted * (1 - wanted) / len(taken)):
            return taken
        taken += islice(outcomes, BATCH)
