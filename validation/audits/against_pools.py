"""Each judge against each pool's mean: correlations, errors, and human and constant baselines."""

from collections.abc import Iterator

import numpy as np

from venire.validation.audits.human_baseline import matched_statistics, why_no_baseline
from venire.validation.audits.new_raters import over_new_raters, row_means
from venire.validation.audits.panel import ONLY_NORMS, JudgeRun, Panel, PoolMatrix
from venire.validation.audits.rater_range import RaterRange
from venire.validation.audits.schema import Row, declare_table
from venire.validation.stats.bootstrap import quotient
from venire.validation.stats.estimates import Estimate, undefined
from venire.validation.stats.pool_data import Floats, Ints, Mask, totals
from venire.validation.stats.sample import ALL_ITEMS, Sample, facet_samples
from venire.validation.stats.significance import p_above, p_from_interval

FOLDS = 5

POOLS = declare_table(
    "pools", "question judge condition pool by label", "r spearman mae bias low top"
)
BASELINES = declare_table(
    "baselines",
    keys="question judge condition pool",
    statistics="r_ceiling r_repeat mae_constant gain_over_constant mae_best_condition "
    "r_rater r_judge mae_rater mae_judge r_gap mae_gap",
    tests="constant gap",
)
FLOOR = declare_table(
    "floor",
    keys="question judge condition pool",
    statistics="low top recovery low_rater top_rater recovery_rater low_mean",
)


def audit_pools(panel: Panel) -> Iterator[Row]:
    for keys, at, sample in facet_samples(panel.groups, panel.facets, panel.seed):
        for run in panel.runs_by(keys["by"]):
            for name, pool in panel.pools.items():
                both = sample.having(run.values[at], pool.mean[at])
                if both.size or keys == ALL_ITEMS:
                    stats = _correlations_and_errors(panel, both, run, pool, at)
                    yield POOLS.row(panel.about(run, pool=name, **keys), both.size, stats)
    for name, pool in panel.pools.items():
        raters, withheld = RaterRange.of(panel, pool), why_no_baseline(panel, name)
        for run in panel.main.values():
            both = panel.sample.having(run.values, pool.mean)
            about = panel.about(run, pool=name)
            stats = _baselines(panel, both, run, name)
            stats |= matched_statistics(both, run, pool, withheld)
            tests = {"constant": _p_constant(stats, raters, both.groups)}
            tests["gap"] = p_from_interval(stats["r_gap"], 0, both.where(pool.count > 1).groups)
            yield BASELINES.row(about, both.size, stats, tests=tests)
            yield FLOOR.row(about, both.size, _low_and_top_rates(panel, both, run, pool))


def group_folds(groups: Ints, seed: int) -> Ints:
    """Each item's cross-validation fold. A group lies in one fold."""
    return np.random.default_rng(seed).permutation(int(groups.max()) + 1)[groups] % FOLDS


def _correlations_and_errors(
    panel: Panel, sample: Sample, run: JudgeRun, pool: PoolMatrix, at: Ints
) -> dict[str, Estimate]:
    judge, single, mean = run.values[at], run.single[at], pool.mean[at]
    terms = np.abs(judge - mean), judge - mean, panel.is_low(single), panel.is_top(single)
    mae, bias, low, top = sample.means(*terms)
    ranks = (_midranks(column, sample.used) for column in (judge, mean))
    errors = {
        "mae": over_new_raters(
            sample.estimate(mae, 0), _mae, sample, at, run.values, [pool], (0, np.inf)
        ),
        "bias": sample.estimate(bias),
        "low": sample.rate(low),
        "top": sample.rate(top),
    }
    return {
        "r": sample.estimate(sample.correlation(judge, mean)),
        "spearman": sample.estimate(sample.correlation(*ranks)),
    } | run.on_scale(errors)


def _mae(judge: Floats, means: Floats) -> Floats:
    return row_means(np.abs(judge - means))


def _midranks(values: Floats, used: Mask) -> Floats:
    from scipy.stats import rankdata

    ranks = np.full(len(values), np.nan)
    ranks[used] = rankdata(values[used].round(10))  # equal means may differ in their last bit
    return ranks


def _baselines(panel: Panel, sample: Sample, run: JudgeRun, name: str) -> dict[str, Estimate]:
    pool, reliability = panel.pools[name], panel.finding.overall.pools[name].consensus
    level = np.median(pool.mean[sample.used]) if sample.size else np.nan
    error, constant = sample.means(np.abs(run.values - pool.mean), np.abs(level - pool.mean))
    bounds = (reliability.value, reliability.low, reliability.high)
    value, low, high = (None if bound is None else max(bound, 0) ** 0.5 for bound in bounds)
    repeated = sample.having(run.second, why_empty="each item was judged once")
    chosen = _error_of_best_condition(panel, run.judge, pool)
    several = sample.having(chosen, why_empty="it needs several conditions on the same items")
    errors = {
        "gain_over_constant": sample.estimate(constant - error),
        "mae_best_condition": several.estimate(several.mean(chosen), 0),
    }
    return {
        "r_ceiling": Estimate(value, low, high, reliability.reason),
        "r_repeat": repeated.estimate(repeated.correlation(run.single, run.second)),
        "mae_constant": sample.estimate(constant, 0),
    } | run.on_scale(errors)


def _error_of_best_condition(panel: Panel, judge: str, pool: PoolMatrix) -> Floats:
    """Each item's error under the condition that does best on the other folds."""
    errors = np.array([np.abs(run.values - pool.mean) for run in panel.runs if run.judge == judge])
    chosen, folds = np.full(len(panel.ids), np.nan), group_folds(panel.groups, panel.seed)
    for fold in range(FOLDS if len(errors) > 1 else 0):
        others = errors[:, folds != fold]
        known = np.isfinite(others)
        if known.any():
            # Against the other conditions on the same items, since each may refuse its own.
            excess = others - quotient(np.nansum(others, axis=0), known.sum(axis=0))
            best = np.nanargmin(quotient(np.nansum(excess, axis=1), known.sum(axis=1)))
            chosen[folds == fold] = errors[best, folds == fold]
    return chosen


def _p_constant(stats: dict[str, Estimate], raters: RaterRange, groups: int) -> float | None:
    """Whether a constant beats the judge, and the judge errs by more than a rater might."""
    gain, usual = stats["gain_over_constant"], stats["mae_rater"].value
    if usual is None or gain.value is None:
        return None
    beaten = p_from_interval(gain, 0, groups) if gain.value < 0 else 1.0
    worse = p_above(stats["mae_judge"], usual * (1 + raters.error), groups)
    return None if beaten is None or worse is None else max(beaten, worse)


def _low_and_top_rates(
    panel: Panel, sample: Sample, run: JudgeRun, pool: PoolMatrix
) -> dict[str, Estimate]:
    """How often the judge, a single rater and the pool's mean give a low answer or the top one."""
    low = panel.is_low(run.single)
    none_low = "this pool rates none of the judged items low" * bool(sample.size)
    rated_low = sample.where(panel.is_low(pool.mean) > 0, why_empty=none_low)
    judged = {
        "low": sample.rate(sample.mean(low)),
        "top": sample.rate(sample.mean(panel.is_top(run.single))),
        "recovery": rated_low.rate(rated_low.mean(low)),
    }
    stats = run.on_scale(judged) | {"low_mean": sample.rate(sample.mean(panel.is_low(pool.mean)))}
    if pool.ratings is None:
        return stats | {f"{name}_rater": undefined(ONLY_NORMS) for name in judged}
    item, value = pool.ratings.item, pool.ratings.value
    # A rater's own answer must not choose the items on which it is tested.
    rest = quotient((pool.mean * pool.count)[item] - value, pool.count[item] - 1)
    terms = (panel.is_low(value), panel.is_top(value), panel.is_low(rest))
    shares = (
        quotient(totals(item, term, len(low)), pool.count) for term in (*terms, terms[0] * terms[2])
    )
    lows, tops, due, met = sample.means(*shares)
    return stats | {
        "low_rater": sample.rate(lows),
        "top_rater": sample.rate(tops),
        "recovery_rater": sample.rate(quotient(met, due), why="no other raters rate an item low"),
    }
