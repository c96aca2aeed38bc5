"""The angle, arccos |r|, between a judge and a pool, against the human baseline and chance."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import combinations

import numpy as np

from venire.validation.audits.human_baseline import (
    BASELINE_RATERS,
    HeldOut,
    matched_angles,
    signed_degrees,
    why_no_baseline,
)
from venire.validation.audits.panel import ONLY_NORMS, JudgeRun, Panel, PoolMatrix, mean_of_draws
from venire.validation.audits.permutation_null import null_correlations, p_value, refined_p
from venire.validation.audits.rater_range import RaterRange
from venire.validation.audits.schema import Row, declare_table
from venire.validation.stats.bootstrap import quotient
from venire.validation.stats.estimates import Estimate, undefined
from venire.validation.stats.pool_data import Floats
from venire.validation.stats.sample import CONSTANT, Sample
from venire.validation.stats.significance import benjamini_hochberg, p_above

GEOMETRY = declare_table(
    "geometry",
    keys="question judge condition pool",
    statistics="spread r angle angle_matched floor gap angle_chance",
    extras="p q verdict skipped",
    tests="chance short",
)
CONSENSUS = declare_table("consensus", "question pool", "r_judges r_judge_rater r_raters")


def audit_geometry(panel: Panel) -> Iterator[Row]:
    runs = list(panel.main.values())
    judges = np.array([run.single for run in runs])
    for name, pool in panel.pools.items():
        raters = RaterRange.of(panel, pool)
        nulls = null_correlations(judges, pool.mean, panel.groups, panel.seed)
        both = list(zip(runs, degrees(nulls), strict=True))
        found = [_angles(panel, run, name, null) for run, null in both]
        p = [p_value(null, stats["angle"]) for (_, null), stats in zip(both, found, strict=True)]
        q = benjamini_hochberg(np.array(p, float)).tolist()
        for run, stats, null, own_p, own_q in zip(runs, found, nulls, p, q, strict=True):
            sample = panel.sample.having(run.single, pool.mean)
            extras = {
                "p": own_p,
                "q": None if own_p is None else own_q,
                "verdict": None,  # `conclude` gives it, once the tests are corrected
                "skipped": int(panel.skipped(run, pool.count > 0).sum()),
            }
            tests = {
                "chance": refined_p(own_p, null, stats["r"]),
                "short": p_above(stats["gap"], raters.angle, sample.groups),
            }
            yield GEOMETRY.row(panel.about(run, pool=name), sample.size, stats, extras, tests)
        yield _inter_judge_r(panel, name, judges)


def degrees(cosines: Floats) -> Floats:
    return signed_degrees(np.abs(cosines))


def null_angle(null: Floats) -> Estimate:
    """The mean angle under the permutation null, and its central 95% range."""
    null = null[np.isfinite(null)]
    if not len(null):
        return undefined(CONSTANT)
    return Estimate(*np.round([null.mean(), *np.quantile(null, [0.025, 0.975])], 9).tolist())


def _angles(panel: Panel, run: JudgeRun, name: str, null: Floats) -> dict[str, Estimate]:
    pool = panel.pools[name]
    sample = panel.sample.having(run.single, pool.mean)
    draws = sample.correlation(run.single, pool.mean)
    r, angle = sample.estimate(draws), sample.estimate(degrees(draws))
    if r.low is not None and r.high is not None and r.low <= 0 <= r.high:
        angle = replace(angle, high=90.0)  # no resample lands on r = 0 itself
    held = []
    for left_out, rest in pool.held_out(BASELINE_RATERS):
        rated = sample.having(rest)
        rater, judge = (signed_degrees(rated.correlation(x, rest)) for x in (left_out, run.single))
        held.append(HeldOut(rater, judge, rated.size))
    return {
        **run.on_scale({"spread": _sd_ratio(sample, run, pool)}),
        "r": r,
        "angle": angle,
        **matched_angles(sample, held, pool, why_no_baseline(panel, name)),
        "angle_chance": undefined(angle.reason or "") if angle.value is None else null_angle(null),
    }


def _sd_ratio(sample: Sample, run: JudgeRun, pool: PoolMatrix) -> Estimate:
    """The judge's SD over a single rater's. The SD of their mean would be too small."""

    def deviation(values: Floats) -> Floats:
        return np.asarray(np.abs(sample.having(values).covariances(values)[:, 0, 0]) ** 0.5)

    if pool.ratings is None:
        within = np.nan_to_num(pool.variance) * quotient(pool.count - 1, pool.count)
        raters = np.sqrt(deviation(pool.mean) ** 2 + sample.mean(within))
    else:
        raters = mean_of_draws((deviation(one), sample.having(one).size) for one in pool.seats)
    return sample.estimate(quotient(deviation(run.single), raters), 0)


def _inter_judge_r(panel: Panel, name: str, judges: Floats) -> Row:
    """Mean r among single judges and single raters, on the items that every judge answered."""
    pool = panel.pools[name]
    judges = judges[~np.isnan(judges).all(axis=1)]
    shared = panel.sample.having(pool.mean + judges.sum(axis=0))
    pairs = {
        "r_judges": list(combinations(judges, 2)),
        "r_judge_rater": [(judge, rater) for judge in judges for rater in pool.seats],
        "r_raters": list(combinations(pool.seats, 2)),
    }
    alone = ONLY_NORMS if pool.ratings is None else "no item has two ratings"
    reasons = {
        "r_judges": "it needs two judges with usable scores",
        "r_judge_rater": alone if len(judges) else "no judge gave a usable score",
        "r_raters": alone,
    }
    stats = {
        statistic: shared.estimate(_mean_r(shared, own)) if own else undefined(reasons[statistic])
        for statistic, own in pairs.items()
    }
    return CONSENSUS.row({"question": panel.question, "pool": name}, shared.size, stats)


def _mean_r(sample: Sample, pairs: Iterable[tuple[Floats, Floats]]) -> Floats:
    return mean_of_draws((sample.correlation(*two), sample.having(*two).size) for two in pairs)
