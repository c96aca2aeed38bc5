"""Wilcoxon's test and the false discovery rate. `scipy.stats` is slow to load, so only on use."""

from typing import Literal

import numpy as np

from venire.validation.stats.pool_data import Floats


def wilcoxon_p(
    differences: Floats, fewest: int, method: Literal["auto", "approx"] = "auto"
) -> float | None:
    """The two-sided p of the signed-rank test, or None with under `fewest` nonzero differences.

    Pass one difference per group, because a group's items are not independent.
    """
    from scipy.stats import wilcoxon

    rounded = differences.round(9)
    nonzero = rounded[rounded != 0]
    return float(wilcoxon(nonzero, method=method).pvalue) if len(nonzero) >= fewest else None


def benjamini_hochberg(p: Floats) -> Floats:
    """The q-value of each p-value that is not NaN."""
    from scipy.stats import false_discovery_control

    q, tested = np.full(len(p), np.nan), np.isfinite(p)
    q[tested] = false_discovery_control(p[tested])
    return q
