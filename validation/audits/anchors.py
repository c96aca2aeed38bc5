"""How much error goes when a judge is rescaled on a few rated items, and scored on the others."""

from collections.abc import Iterator

import numpy as np

from venire.validation.audits.panel import Panel
from venire.validation.audits.rows import Sample
from venire.validation.audits.schema import Row, declare_table
from venire.validation.stats.data import Floats
from venire.validation.stats.resampling import MAX_BLOCKS, MIN_GROUPS, RESAMPLES, quotient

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
                figures = {
                    figure: sample.estimate(np.append(np.nanmedian(found), found))
                    for figure, found in draws.items()
                }
                about = {"question": panel.question, **run.keys, "pool": name, "anchors": str(size)}
                yield ANCHORS.row(about, sample.size, run.on_scale(figures))


def _errors(
    panel: Panel, sample: Sample, judge: Floats, mean: Floats
) -> Iterator[tuple[int, Floats, Floats]]:
    """Each draw takes whole groups as anchors, and scores on a resample of the other groups."""
    if sample.groups < 2 * MIN_GROUPS:
        return
    random = np.random.default_rng(panel.seed)
    codes = np.unique(panel.groups[sample.used], return_inverse=True)[1]
    x, y = judge[sample.used], mean[sample.used]
    sums = np.array([np.bincount(codes, term) for term in (x**0, x, y, x * x, x * y, y * y)]).T
    sums = sums[random.permutation(len(sums))[:MAX_BLOCKS]]
    turns = random.random((RESAMPLES, len(sums))).argsort(axis=1)
    earlier = np.empty(turns.shape)
    np.put_along_axis(earlier, turns, sums[turns, 0].cumsum(axis=1) - sums[turns, 0], axis=1)
    weights = random.poisson(1, turns.shape) * 1.0
    for size in (size for size in SIZES if 2 * size <= sums[:, 0].sum()):
        anchors, others = ((earlier < size) * 1.0 @ sums).T, ((earlier >= size) * weights @ sums).T
        mx, my, xx, xy, _ = anchors[1:] / anchors[0]
        slope = np.nan_to_num(quotient(xy - mx * my, (xx - mx**2).round(10)))
        held = quotient(others[1:], others[0])
        yield size, _rmse(held, 0 * slope, 1 + 0 * slope), _rmse(held, my - slope * mx, slope)


def _rmse(moments: Floats, shift: Floats, slope: Floats) -> Floats:
    """Of shift + slope * x against y."""
    x, y, xx, xy, yy = moments
    squared = shift**2 + slope**2 * xx + yy + 2 * (shift * slope * x - shift * y - slope * xy)
    return np.asarray(np.sqrt(np.abs(squared)))
