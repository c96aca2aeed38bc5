"""The human baseline: a left-out rater, and the judge in their place, against the others' mean."""

from collections.abc import Sequence

import numpy as np

from venire.validation.audits.panel import JudgeRun, Panel, PoolMatrix, mean_of_draws
from venire.validation.stats.estimates import Estimate, Thresholds, undefined
from venire.validation.stats.pool_data import Floats
from venire.validation.stats.sample import Sample

BASELINE_RATERS = 3
MIN_CONSENSUS = Thresholds().min_reliability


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
        rated, both = sample.having(rest), (rater, run.single)
        r.append([rated.correlation(values, rest) for values in both])
        mae.append([rated.mean(np.abs(values - rest)) for values in both])
    draws: dict[str, Floats] = {}
    for name, pairs in (("r", r), ("mae", mae)):
        of_rater, of_judge = _matched_means(pairs)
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
    sample: Sample, angles: Sequence[Sequence[Floats]], pool: PoolMatrix, withheld: str | None
) -> dict[str, Estimate]:
    """The human baseline (`floor`), the judge's angle in the same place, and their gap.

    `angles` pairs each left-out rater's angle to the others' mean with the judge's to that mean.
    """
    floor, judge = _matched_means(angles)
    draws = {"angle_matched": judge, "floor": floor, "gap": judge - floor}
    if np.isnan(floor[0]):
        return dict.fromkeys(draws, undefined(pool.why_alone(BASELINE_RATERS)))
    rated = sample.where(pool.count >= BASELINE_RATERS)
    stats = {name: rated.estimate(found) for name, found in draws.items()}
    return stats | dict.fromkeys(("floor", "gap"), undefined(withheld)) if withheld else stats


def signed_degrees(cosines: Floats | float) -> Floats:
    """Over 90 where the cosine is negative, so that running against the others earns nothing."""
    return np.asarray(np.degrees(np.arccos(np.clip(cosines, -1, 1))))


def _matched_means(pairs: Sequence[Sequence[Floats]]) -> tuple[Floats, Floats]:
    """The mean draws of the raters, and of the judge in the places of those same raters."""
    raters = mean_of_draws(rater for rater, _ in pairs)
    return raters, mean_of_draws(judge for rater, judge in pairs if np.isfinite(rater[0]))
