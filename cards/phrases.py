"""Statistics put into words, the same way on the terminal, in the report and on the card."""

from collections import Counter
from collections.abc import Iterable, Sequence

import pandas as pd

from venire._util.text import abbreviate_list, join_words, pluralize, sentence
from venire.validation.agreement.pools import Agreement
from venire.validation.stats.estimates import (
    Comparison,
    Estimate,
    PoolAgreement,
    for_new_raters,
    why_missing,
)
from venire.validation.stats.within_pool import FIRM_ALPHA, TENTATIVE_ALPHA

STANDINGS = {
    "anchor_high": "high anchors",
    "anchor_low": "low anchors",
    "anchor": "anchors",
    "contested": "contested",
    "middling": "neither",
    "unrated": "rated too little to tell",
}
TWO_INTERVALS = (
    "Brackets are 95% confidence intervals. The plain one says how the statistic would vary with "
    "other items and these same raters. The one for new raters lets the raters change too: quote "
    "it to speak of the people that they were drawn from."
)


def new_raters_interval(estimate: Estimate) -> str:
    """Its brackets, or nothing where there is none."""
    found = for_new_raters(estimate)
    return "" if found.low is None else f"[{found.low:.3f}, {found.high:.3f}]"


def pool_statistics(pool: PoolAgreement) -> dict[str, Estimate]:
    return {"alpha": pool.alpha, "consensus": pool.consensus, "raw": pool.agreement, "AC": pool.ac}


def comparison_statistics(two: Comparison) -> dict[str, Estimate]:
    return {"r": two.r, "corrected r": two.r_corrected, "shift": two.shift, "mean gap": two.gap}


def _why_undefined(of: PoolAgreement | Comparison) -> list[str]:
    """Each reason why a statistic or its interval is missing, after those that it applies to."""
    own = comparison_statistics(of) if isinstance(of, Comparison) else pool_statistics(of)
    reasons: dict[str, list[str]] = {}
    for name, estimate in own.items():
        if reason := why_missing(estimate):
            reasons.setdefault(reason, []).append(name)
    return [f"{join_words(names)}: {reason}" for reason, names in reasons.items()]


def remarks(found: Agreement) -> list[str]:
    """Notes and reasons for missing statistics. One that holds for several pools is said once."""
    about: dict[str, list[str]] = {}
    results: list[tuple[str, PoolAgreement | Comparison]] = list(found.pools.items())
    results += [(" vs ".join(two.pools), two) for two in found.between]
    for pools, result in results:
        for remark in (*_why_undefined(result), *result.notes):
            about.setdefault(remark, []).append(pools)
    return [f"{abbreviate_list(names, 6)}: {remark}" for remark, names in about.items()]


def verdict_in_words(found: Agreement) -> str:
    if len(found.between) == 1:
        two = found.between[0]
        return f"Order: {two.order}. Level: {two.level}. {two.why}"
    if found.between:
        orders = _tally(two.order for two in found.between)
        levels = _tally(two.level for two in found.between)
        pairs = pluralize(len(found.between), "pair")
        return f"{pairs} of pools, each tested on its own. Order: {orders}. Level: {levels}."
    alpha = next(iter(found.pools.values())).alpha
    if alpha.value is None:
        return f"Agreement is undefined. {sentence(alpha.reason or '')}"
    others = new_raters_interval(alpha)
    quoted = f"alpha is {alpha}" + f", and {others} for new raters" * bool(others)
    if alpha.value >= FIRM_ALPHA:
        return f"These raters agree well: {quoted}."
    if alpha.value >= TENTATIVE_ALPHA:
        return f"These raters agree enough for tentative conclusions: {quoted}."
    return f"These raters agree less than the customary {TENTATIVE_ALPHA}: {quoted}."


def _tally(verdicts: Iterable[str]) -> str:
    return join_words([f"{n} {verdict}" for verdict, n in Counter(verdicts).most_common()])


def label_counts(rows: pd.DataFrame, columns: Sequence[str]) -> dict[str, list[str]]:
    """For each column that has labels, each label with its number of rows."""
    return {
        column: [f"{label} ({number:,})" for label, number in counts.items()]
        for column in columns
        if len(counts := rows[column].value_counts().sort_index())
    }
