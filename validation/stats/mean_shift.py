"""The difference of two pools' means, with raters and items both treated as random effects."""

from collections.abc import Sequence
from math import sqrt

from venire.validation.stats.bootstrap import MIN_GROUPS, too_few_groups
from venire.validation.stats.estimates import Estimate
from venire.validation.stats.mean_reliability import ItemMeans
from venire.validation.stats.pool_data import Ints, renumber, totals


def mean_shift(first: ItemMeans, second: ItemMeans, group: Ints) -> tuple[Estimate, float | None]:
    """The first pool's mean minus the second's, and its two-sided p on Satterthwaite's t."""
    from scipy.special import stdtr, stdtrit

    gaps = (first.mean - second.mean)[:, 0]
    shift = float(gaps.mean())
    sums = totals(renumber(group)[1], gaps - shift)
    items, groups = len(gaps), len(sums)
    if groups < MIN_GROUPS:
        return Estimate(shift, reason=too_few_groups(groups)), None
    clustered = float(sums @ sums) * groups / (groups - 1) / items
    # The pools' own terms already hold the noise of single answers.
    from_items = max(0, clustered - float(first.noise.mean() + second.noise.mean())) / items
    from_raters = first.level_variance + second.level_variance
    variance = from_raters + from_items
    if variance == 0:
        return Estimate(shift, shift, shift), float(shift == 0)
    dfs = first.level_df, second.level_df
    # A small pool whose raters happen to be alike must not borrow the large pool's degrees of
    # freedom, so they are capped at what equally varied raters would give.
    raters_df = min(
        _satterthwaite((first.level_variance, second.level_variance), dfs),
        _satterthwaite([1 / (df + 1) for df in dfs], dfs),
    )
    df = _satterthwaite((from_raters, from_items), (raters_df, groups - 1))
    margin = float(stdtrit(df, 0.975)) * sqrt(variance)
    p = 2 * float(stdtr(df, -abs(shift) / sqrt(variance)))
    return Estimate(shift, shift - margin, shift + margin), p


def _satterthwaite(variances: Sequence[float], dfs: Sequence[float]) -> float:
    if not (total := sum(variances)):
        return min(dfs)
    return 1 / sum((part / total) ** 2 / df for part, df in zip(variances, dfs, strict=True))
