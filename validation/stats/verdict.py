"""The verdicts on two pools: on the order of the items, on the level, and on both at once."""

from dataclasses import replace

import numpy as np

from venire.validation.stats.bootstrap import MIN_GROUPS, Resampler
from venire.validation.stats.estimates import (
    Comparison,
    Estimate,
    Level,
    LevelVerdict,
    OrderVerdict,
    Thresholds,
    Verdict,
    undefined,
)
from venire.validation.stats.mean_reliability import AnswerCoding
from venire.validation.stats.pool_contrast import PoolContrast
from venire.validation.stats.pool_data import Ints, Norms, PoolData, Ratings
from venire.validation.stats.rater_permutation import SIGNIFICANCE
from venire.validation.stats.verdict_sentences import both_pools, explain_level, explain_order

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
        why = f"{both_pools(names)} cannot be compared: {reason}."
        r, shift, gap = (level != "nominal" and _uncorrected(pools, group, seed)) or (nothing,) * 3
        return Comparison(names, r, nothing, shift, gap, None, "inconclusive", why, items)

    low, high = (0, 1) if level == "nominal" else scale or (seen.min(), seen.max())
    contrast = PoolContrast(first, second, group[first.items], coding, thresholds, seed)
    span = float(high - low)
    on_order, on_level = order_verdict(contrast), level_verdict(contrast, span)
    reasons = (
        explain_order(on_order, contrast, names),
        explain_level(on_level, contrast, names, span),
    )
    notes = _notes(contrast, len(np.union1d(pools[0].items, pools[1].items)) - items)
    if scale is None and level != "nominal":
        notes.append(f"The scale is taken to be the range seen, {low:g} to {high:g}.")
    return Comparison(
        pools=names,
        r=contrast.r,
        r_corrected=contrast.r_with_new_raters,
        shift=contrast.shift[0],
        gap=contrast.gap,
        p=contrast.permutation.p if contrast.permutation else None,
        verdict=overall_verdict(contrast, span),
        why=" ".join(filter(None, reasons)),
        items=items,
        notes=tuple(notes),
        order=on_order,
        level=on_level,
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


def order_verdict(contrast: PoolContrast) -> OrderVerdict:
    """Whether the pools order the items alike."""
    if len(contrast.group) >= MIN_GROUPS and not all(contrast.reliable):
        return "unreliable"
    if contrast.tested_r.low is None:
        return "inconclusive"
    if contrast.divergent:
        return "divergent"
    if contrast.tested_r.low >= contrast.thresholds.max_r:
        return "alike"
    return "partly different" if contrast.orders_differ else "inconclusive"


def level_verdict(contrast: PoolContrast, span: float) -> LevelVerdict:
    """Whether one pool rates higher, on a scale whose ends are `span` apart."""
    shift, p = contrast.shift
    if shift.value is None or shift.low is None or shift.high is None or p is None:
        return "inconclusive"
    if _is_small(max(-shift.low, shift.high), contrast, span):
        return "equivalent"
    large = not _is_small(shift.value, contrast, span)
    return "shifted" if large and p < SIGNIFICANCE else "inconclusive"


def overall_verdict(contrast: PoolContrast, span: float) -> Verdict:
    """One word for both. Its `similar` asks only that the shift's value be small."""
    order = order_verdict(contrast)
    if order == "unreliable" or order == "divergent":
        return order
    if contrast.tested_r.low is None:
        return "inconclusive"
    if _is_small(contrast.largest_shift, contrast, span):
        return "similar" if order == "alike" else "inconclusive"
    return "shifted" if level_verdict(contrast, span) == "shifted" else "inconclusive"


def _is_small(shift: float, contrast: PoolContrast, span: float) -> bool:
    return shift == 0 or abs(shift) < contrast.thresholds.min_shift * span * (1 - 1e-9)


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
