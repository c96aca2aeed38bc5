"""Signs in the agreement statistics that two pools, or a pool's raters, are not independent."""

from collections.abc import Iterator

from venire.validation.agreement.pools import Agreement
from venire.validation.stats.estimates import Comparison, Estimate, below

MIRRORED_R = -0.75
MIRRORED_BOUND = -0.5  # the whole confidence interval must lie under it
UNANIMOUS, ENOUGH_ITEMS = 0.99, 20


def mirror_correlation(pools: Comparison) -> Estimate | None:
    """The correlation of two pools, if it is as negative as a reversed scale would make it."""
    # Noise can leave the corrected r undefined or its interval wide, and a copy has the same noise.
    for r in (pools.r_corrected, pools.r):
        if r.value is not None and r.value <= MIRRORED_R and below(r, MIRRORED_BOUND):
            return r
    return None


def independence_notes(question: str, found: Agreement) -> Iterator[str]:
    """What to check in a file with no spec. It reads only what has been computed already."""
    for name, pool in found.pools.items():
        least = min(pool.alpha.value or 0, pool.agreement.value or 0)
        if least >= UNANIMOUS and pool.items - pool.single_rated >= ENOUGH_ITEMS:
            yield (
                f"On {question}, the raters of '{name}' give the same answer "
                f"{pool.agreement.value:.1%} of the time. Unless the question is that easy, check "
                "that one person's answers were not entered as several raters."
            )
    for two in found.between:
        if r := mirror_correlation(two):
            yield (
                f"On {question}, the pools '{two.pools[0]}' and '{two.pools[1]}' mirror each other "
                f"(r = {r.value:.2f}). Check that neither has its scale the wrong way round."
            )
