"""The reasons for the verdicts on two pools. Each sentence names both, so it can stand alone."""

from math import floor

from venire.validation.stats.bootstrap import MIN_GROUPS
from venire.validation.stats.estimates import LevelVerdict, OrderVerdict
from venire.validation.stats.pool_contrast import PoolContrast

Names = tuple[str, str]


def both_pools(names: Names) -> str:
    return f"Pools {_quoted(names)}"


def explain_order(verdict: OrderVerdict, contrast: PoolContrast, names: Names) -> str:
    pools, found, limit = both_pools(names), contrast.tested_r, contrast.thresholds.max_r
    if verdict == "unreliable":
        return _why_unreliable(contrast, names)
    if contrast.r_corrected.low is None:
        return (
            f"A verdict needs {MIN_GROUPS} independent items or groups of items that both pools "
            f"rated at least twice, and {_quoted(names)} share {contrast.resampler.groups}."
        )
    verb = "answer" if contrast.coding.width > 1 else "order"
    unsure = f"It is open whether {_quoted(names)} {verb} the items alike"
    if found.low is None or found.high is None:
        return f"{unsure}, since the corrected r has {found.reason}."
    r = f"corrected r is {found.value:.2f} [{found.low:.2f}, {found.high:.2f}]"
    r += " for new raters" * contrast.thresholds.new_raters
    test = contrast.permutation
    agrees = f", and other splits of the raters differ less (p = {test.p:.3f})" if test else ""
    if verdict == "divergent":
        return f"{pools} {verb} the items differently: {r}, clearly under {limit:g}{agrees}."
    if verdict == "partly different":
        uneven = ", once their uneven use of the scale is allowed for" * contrast.r_is_low
        return (
            f"{pools} {verb} the items partly differently, but are not shown to differ by more "
            f"than the threshold of {limit:g}{uneven}: {r}{agrees}."
        )
    if verdict == "alike":
        slightly = ", though not exactly alike" * contrast.orders_differ
        return f"{pools} {verb} the items alike{slightly}: {r}, not under {limit:g}."
    if not contrast.r_is_low:
        return f"{unsure}: {r}, on both sides of {limit:g}."
    if test and not test.rejects:
        others = f"other splits of the same raters often differ as much (p = {test.p:.3f})"
        return f"{unsure}: {r}, but {others}."
    return f"{unsure}: {r}, but a ceiling, or another uneven use of the scale, could explain that."


def explain_level(verdict: LevelVerdict, contrast: PoolContrast, names: Names, span: float) -> str:
    """Empty where there are too few items, which the sentence on the order says."""
    size, limit = abs(contrast.largest_shift), contrast.thresholds.min_shift
    if contrast.coding.width > 1:
        return (
            f"{both_pools(names)} have no level, since the answers have no order, and an "
            f"answer's share differs between them by up to {size * 100:.0f} percentage points."
        )
    shift = contrast.shift[0]
    if shift.low is None or shift.high is None:
        return ""
    higher, lower, low, high = *names, shift.low, shift.high
    if contrast.largest_shift < 0:
        higher, lower, low, high = lower, higher, -high, -low
    rates = f"'{higher}' rates {size:.2f} [{low:.2f}, {high:.2f}] higher than '{lower}'"
    bound = f"{limit * 100:g}% of the scale ({limit * span:.3g})"
    chance = "raters and items" if contrast.permutation else "items"
    if verdict == "shifted":
        share = f"{size / span:.0%} of the scale"
        return f"Pool {rates}, {share}, and more than the choice of {chance} would explain."
    if verdict == "equivalent":
        return f"Their levels are equivalent: {rates}, and the whole interval is within {bound}."
    return f"It is open whether the levels are within {bound}: {rates}."


def _quoted(names: Names) -> str:
    return f"'{names[0]}' and '{names[1]}'"


def _why_unreliable(contrast: PoolContrast, names: Names) -> str:
    faults = [
        f"pool '{name}' gives every item the same mean"
        if estimate.value is None
        else f"the mean of pool '{name}' has reliability {floor(estimate.value * 100) / 100:.2f}"
        for name, estimate, fine in zip(
            names, contrast.reliabilities, contrast.reliable, strict=True
        )
        if not fine
    ]
    return (
        f"Nothing can be said of how {_quoted(names)} order the items: {' and '.join(faults)}, "
        f"and a comparison needs a reliability of {contrast.thresholds.min_reliability:g}, which "
        "takes more raters per item, or items that differ more."
    )
