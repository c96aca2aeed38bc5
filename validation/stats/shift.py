"""Whether one pool rates higher than another, with raters and items both counted as sampled."""

from math import sqrt

from venire.validation.stats.data import Ints, renumber, totals
from venire.validation.stats.means import ItemMeans
from venire.validation.stats.resampling import MIN_GROUPS, too_few_groups
from venire.validation.stats.results import Estimate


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
    parts = [
        (first.level_variance, first.level_df),
        (second.level_variance, second.level_df),
        (from_items, groups - 1),
    ]
    variance = sum(part for part, _ in parts)
    if variance == 0:
        return Estimate(shift, shift, shift), float(shift == 0)
    df = 1 / sum((part / variance) ** 2 / part_df for part, part_df in parts)
    margin = float(stdtrit(df, 0.975)) * sqrt(variance)
    p = 2 * float(stdtr(df, -abs(shift) / sqrt(variance)))
    return Estimate(shift, shift - margin, shift + margin), p
