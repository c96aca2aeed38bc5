"""Linear calibration: how much RMSE falls when a judge is rescaled on a few rated items."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from venire.validation.audits.panel import Panel
from venire.validation.audits.schema import Row, declare_table
from venire.validation.stats.bootstrap import MAX_BLOCKS, MIN_GROUPS, RESAMPLES, quotient
from venire.validation.stats.pool_data import Floats, Ints
from venire.validation.stats.sample import Sample

SIZES = (5, 10, 20, 40, 80, 160)

ANCHORS = declare_table(
    "anchors", "question judge condition pool anchors", "rmse rmse_rescaled gain"
)


def audit_anchors(panel: Panel) -> Iterator[Row]:
    for run in panel.main.values():
        for name, pool in panel.pools.items():
            sample = panel.sample.having(run.values, pool.mean)
            for size, raw, fitted in _errors(panel, sample, run.values, pool.mean):
                draws = {"rmse": raw, "rmse_rescaled": fitted, "gain": raw - fitted}
                stats = {
                    statistic: sample.estimate(np.append(np.nanmedian(found), found))
                    for statistic, found in draws.items()
                }
                about = panel.about(run, pool=name, anchors=str(size))
                yield ANCHORS.row(about, sample.size, run.on_scale(stats))


def _errors(
    panel: Panel, sample: Sample, judge: Floats, mean: Floats
) -> Iterator[tuple[int, Floats, Floats]]:
    """By number of anchors, the draws of the RMSE before and after rescaling.

    Each draw takes whole groups as anchors, and scores on a resample of the other groups.
    """
    if sample.groups < 2 * MIN_GROUPS:
        return
    codes = np.unique(panel.groups[sample.used], return_inverse=True)[1]
    x, y = judge[sample.used], mean[sample.used]
    sums = np.array([np.bincount(codes, term) for term in (x**0, x, y, x * x, x * y, y * y)]).T
    chosen, earlier, weights = _draws(np.bincount(codes).tobytes(), panel.seed)
    sums = sums[chosen]
    for size in (size for size in SIZES if 2 * size <= sums[:, 0].sum()):
        anchors, others = ((earlier < size) * 1.0 @ sums).T, ((earlier >= size) * weights @ sums).T
        mx, my, xx, xy, _ = anchors[1:] / anchors[0]
        slope = np.nan_to_num(quotient(xy - mx * my, (xx - mx**2).round(10)))
        held = quotient(others[1:], others[0])
        yield size, _rmse(held, 0 * slope, 1 + 0 * slope), _rmse(held, my - slope * mx, slope)


@lru_cache(maxsize=1)  # most judges and pools share their items
def _draws(group_sizes: bytes, seed: int) -> tuple[Ints, Floats, Floats]:
    """The groups in use; and by draw and group, the items that come before it, and its weight."""
    random, sizes = np.random.default_rng(seed), np.frombuffer(group_sizes, np.intp)
    chosen = random.permutation(len(sizes))[:MAX_BLOCKS]
    order = random.random((RESAMPLES, len(chosen))).argsort(axis=1)
    earlier, in_order = np.empty(order.shape), sizes[chosen][order]
    np.put_along_axis(earlier, order, in_order.cumsum(axis=1) - in_order, axis=1)
    return chosen, earlier, random.poisson(1, order.shape).astype(float)


def _rmse(moments: Floats, shift: Floats, slope: Floats) -> Floats:
    """The RMSE of shift + slope * x against y."""
    x, y, xx, xy, yy = moments
    squared = shift**2 + slope**2 * xx + yy + 2 * (shift * slope * x - shift * y - slope * xy)
    return np.asarray(np.sqrt(np.abs(squared)))
