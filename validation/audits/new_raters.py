"""Confidence intervals for new raters, on statistics of a judge and the pools' item means."""

from collections.abc import Callable, Sequence

import numpy as np

from venire.validation.audits.panel import PoolMatrix
from venire.validation.stats.bootstrap import quotient
from venire.validation.stats.estimates import Estimate
from venire.validation.stats.new_raters import with_new_raters
from venire.validation.stats.pool_data import Floats, Ints
from venire.validation.stats.sample import Sample


def over_new_raters(
    estimate: Estimate,
    statistic: Callable[..., Floats],
    sample: Sample,
    at: Ints,
    judge: Floats,
    pools: Sequence[PoolMatrix],
    limits: tuple[float, float] = (-np.inf, np.inf),
    with_noise: bool = False,
) -> Estimate:
    """Add the interval for new raters to an estimate, where all pools' raters are known.

    Args:
        estimate: The statistic on `sample`.
        statistic: Takes the judge's scores and then each pool's item means. One pool's have a row
            for each fold of raters left out, and it gives a value for each row.
        sample: The items that count, among `at`.
        at: The positions of the items that were resampled.
        judge: The judge's scores, with all items along the last axis.
        pools: The pools that the statistic takes.
        limits: Its lowest and highest possible values.
        with_noise: Whether it also takes each pool's noise terms, after the means.
    """
    used, jackknives = at[sample.used], []
    for pool in pools:
        if pool.folds is None:
            return estimate
        if estimate.low is not None:
            columns = [one.means_without if one is pool else one.mean for one in pools]
            if with_noise:
                columns += [one.noise_without if one is pool else one.noise for one in pools]
            left_out = statistic(*(column[..., used] for column in (judge, *columns)))
            jackknives.append(pool.folds.jackknife(left_out))
    return with_new_raters(estimate, sample.groups, jackknives, *limits)


def row_means(terms: Floats) -> Floats:
    """The mean of each row, without the items that lost all their ratings."""
    known = np.isfinite(terms)
    if known.all() and terms.size:
        return np.asarray(terms.sum(axis=-1) / terms.shape[-1])
    return quotient(np.nansum(terms, axis=-1), known.sum(axis=-1))
