"""One sentence on whether a judge can replace a pool's raters, from the alt-test and the baseline.

The two can disagree: the alt-test grants a judge an allowance for being cheap.
"""

from typing import Literal

from venire.validation.audits.alt_test import raters_tested
from venire.validation.audits.remarks import decimal, percent
from venire.validation.audits.schema import Row

Baseline = Literal["reaches", "short", "ahead", "behind", "unsettled"]
_MIN_TESTED_RATERS = 3  # to speak for a pool of which most are untested


def beside_a_rater(row: Row) -> str:
    """From a row of `baselines` or of `choices`."""
    if "agreement" in row.figures:
        judge, rater = row.figures["agreement"], row.figures["agreement_rater"]
        return f" (agreement {percent(judge)} against {percent(rater)})" * (rater.value is not None)
    judge, rater = row.figures["r_judge"], row.figures["r_rater"]
    has_baseline = row.figures["r_gap"].value is not None
    return f" (r {decimal(judge)} against {decimal(rater)})" if has_baseline else ""


def replacement_sentence(alt_test: Row, baseline: Baseline, comparison: str) -> str:
    found = alt_test.extras
    if found["reason"]:
        return f"The data cannot tell whether it can replace a rater: {found['reason']}."
    tested, untested = (int(found[key] or 0) for key in ("raters", "untested_raters"))
    count = f"{raters_tested(found)} raters"
    if tested < min(_MIN_TESTED_RATERS, untested):
        return f"The data cannot tell whether it can replace a rater: only {count} could be tested."
    test = "the alt-test" + f" (on the {count} with enough items)" * bool(untested)
    human = {
        "reaches": "it reaches the human baseline",
        "short": "it is short of the human baseline",
        "ahead": "it is closer to the raters than they are to each other",
        "behind": "it is further from the raters than they are from each other",
        "unsettled": "it is not shown to reach the human baseline",
    }[baseline] + comparison
    constant, good = f"always answering {found['constant']}", baseline in ("reaches", "ahead")
    if not found["passed"]:
        even = f", which even {constant} passes" * bool(found["constant_passed"])
        link = "although" if good else "and"
        return f"It is not shown to replace a rater: it fails {test}{even}, {link} {human}."
    if found["constant_passed"] and good:
        return f"It passes {test}, but so does {constant}. More telling is that {human}."
    if found["constant_passed"]:
        return (
            f"The data cannot tell whether it can replace a rater: it passes {test}, but so does "
            f"{constant}, and {human}."
        )
    if good:
        return f"It can replace a single rater: it passes {test}, and {human}."
    trade = "may have to be" if baseline == "unsettled" else "is"
    return (
        f"It can replace a single rater, though some accuracy {trade} traded for cost: it passes "
        f"{test}, which allows it {found['epsilon']:g} for being cheap, but {human}."
    )
