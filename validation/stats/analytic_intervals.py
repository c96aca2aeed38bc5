"""Closed-form confidence intervals for proportions and means of clustered items."""

import numpy as np
import pandas as pd
from scipy import special

from venire.validation.stats.bootstrap import Z95
from venire.validation.stats.estimates import Estimate


def proportion_interval(flags: pd.Series, groups: pd.Series) -> Estimate:
    """The proportion of true flags, with Wilson's interval on the effective sample size.

    A bootstrap would give an interval of no width when every item passes.
    """
    share = float(flags.mean())
    by_group = (flags - share).groupby(groups.reindex(flags.index))
    spread = float((by_group.sum() ** 2).sum()) / len(flags) ** 2
    size = min(len(flags), share * (1 - share) / spread) if spread > 1e-12 else by_group.ngroups
    return Estimate(share, *wilson_interval(share, size))


def wilson_interval(share: float, size: float) -> tuple[float, float]:
    """Wilson's 95% interval for a share of this many independent trials."""
    centre = (share + Z95**2 / (2 * size)) / (1 + Z95**2 / size)
    half = Z95 * np.sqrt(share * (1 - share) / size + Z95**2 / (4 * size**2)) / (1 + Z95**2 / size)
    return float(max(0, centre - half)), float(min(1, centre + half))


def mean_interval(values: pd.Series) -> Estimate:
    """The mean of one value per group, with Student's t interval."""
    mean = float(values.mean())
    if len(values) < 3:
        return Estimate(mean, reason="too few groups for an interval")
    half = float(special.stdtrit(len(values) - 1, 0.975) * values.std() / np.sqrt(len(values)))
    return Estimate(mean, mean - half, mean + half)
