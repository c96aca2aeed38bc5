"""Inter-rater reliability within one pool, with notes on how to read it."""

import numpy as np

from venire.validation.stats.bootstrap import Resampler
from venire.validation.stats.estimates import (
    Estimate,
    Level,
    PoolAgreement,
    below,
    undefined,
)
from venire.validation.stats.gwet import MAX_STEPS, gwet_ac, raw_agreement
from venire.validation.stats.leave_one_rater_out import alpha_with_new_raters
from venire.validation.stats.mean_reliability import AnswerCoding, ItemMeans, mean_reliability
from venire.validation.stats.pool_data import Ints, Norms, PoolData, Ratings, renumber

FIRM_ALPHA, TENTATIVE_ALPHA = 0.8, 0.667  # Krippendorff's customary cut-offs
DOMINANT_SHARE = 0.7


def within_pool(
    pool: PoolData, group: Ints, level: Level, scale: tuple[float, float] | None, seed: int
) -> PoolAgreement:
    """Alpha, ICC(k), raw agreement and Gwet's AC. `group` gives the group of every item number."""
    pairable = pool.pairable()
    raters = None
    if isinstance(pool, Ratings) and pool.rater is not None:
        raters = len(renumber(pool.rater)[0])
    used: Level = "interval" if isinstance(pool, Norms) else level
    single = mean = equal = ac = undefined(_why_undefined(pool, pairable, raters))
    notes = []
    if len(pairable.items) >= 2:
        resampler = Resampler.over(group[pairable.items], seed)
        coding = AnswerCoding()
        if isinstance(pool, Ratings) and isinstance(pairable, Ratings):
            equal = raw_agreement(pairable, resampler)
            ac = gwet_ac(pool, pairable, level, scale, resampler)
            coding = AnswerCoding.of(level, pairable.value, len(pairable.items))
        else:
            equal = ac = undefined("it needs single ratings, and these are summaries")
        means = None if coding.why_unusable else ItemMeans.of(pairable, coding)
        single = alpha_with_new_raters(pairable, used, resampler, means)
        mean = mean_reliability(means, resampler) if means else undefined(coding.why_unusable or "")
        notes = _explanations(pairable, single, mean, equal) + coding.notes
    return PoolAgreement(
        alpha=single,
        consensus=mean,
        agreement=equal,
        ac=ac,
        level=used,
        items=len(pool.items),
        raters=raters,
        ratings=int(pool.counts.sum()),
        single_rated=int((pool.counts == 1).sum()),
        notes=(*notes, *_caveats(pool, pairable, level)),
    )


def _why_undefined(pool: PoolData, pairable: PoolData, raters: int | None) -> str:
    if not len(pool.items):
        return "the pool has no ratings"
    if raters == 1:
        return "the pool has one rater, and agreement needs two"
    if (pool.counts > 1).sum() > len(pairable.items):
        return "fewer than two items have an SD and two or more ratings"
    return f"{'only one' if len(pairable.items) else 'no'} item has two or more ratings"


def _explanations(pool: PoolData, single: Estimate, mean: Estimate, equal: Estimate) -> list[str]:
    """Notes on statistics that seem to contradict each other, and do not."""
    if single.value is None:
        return []
    notes = []
    if isinstance(pool, Ratings) and equal.value is not None:
        counts = np.bincount(pool.coded[1])
        top = counts.max() / counts.sum()
        if single.value < TENTATIVE_ALPHA and min(top, equal.value) >= DOMINANT_SHARE:
            notes.append(
                f"Raters give the same answer {equal.value:.0%} of the time, yet alpha is low: "
                f"one answer makes up {top:.0%} of all, so chance would agree nearly as often. "
                "Gwet's AC is less affected by such skew."
            )
        if len(counts) > MAX_STEPS:
            notes.append(
                f"There are {len(counts):,} different answers, and raw agreement counts only "
                "exact matches."
            )
    if below(single, 0):
        notes.append(
            "Alpha is below 0: raters disagree more than chance would. Look for a rater who "
            "reversed the scale, or for raters who keep to different parts of it."
        )
    elif single.value < 0:
        notes.append("Alpha is below 0, which here means no more agreement than chance gives.")
    if single.value < TENTATIVE_ALPHA and mean.value is not None and mean.value >= FIRM_ALPHA:
        notes.append(
            "Single raters differ, but their mean is stable: averaging cancels their slips, "
            "and a rater's leniency does not change the order of the items."
        )
    if single.low == 1:
        notes.append(
            "No two ratings of an item differ, so resampling finds no spread and the intervals "
            "understate the doubt."
        )
    return notes


def _caveats(pool: PoolData, pairable: PoolData, level: Level) -> list[str]:
    notes = []
    if single := int((pool.counts == 1).sum()):
        notes.append(f"Items left out for having only one rating: {single:,}.")
    if without_sd := len(pool.items) - len(pairable.items) - single:
        notes.append(f"Items left out for having no SD: {without_sd:,}.")
    if isinstance(pool, Norms) and level != "interval":
        notes.append(f"Alpha is at the interval level: summaries do not allow the {level} level.")
    if len(pairable.items) and (isinstance(pool, Norms) or pool.rater is None):
        notes.append(
            "It is not known who gave each rating, so the reliability of the mean counts "
            "differences in leniency as noise, and there is no interval for new raters."
        )
    return notes
