"""The angle, arccos |r|, between a judge and a pool, against the human baseline and chance."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

import numpy as np

from venire.validation.audits.panel import ONLY_NORMS, JudgeRun, Panel, PoolMatrix, mean_of_draws
from venire.validation.audits.permutation_null import null_correlations, p_value
from venire.validation.audits.sample import CONSTANT, Sample
from venire.validation.audits.schema import Row, declare_table
from venire.validation.stats.bootstrap import quotient
from venire.validation.stats.estimates import Estimate, above, below, undefined
from venire.validation.stats.pool_data import Floats
from venire.validation.stats.significance import benjamini_hochberg

BASELINE_RATERS = 3
MARGIN = 5  # degrees above the human baseline that still count as reaching it
FALSE_DISCOVERY_RATE = 0.05

GEOMETRY = declare_table(
    "geometry",
    keys="question judge condition pool",
    statistics="spread r angle angle_matched floor gap angle_chance",
    extras="p q verdict",
)
CONSENSUS = declare_table("consensus", "question pool", "r_judges r_judge_rater r_raters")


def audit_geometry(panel: Panel) -> Iterator[Row]:
    runs = list(panel.main.values())
    judges = np.array([run.single for run in runs])
    for name, pool in panel.pools.items():
        nulls = degrees(null_correlations(judges, pool.mean, panel.groups, panel.seed))
        found = [_angles(panel, run, pool, null) for run, null in zip(runs, nulls, strict=True)]
        p = [p_value(null, stats["angle"]) for null, stats in zip(nulls, found, strict=True)]
        q = benjamini_hochberg(np.array(p, float))
        for run, stats, own_p, adjusted in zip(runs, found, p, q.tolist(), strict=True):
            own_q = None if own_p is None else adjusted
            extras = {"p": own_p, "q": own_q, "verdict": _verdict(stats, own_q)}
            size = panel.sample.having(run.single, pool.mean).size
            yield GEOMETRY.row(panel.about(run, pool=name), size, stats, extras)
        yield _inter_judge_r(panel, name, judges)


def degrees(cosines: Floats) -> Floats:
    return np.asarray(np.degrees(np.arccos(np.clip(np.abs(cosines), 0, 1))))


def null_angle(null: Floats) -> Estimate:
    """The mean angle under the permutation null, and its central 95% range."""
    null = null[np.isfinite(null)]
    if not len(null):
        return undefined(CONSTANT)
    return Estimate(*np.round([null.mean(), *np.quantile(null, [0.025, 0.975])], 9).tolist())


def human_baseline(
    sample: Sample, angles: list[tuple[Floats, Floats]], pool: PoolMatrix
) -> dict[str, Estimate]:
    """The human baseline (`floor`), the judge's angle in the same place, and their gap.

    `angles` pairs each left-out rater's angle to the others' mean with the judge's to that mean.
    """
    floor = mean_of_draws(rater for rater, _ in angles)
    judge = mean_of_draws(own for rater, own in angles if np.isfinite(rater[0]))
    draws = {"angle_matched": judge, "floor": floor, "gap": judge - floor}
    if np.isnan(floor[0]):
        return dict.fromkeys(draws, undefined(pool.why_alone(BASELINE_RATERS)))
    rated = sample.where(pool.count >= BASELINE_RATERS)
    return {name: rated.estimate(found) for name, found in draws.items()}


def _angles(panel: Panel, run: JudgeRun, pool: PoolMatrix, null: Floats) -> dict[str, Estimate]:
    sample = panel.sample.having(run.single, pool.mean)
    draws = sample.correlation(run.single, pool.mean)
    r, angle = sample.estimate(draws), sample.estimate(degrees(draws))
    if r.low is not None and r.high is not None and r.low <= 0 <= r.high:
        angle = replace(angle, high=90.0)  # no resample lands on r = 0 itself
    held = []
    for left_out, rest in pool.held_out(BASELINE_RATERS):
        rated = sample.having(rest)
        rater, judge = (degrees(rated.correlation(one, rest)) for one in (left_out, run.single))
        held.append((rater, judge))
    return {
        **run.on_scale({"spread": _sd_ratio(sample, run, pool)}),
        "r": r,
        "angle": angle,
        **human_baseline(sample, held, pool),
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
        raters = mean_of_draws(map(deviation, pool.seats))
    return sample.estimate(quotient(deviation(run.single), raters), 0)


def _verdict(stats: dict[str, Estimate], q: float | None) -> str:
    if q is None:
        return "undefined"
    if q > FALSE_DISCOVERY_RATE:
        return "not above chance"
    if (stats["r"].value or 0) < 0:
        return "reversed"
    if below(stats["gap"], MARGIN):
        return "reaches the human floor"
    return "short of the human floor" if above(stats["gap"], 0) else "beats chance"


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
    stats = {
        statistic: shared.estimate(mean_of_draws(shared.correlation(*two) for two in own))
        if own
        else undefined("there is only one judge" if statistic == "r_judges" else alone)
        for statistic, own in pairs.items()
    }
    return CONSENSUS.row({"question": panel.question, "pool": name}, shared.size, stats)
