"""What can be decided only once every row is in: adjusted p-values, and the verdicts on them."""

from collections.abc import Sequence
from dataclasses import replace

from venire.validation.audits.against_pools import BASELINES
from venire.validation.audits.alt_test import ALT_TEST
from venire.validation.audits.geometry import GEOMETRY
from venire.validation.audits.human_baseline import signed_degrees
from venire.validation.audits.leaderboard import with_ranks
from venire.validation.audits.multiplicity import SIGNIFICANCE, adjust_p_values, significant
from venire.validation.audits.nominal_agreement import CHOICES
from venire.validation.audits.replacement_sentences import (
    Baseline,
    beside_a_rater,
    replacement_sentence,
)
from venire.validation.audits.schema import Row
from venire.validation.stats.estimates import above, below

MARGIN = 5  # degrees above the human baseline that still count as reaching it

REACHES, SHORT = "reaches the human floor", "short of the human floor"
REACHES_WHERE_ANSWERED = "matches a rater where it answered"


def conclude(rows: Sequence[Row]) -> list[Row]:
    """The rows with their adjusted p-values, ranks, and the verdicts that rest on them."""
    rows = with_ranks(adjust_p_values(rows))
    baselines = {tuple(row.keys.values()): row for row in BASELINES.select(rows)}
    for place, row in enumerate(rows):
        if row.table == GEOMETRY.name:
            verdict = _verdict(row, baselines[tuple(row.keys.values())])
            rows[place] = replace(row, extras={**row.extras, "verdict": verdict})
    angles = {tuple(row.keys.values()): row for row in GEOMETRY.select(rows)}
    baselines |= {tuple(row.keys.values())[:-2]: row for row in CHOICES.select(rows, by="")}
    for place, row in enumerate(rows):
        if row.table == ALT_TEST.name and (about := tuple(row.keys.values())) in baselines:
            standing = against_baseline(angles.get(about), baselines[about])
            said = replacement_sentence(row, standing, beside_a_rater(baselines[about]))
            rows[place] = replace(row, extras={**row.extras, "conclusion": said})
    return rows


def against_baseline(angles: Row | None, baseline: Row) -> Baseline:
    """Categories, and items with two ratings, have no angle. The plain gap to a rater serves."""
    if angles and angles.figures["gap"].value is not None:
        if angles.extras["verdict"] == REACHES:
            return "reaches"
        # Not the verdict `SHORT`, which only a judge that beats chance can get.
        return "short" if _is_short(angles, baseline) else "unsettled"
    if not significant(baseline, "gap"):
        return "unsettled"
    if not above(baseline.figures["r_gap" if angles else "agreement_gap"], 0):
        return "behind"
    return "unsettled" if angles and angles.extras["skipped"] else "ahead"


def _verdict(row: Row, baseline: Row) -> str:
    q = row.extras["q"]
    if not isinstance(q, float):
        return "undefined"
    if q > SIGNIFICANCE or not significant(row, "chance"):
        return "not above chance"
    if (row.figures["r"].value or 0) < 0:
        return "reversed"
    behind = _degrees_behind(baseline)
    if behind is not None and behind < MARGIN and below(row.figures["gap"], MARGIN):
        return REACHES_WHERE_ANSWERED if row.extras["skipped"] else REACHES
    return SHORT if _is_short(row, baseline) else "beats chance"


def _is_short(angles: Row, baseline: Row) -> bool:
    return significant(angles, "short") and (_degrees_behind(baseline) or 0) > 0


def _degrees_behind(baseline: Row) -> float | None:
    """From the matched r, which the sentences quote, so a verdict must agree with it.

    Unlike the angle, it also uses items with two ratings.
    """
    judge, rater = baseline.figures["r_judge"].value, baseline.figures["r_rater"].value
    if judge is None or rater is None:
        return None
    return float(signed_degrees(judge) - signed_degrees(rater))
