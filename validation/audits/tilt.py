"""Which of two pools a judge is nearer (tilt), and which it follows by item (orientation)."""

from collections.abc import Iterator

import numpy as np

from venire.validation.audits.against_pools import FOLDS, group_folds
from venire.validation.audits.new_raters import over_new_raters, row_means
from venire.validation.audits.orientation import orientation_statistics
from venire.validation.audits.panel import JudgeRun, Panel
from venire.validation.audits.schema import Row, declare_table
from venire.validation.stats.bootstrap import MIN_GROUPS, quotient
from venire.validation.stats.estimates import Estimate, widest
from venire.validation.stats.pool_data import Floats, Ints, totals
from venire.validation.stats.sample import ALL_ITEMS, Sample, facet_samples
from venire.validation.stats.significance import p_from_interval, wilcoxon_p

SAME_POOLS = "the two pools never differ on these items"
_IN_SUMMARY = ("tilt", "orientation", "r_difference", "r_difference_corrected")

TILT = declare_table(
    "tilt",
    keys="question judge condition first second by label",
    statistics="delta tilt delta_constant tilt_constant delta_calibrated tilt_calibrated "
    "r_delta_gap slope orientation orientation_uncorrected r_difference r_difference_corrected",
    extras="p",
    tests=" ".join(["delta", *_IN_SUMMARY]),
)


def audit_tilt(panel: Panel) -> Iterator[Row]:
    folds = group_folds(panel.groups, panel.seed)
    for first, second in panel.pairs:
        pools = panel.pools[first], panel.pools[second]
        a, b = (pool.mean for pool in pools)
        calibrated = {run: quantile_calibrate(run.values, (a + b) / 2, folds) for run in panel.runs}
        for keys, at, sample in facet_samples(panel.groups, panel.facets, panel.seed):
            for run in panel.runs_by(keys["by"]):
                shared = sample.having(run.values[at], a[at], b[at])
                if not shared.size and keys != ALL_ITEMS:
                    continue
                stats = _tilt(shared, run, run.values[at], calibrated[run][at], a[at], b[at])
                for name, (statistic, limits) in _FOR_NEW_RATERS.items():
                    stats[name] = over_new_raters(
                        stats[name], statistic, shared, at, run.values, pools, limits
                    )
                stats |= orientation_statistics(shared, at, run.values, pools)
                deltas = item_deltas(run.values, a, b)[at][shared.used]
                by_group = totals(shared.resampler.block[shared.used], deltas)
                p = None if run.unmapped else wilcoxon_p(by_group, MIN_GROUPS, "approx")
                tests = {"delta": p}
                for name in _IN_SUMMARY if panel.is_headline(run, keys["by"]) else ():
                    tests[name] = p_from_interval(widest(stats[name]), 0, shared.groups)
                about = panel.about(run, first=first, second=second, **keys)
                yield TILT.row(about, shared.size, stats, {"p": p}, tests)


def item_deltas(judge: Floats, first: Floats, second: Floats) -> Floats:
    """Each item's absolute error against the first pool, minus that against the second."""
    return np.asarray(np.abs(judge - first) - np.abs(judge - second))


def quantile_calibrate(judge: Floats, target: Floats, folds: Ints) -> Floats:
    """Each score replaced by the mean of the target's matching quantiles on the other folds."""
    found, known = np.full(len(judge), np.nan), ~np.isnan(judge + target)
    for fold in range(FOLDS):
        fitted, held = known & (folds != fold), known & (folds == fold)
        if fitted.any():
            scores, sums = np.sort(judge[fitted]), np.append(0, np.sort(target[fitted]).cumsum())
            # A score that the other folds never got takes the next one's quantile.
            start = np.minimum(np.searchsorted(scores, judge[held]), len(scores) - 1)
            end = np.maximum(np.searchsorted(scores, judge[held], "right"), start + 1)
            found[held] = (sums[end] - sums[start]) / (end - start)
    return found


def _tilt(
    sample: Sample, run: JudgeRun, judge: Floats, calibrated: Floats, a: Floats, b: Floats
) -> dict[str, Estimate]:
    level = np.full(len(judge), judge[sample.used].mean() if sample.size else np.nan)
    stats = {}
    for suffix, values in (("", judge), ("_constant", level), ("_calibrated", calibrated)):
        known = sample.having(values)
        delta, apart = known.means(item_deltas(values, a, b), np.abs(a - b).round(12))
        stats[f"delta{suffix}"] = known.estimate(delta)
        stats[f"tilt{suffix}"] = known.estimate(quotient(-delta, apart), -1, 1, SAME_POOLS)
    stats["r_delta_gap"] = sample.estimate(sample.correlation(item_deltas(judge, a, b), a - b))
    return run.on_scale(stats)


def _delta_by_row(judge: Floats, a: Floats, b: Floats) -> Floats:
    return row_means(item_deltas(judge, a, b))


def _tilt_by_row(judge: Floats, a: Floats, b: Floats) -> Floats:
    return quotient(-_delta_by_row(judge, a, b), row_means(np.abs(a - b).round(12)))


_FOR_NEW_RATERS = {"delta": (_delta_by_row, (-np.inf, np.inf)), "tilt": (_tilt_by_row, (-1, 1))}
