"""The human baseline: a left-out rater, and the judge in their place, against the others' mean."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from venire.validation.audits.panel import JudgeRun, Panel, PoolMatrix, mean_of_draws
from venire.validation.stats.estimates import Estimate, Thresholds, undefined
from venire.validation.stats.pool_data import Floats
from venire.validation.stats.sample import Sample

BASELINE_RATERS = 3
MIN_CONSENSUS = Thresholds().min_reliability


class HeldOut(NamedTuple):
    """A statistic's draws for one left-out rater, and for the judge on that rater's items."""

    rater: Floats
    judge: Floats
    items: int


def why_no_baseline(panel: Panel, name: str) -> str | None:
    """Raters who hardly agree set a baseline that a random judge would reach."""
    consensus = panel.finding.overall.pools[name].consensus.value
    if (consensus or 0) >= MIN_CONSENSUS or not panel.pools[name].repeats_ratings:
        return None
    # Rounded down, so that 0.497 does not read as 0.50.
    value = "undefined" if consensus is None else f"{np.floor(consensus * 100) / 100:.2f}"
    whose = "the raters" if len(panel.pools) == 1 else f"the raters of {name}"
    return (
        f"{whose} agree too little on {panel.question} to set a human baseline: the reliability "
        f"of their mean is {value}, and it takes {MIN_CONSENSUS}"
    )


def matched_statistics(
    sample: Sample, run: JudgeRun, pool: PoolMatrix, withheld: str | None
) -> dict[str, Estimate]:
    """r and MAE of a rater and of the judge, and unless there is a reason not to, their gaps."""
    r, mae = [], []
    for rater, rest in pool.held_out(2):
        rated, judge = sample.having(rest), run.single
        fits = rated.correlation(rater, rest), rated.correlation(judge, rest)
        errors = rated.mean(np.abs(rater - rest)), rated.mean(np.abs(judge - rest))
        r.append(HeldOut(*fits, rated.size))
        mae.append(HeldOut(*errors, rated.size))
    draws: dict[str, Floats] = {}
    for name, held in (("r", r), ("mae", mae)):
        of_rater, of_judge = _matched_means(held)
        draws |= {f"{name}_rater": of_rater, f"{name}_judge": of_judge}
        draws[f"{name}_gap"] = of_judge - of_rater
    if not np.isfinite(draws["mae_rater"][0]) and sample.size:
        return dict.fromkeys(draws, undefined(pool.why_alone(2)))
    rated = sample.where(pool.count >= 2)
    stats = {name: rated.estimate(found) for name, found in draws.items()}
    if withheld:
        stats |= dict.fromkeys(("r_gap", "mae_gap"), undefined(withheld))
    return stats | run.on_scale({name: stats[name] for name in ("mae_judge", "mae_gap")})


def matched_angles(
    sample: Sample, angles: Sequence[HeldOut], pool: PoolMatrix, withheld: str | None
) -> dict[str, Estimate]:
    """The human baseline (`floor`), the judge's angle in the same place, and their gap."""
    floor, judge = _matched_means(angles)
    draws = {"angle_matched": judge, "floor": floor, "gap": judge - floor}
    if np.isnan(floor[0]):
        return dict.fromkeys(draws, undefined(pool.why_alone(BASELINE_RATERS)))
    rated = sample.where(pool.count >= BASELINE_RATERS)
    # A third rating is often asked for only where two disagree, and any judge wins on those items.
    if 2 * rated.size < (repeated := sample.where(pool.count >= 2).size):
        few = f"only {rated.size:,} of the {repeated:,} items with several ratings have"
        return dict.fromkeys(draws, undefined(f"{few} {BASELINE_RATERS} or more"))
    stats = {name: rated.estimate(found) for name, found in draws.items()}
    return stats | dict.fromkeys(("floor", "gap"), undefined(withheld)) if withheld else stats


def signed_degrees(cosines: Floats | float) -> Floats:
    """Over 90 where the cosine is negative, so that running against the others earns nothing."""
    return np.asarray(np.degrees(np.arccos(np.clip(cosines, -1, 1))))


def _matched_means(held: Sequence[HeldOut]) -> tuple[Floats, Floats]:
    """The mean draws of the raters, and of the judge in the places of those same raters."""
    raters = mean_of_draws((one.rater, one.items) for one in held)
    judge = mean_of_draws((one.judge, one.items) for one in held if np.isfinite(one.rater[0]))
    return raters, judge
