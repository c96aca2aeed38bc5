"""The verdict on two pools (divergent, shifted, similar, ...), and its reason in words."""

from dataclasses import replace

import numpy as np

from venire.validation.stats.bootstrap import MIN_GROUPS, Resampler
from venire.validation.stats.estimates import (
    Comparison,
    Estimate,
    Level,
    Thresholds,
    Verdict,
    undefined,
)
from venire.validation.stats.mean_reliability import AnswerCoding
from venire.validation.stats.pool_contrast import PoolContrast
from venire.validation.stats.pool_data import Ints, Norms, PoolData, Ratings
from venire.validation.stats.rater_permutation import SIGNIFICANCE

MIN_ITEMS = 3  # any two points lie on a line


def compare(
    names: tuple[str, str],
    pools: tuple[PoolData, PoolData],
    group: Ints,
    level: Level,
    scale: tuple[float, float] | None,
    thresholds: Thresholds,
    seed: int,
) -> Comparison:
    """Compare two pools on their shared items. `group` gives the group of every item number."""
    if names[0] > names[1]:
        # One order of work, so that asking the other way round changes only the shift's sign.
        swapped = compare(names[::-1], pools[::-1], group, level, scale, thresholds, seed)
        return replace(swapped, pools=names, shift=_negated(swapped.shift))
    first, second = (pool.pairable() for pool in pools)
    first = first.of_items(np.isin(first.items, second.items))
    second = second.of_items(np.isin(second.items, first.items))
    items = len(first.items)
    seen = np.concatenate([p.mean if isinstance(p, Norms) else p.value for p in pools])
    coding = AnswerCoding.of(level, seen, items)
    if reason := _why_incomparable(names, pools, items, level) or coding.why_unusable:
        nothing = undefined(reason)
        why = f"The pools cannot be compared: {reason}."
        r, shift, gap = (level != "nominal" and _uncorrected(pools, group, seed)) or (nothing,) * 3
        return Comparison(names, r, nothing, shift, gap, None, "inconclusive", why, items)

    low, high = (0, 1) if level == "nominal" else scale or (seen.min(), seen.max())
    contrast = PoolContrast(first, second, group[first.items], coding, thresholds, seed)
    verdict, why = _decide(contrast, names, float(high - low))
    notes = _notes(contrast, len(np.union1d(pools[0].items, pools[1].items)) - items)
    if scale is None and level != "nominal" and verdict in ("shifted", "similar", "inconclusive"):
        notes.append(f"The scale is taken to be the range seen, {low:g} to {high:g}.")
    return Comparison(
        pools=names,
        r=contrast.r,
        r_corrected=contrast.r_corrected,
        shift=contrast.shift[0],
        gap=contrast.gap,
        p=contrast.permutation.p if contrast.permutation else None,
        verdict=verdict,
        why=why,
        items=items,
        notes=tuple(notes),
    )


def _uncorrected(
    pools: tuple[PoolData, PoolData], group: Ints, seed: int
) -> tuple[Estimate, ...] | None:
    """r, shift and gap, which need no second rating: one expert against a crowd has them too."""
    first, second = (pool.summarised() for pool in pools)
    items, here, there = np.intersect1d(first.items, second.items, return_indices=True)
    if len(items) < MIN_ITEMS:
        return None
    x, y, resampler = first.mean[here], second.mean[there], Resampler.over(group[items], seed)
    shift = Estimate(float(np.mean(x - y)), reason="no interval: the raters' noise is unknown")
    return resampler.correlation(x, y), shift, resampler.estimate(resampler.means(abs(x - y))[0], 0)


def _why_incomparable(
    names: tuple[str, str], pools: tuple[PoolData, PoolData], shared: int, level: Level
) -> str | None:
    for name, pool in zip(names, pools, strict=True):
        if not len(pool.items):
            return f"pool '{name}' has no ratings"
        if pool.counts.max() < 2:
            return f"pool '{name}' rated no item twice, so its noise is unknown"
        if level == "nominal" and isinstance(pool, Norms):
            return f"pool '{name}' has only means, and unordered answers have no mean"
    if shared < MIN_ITEMS:
        return f"it takes {MIN_ITEMS} items that both pools rated at least twice, not {shared}"
    return None


def _decide(contrast: PoolContrast, names: tuple[str, str], span: float) -> tuple[Verdict, str]:
    limits, corrected = contrast.thresholds, contrast.r_corrected
    if len(contrast.group) >= MIN_GROUPS and not all(contrast.reliable):
        return "unreliable", _why_unreliable(contrast, names)
    if corrected.low is None or corrected.high is None:
        return "inconclusive", (
            f"A verdict needs {MIN_GROUPS} independent items or groups of items that both pools "
            f"rated at least twice, and these pools share {contrast.resampler.groups}."
        )
    r = f"corrected r is {corrected.value:.2f} [{corrected.low:.2f}, {corrected.high:.2f}]"
    verb = "answer" if contrast.coding.width > 1 else "order"
    if contrast.divergent:
        test = contrast.permutation
        agrees = f", and other splits of the raters differ less (p = {test.p:.3f})" if test else ""
        return "divergent", (
            f"The pools {verb} the items differently: {r}, clearly under {limits.max_r:g}{agrees}."
        )
    alike = corrected.low >= limits.max_r
    order = f"The pools {verb} the items alike: {r}." if alike else _why_unsure(contrast, r)
    # With answer shares, this is the shift of the answer whose share differs most.
    shift = float(max(contrast.gaps.mean(axis=0), key=abs))
    if shift == 0 or abs(shift) < limits.min_shift * span * (1 - 1e-9):
        if alike and contrast.coding.width == 1:
            order += f" Their means are {abs(shift):.2f} apart, "
            order += f"under {limits.min_shift:.0%} of the scale."
        return ("similar" if alike else "inconclusive"), order
    if contrast.coding.width > 1:
        return "inconclusive", (
            f"One answer's share differs by {abs(shift) * 100:.0f} percentage points between the "
            f"pools, too much to call them similar. {order}"
        )
    higher, lower = names if shift > 0 else names[::-1]
    level = (
        f"Pool '{higher}' rates {abs(shift):.2f} higher than '{lower}', "
        f"{abs(shift) / span:.0%} of the scale"
    )
    if (p := contrast.shift[1]) is not None and p < SIGNIFICANCE:
        chance = "raters and items" if contrast.permutation else "items"
        return "shifted", f"{level}, more than the choice of {chance} would explain. {order}"
    return "inconclusive", f"{level}, but other raters or items might not. {order}"


def _why_unreliable(contrast: PoolContrast, names: tuple[str, str]) -> str:
    faults = [
        f"pool '{name}' gives every item the same mean"
        if estimate.value is None
        else f"the mean of pool '{name}' has reliability {np.floor(estimate.value * 100) / 100:.2f}"
        for name, estimate, fine in zip(
            names, contrast.reliabilities, contrast.reliable, strict=True
        )
        if not fine
    ]
    return (
        f"Nothing can be said: {' and '.join(faults)}, and a comparison needs a reliability of "
        f"{contrast.thresholds.min_reliability:g}. More raters per item, or items that differ "
        "more, would help."
    )


def _why_unsure(contrast: PoolContrast, r: str) -> str:
    if contrast.orders_differ:
        return f"Their {r}, but a ceiling, or another uneven use of the scale, could explain that."
    if contrast.r_is_low and contrast.permutation:
        return (
            f"Their {r}, but other splits of the same raters often differ as much "
            f"(p = {contrast.permutation.p:.3f})."
        )
    return (
        f"Their {r}, on both sides of {contrast.thresholds.max_r:g}, so whether they see the "
        "items alike is open."
    )


def _notes(contrast: PoolContrast, left_out: int) -> list[str]:
    notes = contrast.coding.notes
    if left_out:
        notes.append(f"Items left out for lack of two ratings in each pool: {left_out:,}.")
    if contrast.permutation is None:
        notes.append(
            "Raters are unknown, so there is no permutation test and the intervals decide. "
            "They hold for these raters, not for others."
        )
    elif contrast.permutation.splits < 1 / SIGNIFICANCE:
        splits = contrast.permutation.splits
        notes.append(
            f"So few raters can be split in only {splits} ways, so p cannot fall below "
            f"{1 / splits:.2f}. A difference may be these people's, not their pools'."
        )
    if contrast.coding.width > 1:
        notes.append("The answers have no order, so each item's answer shares stand for its mean.")
    elif contrast.coding.answers is not None and isinstance(contrast.first, Ratings):
        notes.append("The two answers count as 0 and 1, so the shift is a difference of shares.")
    return notes


def _negated(estimate: Estimate) -> Estimate:
    value, low, high = (
        None if bound is None else 0.0 - bound
        for bound in (estimate.value, estimate.high, estimate.low)
    )
    return Estimate(value, low, high, estimate.reason)
