"""Gates on whether the raters are different people, and the pools share one scale."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from venire._util.text import abbreviate_list, pluralize
from venire.specs.gates import Divergence, Reliability
from venire.study.study import Study
from venire.validation.agreement.of_study import study_agreement
from venire.validation.gates.gate_result import GateResult, none_allowed
from venire.validation.stats.copied_raters import (
    MAX_CODE,
    AnswerSheet,
    CopyKind,
    copied_pools,
    copied_raters,
)
from venire.validation.stats.estimates import Comparison, Estimate, below

MIRRORED_R = -0.75
MIRRORED_BOUND = -0.5  # the whole confidence interval must lie under it

_COPIES: dict[CopyKind, str] = {
    "same": "the same answer",
    "shifted": "the same answer but for a constant",
    "reversed": "mirrored answers",
}


def copies(study: Study) -> Iterator[GateResult]:
    """No rater's answers repeat another's, in the same pool or across two."""
    if study.ratings.empty:
        return
    whole, raters = _answer_sheet(study)
    pools = list(study.spec.pools)
    findings: dict[tuple[str, ...], str] = {}
    for scope, sheet in _scopes(study, whole):
        pairs = copied_raters(sheet)
        for copy in pairs:
            one, other = raters[list(copy.raters)]
            how = f"{_COPIES[copy.kind]} {copy.equal:,} times of {copy.shared:,}"
            findings.setdefault((one, other), f"{one} and {other} give {how}{scope}")
        in_pairs = np.isin(sheet.rater, [rater for copy in pairs for rater in copy.raters])
        for found in copied_pools(sheet.where(~in_pairs)):
            pool = pools[found.pool]
            how = f"the same answer {found.equal:.0%} of the time"
            findings.setdefault((pool,), f"the raters of '{pool}' give {how}{scope}")
    yield none_allowed(
        "copied_raters",
        (name for names in findings for name in names),
        clean="No rater is found to repeat another's answers.",
        faulty="Some answers are closer than those of independent people: "
        f"{abbreviate_list(list(findings.values()), 2)}.",
        fix="If one person was entered more than once, keep one id and list the others under "
        "`exclude.raters`. If these are different people who worked alone, say so in a waiver.",
    )


def mirrored_pools(study: Study) -> Iterator[GateResult]:
    """No pool's answers are another's upside down, as a reversed copy or scale makes them."""
    compared = {
        (question, *two.pools): two
        for question, found in study_agreement(study).items()
        for two in found.between
        if two.r.value is not None
    }
    mirrored = {key: r for key, two in compared.items() if (r := _mirror_correlation(two))}
    findings = [f"{a} and {b} on {name} (r = {r})" for (name, a, b), r in mirrored.items()]
    if compared:
        yield none_allowed(
            "mirrored_pools",
            map("/".join, mirrored),
            clean="No pool's answers are the mirror image of another's.",
            faulty=f"In {pluralize(len(mirrored), 'comparison')} the pools mirror each other, as "
            f"they do when one scale is reversed: {abbreviate_list(findings, 2)}.",
            fix="Check which end of the scale each pool's form and file call high. Import the "
            "corrected answers as a new round, and list it last under `rounds`. If the pools "
            "truly are opposed, say in a waiver how you checked.",
        )


def _mirror_correlation(pools: Comparison) -> Estimate | None:
    """The correlation of two pools, if it is as negative as a reversed scale would make it."""
    # Noise can leave the disattenuated r undefined or its interval wide, and a copy has the same
    # noise.
    for r in (pools.r_corrected, pools.r):
        if r.value is not None and r.value <= MIRRORED_R and below(r, MIRRORED_BOUND):
            return r
    return None


def _scopes(study: Study, whole: AnswerSheet) -> Iterator[tuple[str, AnswerSheet]]:
    """All questions together, and each that a claim rests on. An easy control may be unanimous."""
    yield "", whole
    claimed = {g.question for g in study.spec.gates if isinstance(g, Reliability | Divergence)}
    for number, name in enumerate(study.spec.closed_questions):
        if name in claimed and not (own := whole.question == number).all():
            yield f" on {name}", whole.where(own)


def _answer_sheet(study: Study) -> tuple[AnswerSheet, pd.Index]:
    """The ratings that count, and each rater's id by their number."""
    ratings, questions = study.ratings, study.spec.closed_questions
    pool = pd.Index(study.spec.pools).get_indexer(pd.Index(ratings["pool"]))
    question = pd.Index(questions).get_indexer(pd.Index(ratings["question"]))
    name, names = pd.factorize(ratings["rater"], sort=True)
    people, rater = np.unique(pool * len(names) + name, return_inverse=True)
    cell = pd.factorize(ratings["item_id"], sort=True)[0] * len(questions) + question
    low, high = np.array([one.span for one in questions.values()])[question].T
    position = (ratings["value"].to_numpy() - low) / (high - low)
    on_scale = np.array([one.scale is not None for one in questions.values()])[question]
    steps = np.array([one.steps or MAX_CODE for one in questions.values()])[question]
    code = np.rint(position * np.where(on_scale, steps.clip(max=MAX_CODE), steps)).astype(np.int64)
    sheet = AnswerSheet(rater, pool, question, cell, position, code, on_scale)
    return sheet.where(np.argsort(rater * (cell.max() + 1) + cell)), names[people % len(names)]
