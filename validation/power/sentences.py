"""The result of a power analysis in words: the answer, why there is none, and its limits."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from venire._util.text import join_words
from venire.specs.gates import Divergence, Reliability
from venire.validation.power.designs import StudyDesign
from venire.validation.power.from_pilot import Pilot
from venire.validation.power.population import Population
from venire.validation.power.simulated_gates import RatingGate, gated_pools, shift_span
from venire.validation.stats.bootstrap import MIN_GROUPS
from venire.validation.stats.estimates import for_new_raters
from venire.validation.stats.new_raters import MIN_RATERS

_ADVICE = {
    "alpha": "The choice of raters moves alpha: more raters steady it, and only a clearer question "
    "raises it.",
    "consensus": "The consensus rises with raters, so try more of them.",
    "divergent": "Try more items, or more raters if single raters agree little.",
    "verdict": "A verdict on the level needs more raters, and one on the order more items.",
}


def describe_gate(gate: RatingGate) -> str:
    if isinstance(gate, Reliability):
        bound = " by its lower bound" * (gate.lower_bound or gate.new_raters)
        where = f" in pool '{gate.pool}'" if gate.pool else ""
        raters = " for new raters" * gate.new_raters
        return f"{gate.statistic} of at least {gate.min:g}{bound}{raters}{where}"
    claims = {"verdict": gate.expect, "order": gate.order, "level": gate.level}
    asked = [f"the {what} {join_words(said, 'or')}" for what, said in claims.items() if said]
    where = " between '{}' and '{}'".format(*gate.between) if gate.between else ""
    return join_words(asked) + " for new raters" * gate.new_raters + where


def answer(design: StudyDesign, population: Population) -> str:
    each = " in each pool" * (len(population.pools) > 1)
    crowd = any(pool.crowd > design.raters for pool in population.model.pools.values())
    return (
        f"{design.raters} raters{' an item' * crowd}{each} and {design.items:,} items "
        f"({design.raters * design.items:,} ratings{each}) passed in {design.chance:.0%} of "
        f"{design.runs:,} fresh simulated studies (95% interval {design.interval})."
    )


def why_none(largest: StudyDesign, wanted: float) -> str:
    gate = min(largest.gates, key=lambda name: largest.gates[name])
    return (
        f"No design tried was confirmed to have a chance of {wanted:.0%}. With {largest.raters} "
        f"raters and {largest.items:,} items it is {largest.interval}, and the {gate} gate failed "
        f"most often. {_ADVICE[gate]}"
    )


def pilot_too_small(largest: StudyDesign, if_exact: StudyDesign, wanted: float) -> str:
    return (
        f"The pilot is too small to promise a chance of {wanted:.0%}. If its estimates were exact, "
        f"{largest.raters} raters and {largest.items:,} items would have {if_exact.interval}; "
        f"given their uncertainty it is {largest.interval}. Pilot with more raters and items."
    )


def why_no_promise(population: Population, gates: Sequence[RatingGate]) -> str | None:
    """Why no design can be promised, whatever its simulated chance."""
    pilot = population.pilot
    if pilot and any(pool.alpha.low is None for pool in pilot.pools.values()):
        return (
            "The pilot is too small to promise anything: its alpha has no confidence interval. "
            f"That takes at least {MIN_GROUPS} independent items or groups of items, on which the "
            "answers vary."
        )
    obstacles = (text for gate in gates for text in _obstacles(gate, population))
    if not (obstacle := next(obstacles, None)):
        return None
    return f"{'On the estimates of this pilot, no' if pilot else 'No'} design will do: {obstacle}"


def _obstacles(gate: RatingGate, population: Population) -> Iterator[str]:
    """What the population itself lacks, so that a study could pass only by error."""
    names = gated_pools(gate, population.pools)
    if isinstance(gate, Divergence):
        for two in combinations(names, 2):
            yield from _false_claims(gate, two, population)
        return
    lowest = min(population.model.pools[name].alpha for name in names)
    if gate.statistic == "alpha" and lowest < gate.min:
        yield (
            f"raters agree at alpha {lowest:.3g} and the gate asks for {gate.min:g}. More raters "
            "or items never raise alpha. Make the question clearer or the items more different, "
            "or gate on the consensus, which does rise with raters."
        )


def _false_claims(gate: Divergence, two: tuple[str, str], population: Population) -> Iterator[str]:
    model = population.model
    if model.choices and (gate.level or gate.expect == ("shifted",)):
        yield "the answers have no order, so there is no verdict on their level."
    true_r, least = model.true_r[frozenset(two)], gate.min_shift * shift_span(population.assumed)
    shift = 0 if model.choices else abs(model.pools[two[0]].mean - model.pools[two[1]].mean)
    order = "divergent" if true_r < gate.max_r else "alike"
    level = "shifted" if shift >= least else "equivalent"
    verdict = order if order == "divergent" else level.replace("equivalent", "similar")
    false_verdict = bool(gate.expect) and verdict not in gate.expect
    false_order = bool(gate.order) and not {order, "partly different"} & set(gate.order)
    r_is = f"the true r of {two[0]} and {two[1]} is {true_r:.3g}"
    if len(population.pools) == 2:
        r_is = f"the pools' true r is {true_r:.3g}"
    if order == "alike" and (false_order or gate.expect == ("divergent",)):
        yield (
            f"{r_is} and divergence needs one under {gate.max_r:g}. "
            "Choose items on which the pools differ more."
        )
    elif order == "divergent" and (false_order or false_verdict):
        yield (
            f"{r_is}, and the gate needs one of at least "
            f"{gate.max_r:g}. If you expect that, assume it with --r."
        )
    elif false_verdict or (gate.level and level not in gate.level):
        needs = "under" if level == "shifted" else "at least"
        yield (
            f"the pools' means are {shift:.2f} apart, and the gate needs them {needs} {least:g} "
            "apart. If you expect that, assume it with --shift."
        )


def notes(population: Population) -> Iterator[str]:
    """What the chances rest on."""
    model, assumed = population.model, population.assumed
    wanted = assumed.leniency_sd if not population.pilot or "leniency_sd" in population.given else 0
    most = min(pool.leniency_sd for pool in model.pools.values())
    if model.choices and (wanted or assumed.shift):
        yield "The answers have no order, so leniency and shift are not simulated."
    elif wanted and wanted > most * 1.001:
        yield (
            f"The SD of leniency was lowered from {wanted:g} to {most:.2f}: raters who differ more "
            "could hardly reach this alpha. To keep it, assume a lower alpha."
        )
    if population.pilot:
        yield from _pilot_notes(population.pilot, population)
    else:
        yield (
            "The assumptions are taken as exact, and all raters as equally careful. Real raters "
            "are not, which costs power: a pilot measures both."
        )
    items = "Items are taken to be independent"
    if model.group_size > 1:
        items = f"Items come in groups of {model.group_size}, as in the pilot"
    crowds = [
        f"{pool.crowd} people share the items of pool '{name}'"
        for name, pool in model.pools.items()
        if pool.crowd
    ]
    yield f"{items}, and {join_words(crowds) if crowds else 'every rater rates every item'}."


def _pilot_notes(pilot: Pilot, population: Population) -> Iterator[str]:
    weakest = pilot.pools[pilot.weakest]
    if "alpha" not in population.given:
        wide = for_new_raters(weakest.alpha)
        alpha = f"{weakest.alpha}" if wide.low is None else f"{wide} for new raters"
        yield (
            "The chances count the pilot's uncertainty, over items and over raters. In pool "
            f"'{pilot.weakest}' its alpha is {alpha}."
        )
    if any(
        not pool.known_raters or pool.raters < MIN_RATERS - 0.5 for pool in pilot.pools.values()
    ):
        yield (
            f"It takes {MIN_RATERS} known raters in a pool to see how raters differ, so the "
            "chances lean on what is usual."
        )
    if len(each := set(population.model.true_r.values())) > 1:
        yield (
            f"Each pair of pools has its own true r, from {min(each):.2f} to {max(each):.2f}. The "
            "summary gives the highest."
        )
    if missing := [f"'{name}'" for name in population.pools if name not in pilot.pools]:
        yield f"The pilot's least reliable pool stands in for {join_words(missing)}."
    if pilot.choices and len(population.pools) > 1:
        yield "All pools are taken to use the answers equally often, and to share one true r."
