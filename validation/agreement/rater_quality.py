"""Rater quality flags. A flag never removes a rating: only the spec can."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from scipy.special import bdtrc, stdtr

from venire._util.votes import FORWARD, A, B
from venire.specs.spec import Spec
from venire.study.rating_status import FROM_IMPORT
from venire.study.study import Study

FlagKind = Literal[
    "too fast", "always the same", "one side", "attention", "reversed", "inconsistent"
]

ENOUGH_ITEMS, ENOUGH_TIMES, ENOUGH_REPEATS = 10, 5, 5
SAME_SHARE, SIDE_SHARE = 0.9, 0.8
FAILED_SHARE = 0.2
REVERSED_R = -0.3
REPEAT_GAP = 0.3  # of the scale's span
SIGNIFICANCE = 0.001  # small, because every rater is tested on every question

_RATER = ["pool", "rater"]
_EVIDENCE: dict[FlagKind, str] = {  # filled in from the columns that each check returns
    "too fast": "A median of {median:.1f} s an item, under the limit of {least:g} s. "
    "The pool's middle rater takes {usual:.1f} s.",
    "always the same": "One answer to {question} on {size:,} of {total:,} items. "
    "The others gave it there {mean:.0%} of the time.",
    "one side": "Chose the output shown {side} in {size:,} of {total:,} decided votes.",
    "attention": "Failed {failed} of {asked} attention checks.",
    "reversed": "Answers to {question} run against the others' mean: r = {r:.2f} on {n:,} items.",
    "inconsistent": "On {repeats:,} repeated items, the two answers lie {gap:.0%} of the scale "
    "apart. The pool's middle rater's lie {usual:.0%} apart.",
}


@dataclass(frozen=True)
class RaterFlag:
    pool: str
    rater: str
    kind: FlagKind
    evidence: str
    excluded: bool  # by the spec


def flag_raters(study: Study) -> list[RaterFlag]:
    """Every flag on the raters of the rounds that count, those already excluded too."""
    spec, ratings = study.spec, study.tables["ratings"]
    excluded = [*spec.exclude.raters]
    by_excluded = ratings["status"].eq("excluded") & ratings["rater"].isin(excluded)
    by_excluded &= ~ratings["rater"].isin([*spec.exclude.withdrawn])
    ratings = ratings[ratings["status"].eq("ok") | by_excluded]
    normal = ratings[ratings["role"].eq("normal")]
    normal = normal.drop_duplicates(["item_id", "question", *_RATER], keep="last")
    scales = [name for name, question in spec.questions.items() if question.scale]
    least = spec.annotation.min_seconds
    found: dict[FlagKind, pd.DataFrame] = {
        "too fast": _too_fast(normal, len(spec.required_questions) if least is None else least),
        "always the same": _always_the_same(normal),
        "one side": _one_side(normal[normal["question"].isin(spec.vote_questions)]),
        "attention": _inattentive(attention_checks(study)),
        "reversed": _reversed(normal[normal["question"].isin(scales)]),
        "inconsistent": _inconsistent(normal, ratings[ratings["role"].eq("repeat")], spec),
    }
    flags = []
    for kind, raters in found.items():
        for row in raters.to_dict("records"):
            rater, evidence = row["rater"], _EVIDENCE[kind].format_map(row)
            flags.append(RaterFlag(row["pool"], rater, kind, evidence, rater in excluded))
    return sorted(flags, key=lambda flag: (flag.pool, flag.rater))


def attention_checks(study: Study) -> pd.DataFrame:
    """`pool`, `rater`, and how many checks they `failed` of those `asked` in counted rounds."""
    ratings = study.tables["ratings"]
    checks = ratings[ratings["expected"].notna()]
    # A check dictates its answer, so it stands whatever became of the item that it showed.
    checks = checks[~checks["status"].isin([*FROM_IMPORT, "other_round"])]
    checks = checks[~checks["rater"].isin([*study.spec.exclude.withdrawn])]
    checks = checks.assign(failed=~np.isclose(checks["value"], checks["expected"]))
    return checks.groupby(_RATER)["failed"].agg(failed="sum", asked="size").reset_index()


def excused_raters(study: Study) -> set[str]:
    """The excluded raters who failed their attention checks, and more than is usual in the pool."""
    checks = attention_checks(study)
    excluded = checks["rater"].isin([*study.spec.exclude.raters])
    share = checks["failed"] / checks["asked"]
    # Where most raters fail a check, it is no reason to exclude just some of them.
    usual = share.mask(excluded).groupby(checks["pool"]).transform("median").fillna(0)
    return set(_inattentive(checks[excluded & (share > usual)])["rater"])


def _too_fast(ratings: pd.DataFrame, least: float) -> pd.DataFrame:
    timed = ratings.dropna(subset="seconds").drop_duplicates(["item_id", *_RATER])
    own = timed.groupby(_RATER)["seconds"].agg(["median", "size"]).reset_index()
    own = own.assign(usual=own.groupby("pool")["median"].transform("median"), least=least)
    return own[own["size"].ge(ENOUGH_TIMES) & own["median"].lt(least)]


def _always_the_same(ratings: pd.DataFrame) -> pd.DataFrame:
    """One answer nearly throughout, where the others' answers to these items do not explain it."""
    item = ["pool", "question", "item_id"]
    others = ratings.groupby(item)["value"].transform("size") - 1
    alike = ratings.groupby([*item, "value"])["value"].transform("size") - 1
    shared = ratings.assign(support=alike / others)[others > 0]
    keys = [*_RATER, "question"]
    answers = shared.groupby([*keys, "value"])["support"].agg(["size", "mean"]).reset_index()
    total = answers.groupby(keys)["size"].transform("sum")
    p = bdtrc(answers["size"] - 1, total, answers["mean"])
    stuck = total.ge(ENOUGH_ITEMS) & answers["size"].ge(SAME_SHARE * total) & (p < SIGNIFICANCE)
    return answers.assign(total=total)[stuck]


def _one_side(votes: pd.DataFrame) -> pd.DataFrame:
    """One position nearly throughout, with each output standing there often enough to tell."""
    votes = votes.reindex(columns=[*_RATER, "value", "order"])
    votes = votes[votes["value"].isin([A, B]) & votes["order"].notna()]
    forward = votes["order"].eq(FORWARD)
    mixed = forward.groupby([votes[name] for name in _RATER]).transform("mean").between(0.25, 0.75)
    sides = votes.assign(side=np.where(votes["value"].eq(A) == forward, "first", "second"))[mixed]
    counts = sides.groupby([*_RATER, "side"]).size().rename("size").reset_index()
    total = counts.groupby(_RATER)["size"].transform("sum")
    p = bdtrc(counts["size"] - 1, total, 0.5)
    return counts.assign(total=total)[counts["size"].ge(SIDE_SHARE * total) & (p < SIGNIFICANCE)]


def _inattentive(checks: pd.DataFrame) -> pd.DataFrame:
    return checks[checks["failed"] / checks["asked"] >= FAILED_SHARE]


def _reversed(ratings: pd.DataFrame) -> pd.DataFrame:
    values = ratings.groupby(["pool", "question", "item_id"])["value"]
    others = values.transform("size") - 1
    rest = (values.transform("sum") - ratings["value"]) / others
    # Between two raters alone, nothing tells which of them has the scale the wrong way round.
    pairs = ratings.assign(rest=rest)[others >= 2]
    keys = [*_RATER, "question"]
    x, y = (pairs[name] - pairs.groupby(keys)[name].transform("mean") for name in ("value", "rest"))
    sums = pairs[keys].assign(xy=x * y, xx=x * x, yy=y * y, n=1).groupby(keys).sum().reset_index()
    sums = sums[sums["n"].ge(ENOUGH_ITEMS) & sums["xx"].gt(1e-9) & sums["yy"].gt(1e-9)]
    r = (sums["xy"] / np.sqrt(sums["xx"] * sums["yy"])).clip(-1 + 1e-9, 1 - 1e-9)
    p = stdtr(sums["n"] - 2, r * np.sqrt((sums["n"] - 2) / (1 - r * r)))
    flagged: pd.DataFrame = sums.assign(r=r)[r.lt(REVERSED_R) & (p < 10 * SIGNIFICANCE)]
    return flagged


def _inconsistent(first: pd.DataFrame, repeats: pd.DataFrame, spec: Spec) -> pd.DataFrame:
    """Poor test-retest agreement, relative to both the scale and the rest of the pool."""
    both = repeats.merge(first, on=[*_RATER, "question", "item_id"], suffixes=("", "_first"))
    # Two different choices are as far apart as a scale's two ends.
    spans = {name: q.scale[1] - q.scale[0] if q.scale else 1 for name, q in spec.questions.items()}
    gaps = (both["value"] - both["value_first"]).abs() / both["question"].map(spans).astype(float)
    raters = both.assign(gap=gaps.clip(upper=1)).groupby(_RATER)
    own = raters.agg(gap=("gap", "mean"), repeats=("item_id", "nunique")).reset_index()
    own = own.assign(usual=own.groupby("pool")["gap"].transform("median"))
    far = own["gap"].ge(REPEAT_GAP) & own["gap"].ge(2 * own["usual"])
    return own[far & own["repeats"].ge(ENOUGH_REPEATS)]
