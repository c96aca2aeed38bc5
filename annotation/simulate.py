"""Simulated pools, to rehearse a study before anyone is paid."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from venire._util.display import displayed
from venire._util.hashing import seed_from
from venire._util.progress import progress
from venire._util.votes import ORDERS, TIE, A, B
from venire.annotation.importing.append import choice_names
from venire.specs.gates import Recognition, Subjectivity
from venire.specs.loader import SpecFile
from venire.specs.questions import FROM_ITEM, Question
from venire.specs.spec import SIMULATED_ROUND, Spec, is_simulated
from venire.study.build_state import built_items, record_versions
from venire.study.item_parts import is_comparison
from venire.tables import make_table
from venire.validation.stats.pool_data import Floats
from venire.validation.stats.simulate import simulate_choices, simulate_ratings
from venire.workspace.store import Workspace

DEFAULT_RATERS = 5
# As shares of the scale's span.
NOISE, LENIENCY, SPREAD = 0.1, 0.025, 0.3
TIE_WIDTH = 0.06  # to either side of the middle
ACCURACY = 0.93  # of a choice

Item = Mapping[Any, Any]


@displayed
@dataclass(frozen=True)
class SimulationResult:
    """What a simulation added."""

    round: str
    ratings: int
    raters: int
    counts: bool  # whether `validate` now uses them


def simulate_pools(
    file: SpecFile, workspace: Workspace, round_name: str | None
) -> SimulationResult:
    """Rate every item afresh, in place of the simulated round of this name."""
    spec, name = file.spec, round_name or SIMULATED_ROUND
    name = name if is_simulated(name) else f"{SIMULATED_ROUND}-{name}"
    items = built_items(file, workspace)
    spec.check_workload(len(items))
    versions = record_versions(spec, items, workspace)
    given_means = {
        concept.item_id(variant): means
        for concept in (spec.pairs.concepts if spec.pairs else ())
        for variant, means in concept.simulated.items()
    }
    rows: list[tuple[object, ...]] = []
    with progress("Simulating raters", len(items)) as advance:
        for position, item in enumerate(items.to_dict("records")):
            shown = versions[item["item_id"]].shown
            means = given_means.get(item["twin_of"]) or given_means.get(item["item_id"], {})
            given = _ratings_of(item, position, means, spec, name)
            for question, pool, rater, value, order in given:
                version = shown[spec.pools[pool].language][question]
                rows.append((item["item_id"], question, pool, rater, value, version, order))
            advance()
    columns = ["item_id", "question", "pool", "rater", "value", "shown", "order"]
    ratings = pd.DataFrame(rows, columns=columns)
    ratings = ratings.assign(round=name, role="normal", status="ok", simulated=True)
    ratings = make_table("ratings", ratings.assign(choice=choice_names(spec, ratings)))

    stored = workspace.table("ratings")
    others = stored[stored["round"].ne(name)]
    workspace.save_table("ratings", pd.concat([others, ratings], ignore_index=True))
    nothing_real = bool(others["simulated"].all()) and workspace.table("norms").empty
    counts = name in spec.rounds if spec.rounds else name == SIMULATED_ROUND and nothing_real
    return SimulationResult(name, len(ratings), ratings["rater"].nunique(), counts)


def _ratings_of(
    item: Item, position: int, means: Mapping[str, float], spec: Spec, round_name: str
) -> Iterator[tuple[str, str, str, float, str | None]]:
    """The question, pool, rater, value and order of each of an item's ratings."""
    orders = ORDERS if is_comparison(item) else (None, None)
    for pool, settings in spec.pools.items():
        size = settings.size or settings.per_item or DEFAULT_RATERS
        each = settings.per_item or size
        raters = [(position * each + turn) % size for turn in range(each)]
        leniencies = _rng(spec, "leniency", pool).normal(0, LENIENCY, size)[raters]
        for name, question in spec.closed_questions.items():
            mean = means.get(pool) if question.text == FROM_ITEM else None
            truth = _true_score(item, pool, name, spec, mean)
            # One generator for each item, so that editing one leaves the others' ratings alone.
            rng = _rng(spec, round_name, item["item_id"], pool, name)
            values = _answers(question, truth, leniencies, rng)
            for turn, (rater, value) in enumerate(zip(raters, values, strict=True), position):
                yield name, pool, f"{pool}-sim-{rater + 1:02d}", value, orders[turn % 2]


def _true_score(item: Item, pool: str, name: str, spec: Spec, mean: float | None) -> float:
    """Where the pool's answers centre, from 0 to 1 along the scale or the list of choices."""
    question = spec.questions[name]
    low, high = question.span
    if mean is not None:
        return (mean - low) / (high - low)
    rng = _rng(spec, "truth", item["item_id"], pool, name)
    for gate in spec.gates:
        if isinstance(gate, Recognition) and gate.question == name:
            order = question.choices or (gate.low, gate.high)
            if item["variant"] in order:
                place = order.index(item["variant"]) / (len(order) - 1)
                return place if question.choices else 0.1 + 0.8 * place
        if isinstance(gate, Subjectivity) and gate.question == name:
            lean = _rng(spec, "truth", item["group_id"], name).uniform(0, 0.45)
            return lean if gate.subjective == "low" else 1 - lean
    return float(rng.random() if question.choices else np.clip(rng.normal(0.5, SPREAD), 0, 1))


def _answers(
    question: Question, truth: float, leniencies: Floats, rng: np.random.Generator
) -> list[float]:
    low, high = question.span
    steps = question.steps or 1000
    if question.compare:
        leanings = truth + rng.normal(0, NOISE, len(leniencies))
        ties = np.abs(leanings - 0.5) < TIE_WIDTH * (TIE in question.names)
        return list(np.select([ties, leanings < 0.5], [TIE, A], B).tolist())
    if question.choices:
        pick = [round(truth * steps)] * len(leniencies)
        drawn = simulate_choices(pick, 1, choices=steps + 1, accuracy=ACCURACY, rng=rng)
    else:
        scores = (truth + leniencies) * steps
        drawn = simulate_ratings(scores, 1, scale=(0, steps), noise=NOISE * steps, rng=rng)
    return [round(low + (high - low) * step / steps, 9) for step in drawn[0].tolist()]


def _rng(spec: Spec, *about: str) -> np.random.Generator:
    return np.random.default_rng(seed_from(spec.seed, *about))
