"""Raters whose answers deserve a look. A flag never removes a rating: only the spec can."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from scipy.special import bdtrc, stdtr

from venire.specs.spec import Spec
from venire.study.study import Study

Kind = Literal["too fast", "always the same", "attention", "reversed", "inconsistent"]

ENOUGH_ITEMS, ENOUGH_TIMES, ENOUGH_REPEATS = 10, 5, 5
SAME_SHARE = 0.9
FAILED_SHARE = 0.2
REVERSED_R = -0.3
REPEAT_GAP = 0.3  # of the scale's span
CHANCE = 0.001  # small, because every rater is tested on every question

_RATER = ["pool", "rater"]
_Found = Iterator[tuple[str, str, str]]  # pool, rater, and the evidence in words


@dataclass(frozen=True)
class Flag:
    pool: str
    rater: str
    kind: Kind
    evidence: str
    excluded: bool  # by the spec


def flag_raters(study: Study) -> list[Flag]:
    """Every flag on the raters of the rounds that count, those already excluded too."""
    spec, ratings = study.spec, study.tables["ratings"]
    by_excluded = ratings["status"].eq("excluded") & ratings["rater"].isin([*spec.exclude.raters])
    ratings = ratings[ratings["status"].eq("ok") | by_excluded]
    normal = ratings[ratings["role"].eq("normal")]
    normal = normal.drop_duplicates(["item_id", "question", *_RATER], keep="last")
    scales = [name for name, question in spec.questions.items() if question.scale]
    least = spec.annotation.min_seconds
    found: dict[Kind, _Found] = {
        "too fast": _too_fast(normal, len(spec.questions) if least is None else least),
        "always the same": _always_the_same(normal),
        "attention": _inattentive(ratings[ratings["expected"].notna()]),
        "reversed": _reversed(normal[normal["question"].isin(scales)]),
        "inconsistent": _inconsistent(normal, ratings[ratings["role"].eq("repeat")], spec),
    }
    flags = [
        Flag(pool, rater, kind, evidence, rater in spec.exclude.raters)
        for kind, raters in found.items()
        for pool, rater, evidence in raters
    ]
    return sorted(flags, key=lambda flag: (flag.pool, flag.rater))


def _too_fast(ratings: pd.DataFrame, least: float) -> _Found:
    timed = ratings.dropna(subset="seconds").drop_duplicates(["item_id", *_RATER])
    own = timed.groupby(_RATER)["seconds"].agg(["median", "size"]).reset_index()
    own = own.assign(usual=own.groupby("pool")["median"].transform("median"))
    for row in own[own["size"].ge(ENOUGH_TIMES) & own["median"].lt(least)].to_dict("records"):
        yield (
            row["pool"],
            row["rater"],
            f"A median of {row['median']:.1f} s an item, under the limit of {least:g} s. "
            f"The pool's middle rater takes {row['usual']:.1f} s.",
        )


def _always_the_same(ratings: pd.DataFrame) -> _Found:
    """One answer nearly throughout, where the others' answers to these items do not explain it."""
    item = ["pool", "question", "item_id"]
    others = ratings.groupby(item)["value"].transform("size") - 1
    alike = ratings.groupby([*item, "value"])["value"].transform("size") - 1
    shared = ratings.assign(support=alike / others)[others > 0]
    keys = [*_RATER, "question"]
    answers = shared.groupby([*keys, "value"])["support"].agg(["size", "mean"]).reset_index()
    total = answers.groupby(keys)["size"].transform("sum")
    chance = bdtrc(answers["size"] - 1, total, answers["mean"])
    stuck = total.ge(ENOUGH_ITEMS) & answers["size"].ge(SAME_SHARE * total) & (chance < CHANCE)
    for row in answers.assign(total=total)[stuck].to_dict("records"):
        yield (
            row["pool"],
            row["rater"],
            f"One answer to {row['question']} on {row['size']:,} of {row['total']:,} items. "
            f"The others gave it there {row['mean']:.0%} of the time.",
        )


def _inattentive(checks: pd.DataFrame) -> _Found:
    failed = checks.assign(failed=~np.isclose(checks["value"], checks["expected"]))
    own = failed.groupby(_RATER)["failed"].agg(["sum", "size"]).reset_index()
    for row in own[own["sum"] >= FAILED_SHARE * own["size"]].to_dict("records"):
        yield row["pool"], row["rater"], f"Failed {row['sum']} of {row['size']} attention checks."


def _reversed(ratings: pd.DataFrame) -> _Found:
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
    chance = stdtr(sums["n"] - 2, r * np.sqrt((sums["n"] - 2) / (1 - r * r)))
    for row in sums.assign(r=r)[r.lt(REVERSED_R) & (chance < 10 * CHANCE)].to_dict("records"):
        yield (
            row["pool"],
            row["rater"],
            f"Answers to {row['question']} run against the others' mean: r = {row['r']:.2f} "
            f"on {row['n']:,} items.",
        )


def _inconsistent(first: pd.DataFrame, repeats: pd.DataFrame, spec: Spec) -> _Found:
    """Second answers far from the first, by the scale and by the standard of the pool."""
    both = repeats.merge(first, on=[*_RATER, "question", "item_id"], suffixes=("", "_first"))
    # Two different choices are as far apart as a scale's two ends.
    spans = {name: q.scale[1] - q.scale[0] if q.scale else 1 for name, q in spec.questions.items()}
    gaps = (both["value"] - both["value_first"]).abs() / both["question"].map(spans).astype(float)
    raters = both.assign(gap=gaps.clip(upper=1)).groupby(_RATER)
    own = raters.agg(gap=("gap", "mean"), repeats=("item_id", "nunique")).reset_index()
    own = own.assign(usual=own.groupby("pool")["gap"].transform("median"))
    far = own["gap"].ge(REPEAT_GAP) & own["gap"].ge(2 * own["usual"])
    for row in own[far & own["repeats"].ge(ENOUGH_REPEATS)].to_dict("records"):
        yield (
            row["pool"],
            row["rater"],
            f"On {row['repeats']:,} repeated items, the two answers lie {row['gap']:.0%} of the "
            f"scale apart. The pool's middle rater's lie {row['usual']:.0%} apart.",
        )
