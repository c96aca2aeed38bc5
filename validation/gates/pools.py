"""Gates on the ratings: inter-rater reliability, divergence of pools, and control questions."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd

from venire._util.text import join_words, pluralize, sentence
from venire.specs.gates import Divergence, PoolGate, Recognition, Reliability, Subjectivity
from venire.study.study import Study
from venire.validation.agreement.of_study import (
    question_data,
    question_thresholds,
    study_agreement,
    thresholds_of,
)
from venire.validation.agreement.pools import compare_pools, item_means
from venire.validation.gates.gate_result import GateResult, decided, not_run
from venire.validation.gates.tables import ADD_RATINGS
from venire.validation.stats.analytic_intervals import proportion_interval
from venire.validation.stats.estimates import Comparison, for_new_raters

_RELIABILITY_FIXES = {
    "alpha": "Clarify the question, and look for careless raters in the report. More raters do "
    "not raise alpha: if only the pool's mean is used, gate on `statistic: consensus`.",
    "consensus": "Add raters; `venire power` says how many.",
}
_DIVERGENCE_FIXES = {
    "unreliable": "Add raters until each pool's mean is reliable; `venire power` says how many.",
    "inconclusive": "Add items or raters; `venire power` says how many.",
}


def reliability(gate: Reliability, study: Study) -> Iterator[GateResult]:
    for pool in _pools(gate, study):
        name = f"reliability/{gate.question}/{pool}/{gate.statistic}"
        found = study_agreement(study)[gate.question].pools[pool]
        estimate = found.alpha if gate.statistic == "alpha" else found.consensus
        what = f"{found.level} alpha" if gate.statistic == "alpha" else "reliability of the mean"
        if gate.new_raters:
            estimate, what = for_new_raters(estimate), f"{what} for new raters"
        by_bound = gate.lower_bound or gate.new_raters
        tested = estimate.low if by_bound else estimate.value
        if tested is None:
            why = f"The {what} cannot be held to {gate.min:g}. {sentence(estimate.reason or '')}"
            yield not_run(name, why, ADD_RATINGS, gate.min)
            continue
        needs = "its lower bound needs" if by_bound else "it needs"
        summary = f"The {what} is {estimate}; {needs} {gate.min:g}."
        fix = _RELIABILITY_FIXES[gate.statistic]
        if gate.new_raters and (estimate.value or 0) >= gate.min:
            fix = "Add raters, which narrows this interval; `venire power` says how many."
        yield decided(name, tested >= gate.min, summary, fix, estimate, gate.min)


def divergence(gate: Divergence, study: Study) -> Iterator[GateResult]:
    known = {two.pools: two for two in study_agreement(study)[gate.question].between}
    thresholds = thresholds_of(gate)
    pools = [pool for pool in study.spec.pools if gate.between is None or pool in gate.between]
    for first, second in combinations(pools, 2):
        name = f"divergence/{gate.question}/{first}/{second}"
        found = known[first, second]
        if thresholds != question_thresholds(study, gate.question):
            answers, seed = question_data(study, gate.question), study.spec.seed
            found = compare_pools(answers, first, second, thresholds=thresholds, seed=seed)
        if not found.items:
            why = "No item has two ratings in each of these pools."
            yield not_run(name, why, ADD_RATINGS, gate.max_r)
            continue
        yield _claims_hold(name, gate, found)


def _claims_hold(name: str, gate: Divergence, found: Comparison) -> GateResult:
    claims = [
        ("verdict", "expect", found.verdict, gate.expect),
        ("order", "order", found.order, gate.order),
        ("level", "level", found.level, gate.level),
    ]
    findings, fixes = [], []
    for what, key, verdict, wanted in claims:
        missed = bool(wanted) and verdict not in wanted
        if wanted:
            claim = f", not {join_words(wanted, 'or')}" * missed
            findings.append(f"The {what} is {verdict}{claim}.")
        if missed:
            reclaim = f"Claim what the data shows (`{key}: {verdict}`), or drop the gate."
            fixes.append(_DIVERGENCE_FIXES.get(verdict, reclaim))
    if fixes and (found.verdict, found.order) == ("inconclusive", "partly different"):
        fixes[0] += " What the data shows so far is `order: partly different`."
    tested = for_new_raters(found.r_corrected) if gate.new_raters else found.r_corrected
    summary = " ".join([*findings, found.why])
    return decided(name, not fixes, summary, " ".join(dict.fromkeys(fixes)), tested, gate.max_r)


def recognition(gate: Recognition, study: Study) -> Iterator[GateResult]:
    variants = study.column("variant")
    choices, present = study.spec.questions[gate.question].choices, set(variants.dropna())
    # With a misspelt variant, a pool that always gives one answer would pass on the other.
    unknown = present - set(choices) if choices else {gate.low, gate.high} - present
    for pool in _pools(gate, study):
        name = f"recognition/{gate.question}/{pool}"
        if unknown:
            lacks = "No choice stands for" if choices else "No item has the variant"
            fix = f"Use the items' own variants: {join_words(sorted(present))}."
            yield not_run(name, f"{lacks} {join_words(sorted(map(str, unknown)))}.", fix, gate.min)
            continue
        if choices:
            right = _clear_choices(gate.question, pool, variants, study)
        else:
            side = _sides(gate.question, pool, study)
            intended = variants.map({gate.low: -1.0, gate.high: 1.0}).dropna()
            side, intended = side.align(intended, join="inner")
            right = side == intended
        claim = "are placed with the intended variant"
        fix = "Make the cue clearer in the items listed, or exclude their groups."
        yield _enough_items(name, right, gate.min, claim, fix, study)


def subjectivity(gate: Subjectivity, study: Study) -> Iterator[GateResult]:
    for pool in _pools(gate, study):
        name = f"subjectivity/{gate.question}/{pool}"
        right = _sides(gate.question, pool, study) == (-1 if gate.subjective == "low" else 1)
        fix = "Reword the prompts of the items listed, so that they ask for a judgement."
        yield _enough_items(name, right, gate.min, "are rated a matter of opinion", fix, study)


def _pools(gate: PoolGate, study: Study) -> list[str]:
    return [gate.pool] if gate.pool else list(study.spec.pools)


def _sides(question: str, pool: str, study: Study) -> pd.Series:
    """By item: -1 if the pool's mean is under the midpoint, 1 if over, 0 if on it."""
    means = item_means(question_data(study, question))
    means = means[means["pool"].eq(pool)].set_index("item_id")
    offset = (means["mean"] - sum(study.spec.questions[question].span) / 2).round(9)
    return pd.Series(np.sign(offset), index=means.index)


def _clear_choices(question: str, pool: str, variants: pd.Series, study: Study) -> pd.Series:
    """By item: whether its own variant got more votes than any other answer."""
    ratings = study.ratings[study.ratings["question"].eq(question) & study.ratings["pool"].eq(pool)]
    ratings = ratings[ratings["item_id"].map(variants).notna()]
    votes = ratings.groupby(["item_id", "choice"]).size().rename("votes").reset_index()
    own = votes["choice"] == votes["item_id"].map(variants)
    for_own = votes["votes"].where(own, 0).groupby(votes["item_id"]).max()
    for_other = votes["votes"].where(~own, 0).groupby(votes["item_id"]).max()
    return for_own > for_other


def _enough_items(
    name: str, right: pd.Series, least: float, claim: str, fix: str, study: Study
) -> GateResult:
    if right.empty:
        why = "No item that this gate applies to is rated."
        return not_run(name, why, ADD_RATINGS, least)
    share = proportion_interval(right, study.column("group_id"))
    summary = f"{right.sum():,} of {pluralize(len(right), 'item')} {claim}; it needs {least:.0%}."
    passed = bool(right.mean() >= least)
    return decided(name, passed, summary, fix, share, least, right.index[~right])
