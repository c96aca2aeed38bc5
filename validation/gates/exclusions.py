"""The gate that a claim does not rest on which raters and items were dropped after rating."""

from collections.abc import Iterator
from itertools import combinations

import pandas as pd

from venire._util.text import abbreviate_list, join_words, pluralize
from venire.specs.gates import Divergence, Reliability
from venire.study.study import Study
from venire.validation.agreement.exclusions import before_selection
from venire.validation.agreement.of_study import question_data, study_agreement
from venire.validation.gates.gate_result import GateResult, decided
from venire.validation.gates.pools import divergence, reliability
from venire.validation.stats.estimates import Estimate

Claim = Reliability | Divergence

# Any exclusion can tip a claim that lies on its threshold. That is forgiven within these limits.
FEW_ITEMS = 0.05  # of those that were rated; a single group is always few
SMALL_SHIFT = 0.01  # of the scale's span

_HOW = {
    "excluded": "the excluded ratings of {}",
    "removed": "the ratings of {} since removed",
    "stale": "the ratings of {} since changed",
    "superseded": "the first answers on {}",
    "other_round": "the ratings of {} from a round that does not count",
}
_FIX_FOR_ITEMS = (
    "Put the items back, or have those that remain rated afresh in a new round, and count only "
    "that round."
)
_FIX_FOR_RATERS = (
    "Put the raters back. Only failed attention checks in the ratings, or a withdrawal under "
    "`exclude.withdrawn`, excuse an exclusion."
)


def claims_before_exclusions(study: Study) -> Iterator[GateResult]:
    """Each claim that passes also passes with the dropped raters and items put back."""
    for gate in study.spec.gates:
        if not isinstance(gate, Claim):
            continue
        before = before_selection(study)
        on_question = before.added[before.added["question"].eq(gate.question)]
        for pools, claim in _claims(gate, study):
            added = on_question[on_question["pool"].isin(pools)]
            if len(added) and (now := _result(claim, study)).status == "pass":
                yield _compared(claim, pools, now, added, study)


def _claims(gate: Claim, study: Study) -> Iterator[tuple[tuple[str, ...], Claim]]:
    """The gate narrowed to each pool, or each two pools, that it speaks of."""
    if isinstance(gate, Reliability):
        for pool in [gate.pool] if gate.pool else study.spec.pools:
            yield (pool,), gate.model_copy(update={"pool": pool})
    else:
        pools = [pool for pool in study.spec.pools if pool in (gate.between or [pool])]
        for two in combinations(pools, 2):
            yield two, gate.model_copy(update={"between": two})


def _result(claim: Claim, study: Study) -> GateResult:
    if isinstance(claim, Reliability):
        return next(reliability(claim, study))
    return next(divergence(claim, study))


def _compared(
    claim: Claim, pools: tuple[str, ...], now: GateResult, added: pd.DataFrame, study: Study
) -> GateResult:
    before = before_selection(study).study
    then = _result(claim, before)
    of_raters = added["rater"].isin(list(study.spec.exclude.raters))
    raters, items = sorted(set(added.loc[of_raters, "rater"])), added[~of_raters]
    passed, outcome = then.status == "pass", "the claim holds too."
    if not passed:
        passed = not raters and _are_few(items["item_id"], claim.question, before)
        passed = passed and _barely_moved(claim, pools, before, study)
        outcome = (
            "the claim is just missed, but so few items and so small a change are within chance."
            if passed
            else "the claim fails."
        )
    fixes = [_FIX_FOR_RATERS] * bool(raters) + [_FIX_FOR_ITEMS] * bool(len(items))
    return decided(
        f"exclusions/{now.gate}",
        passed,
        f"With {_in_words(raters, items)} put back, {outcome} {then.summary}",
        " ".join([*fixes, "Or give the reason in a waiver, which the card prints."]),
        then.value,
        then.threshold,
        () if passed else [*raters, *items["item_id"]],
    )


def _in_words(raters: list[str], items: pd.DataFrame) -> str:
    named = f"{pluralize(len(raters), 'excluded rater')} ({abbreviate_list(raters)})"
    counts = items.groupby("status")["item_id"].nunique()
    parts = [_HOW[str(status)].format(pluralize(n, "item")) for status, n in counts.items()]
    return join_words([named, *parts] if raters else parts)


def _are_few(items: pd.Series, question: str, before: Study) -> bool:
    rated = {
        item
        for answers in (before.ratings, before.norms)
        for item in answers.loc[answers["question"].eq(question), "item_id"].unique()
    }
    groups = items.map(before.column("group_id"))
    return items.nunique() <= FEW_ITEMS * len(rated) or groups.nunique() == 1


def _barely_moved(claim: Claim, pools: tuple[str, ...], before: Study, study: Study) -> bool:
    """Whether the statistics behind a claim are nearly the same in both."""
    then, now = (study_agreement(one)[claim.question] for one in (before, study))
    if isinstance(claim, Reliability):
        return _within_error(
            *(getattr(one.pools[pools[0]], claim.statistic) for one in (then, now))
        )
    old, new = (two for one in (then, now) for two in one.between if two.pools == pools)
    low, high = question_data(study, claim.question).scale or (0, 1)
    moved = abs((new.shift.value or 0) - (old.shift.value or 0))
    return moved <= SMALL_SHIFT * (high - low) and _within_error(old.r_corrected, new.r_corrected)


def _within_error(then: Estimate, now: Estimate) -> bool:
    """Whether the two are at most one standard error apart."""
    if then.value is None or now.value is None or now.low is None or now.high is None:
        return False
    return abs(now.value - then.value) <= (now.high - now.low) / (2 * 1.96)
