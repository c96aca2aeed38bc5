"""p-values, and their correction for multiple comparisons. scipy loads slowly, so only on use."""

from typing import Literal

import numpy as np

from venire.validation.stats.estimates import Estimate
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


def p_from_interval(estimate: Estimate, null: float, groups: int) -> float | None:
    """The two-sided p that is 0.05 where the confidence interval, over `groups`, ends at `null`."""
    from scipy.special import stdtr, stdtrit

    if estimate.value is None or estimate.low is None or estimate.high is None:
        return None
    distance = abs(estimate.value - null)
    reach = abs((estimate.low if estimate.value > null else estimate.high) - estimate.value)
    if not reach:
        return 0.0 if distance > 1e-9 else 1.0
    return float(2 * stdtr(groups - 1, stdtrit(groups - 1, 0.025) * distance / reach))


def p_above(estimate: Estimate, bound: float, groups: int) -> float | None:
    """As `p_from_interval`, but 1 for a value that is not above the bound."""
    p = p_from_interval(estimate, bound, groups)
    return 1.0 if p is not None and (estimate.value or 0) <= bound else p


def holm(p: Floats) -> Floats:
    """Holm's adjusted p-values, which limit the chance of any false claim among them."""
    order, adjusted = np.argsort(p, kind="stable"), np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1)


def benjamini_hochberg(p: Floats) -> Floats:
    """The q-value of each p-value that is not NaN."""
    from scipy.stats import false_discovery_control

    q, tested = np.full(len(p), np.nan), np.isfinite(p)
    q[tested] = false_discovery_control(p[tested])
    return q
