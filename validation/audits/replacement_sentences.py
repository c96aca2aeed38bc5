"""One sentence on whether a judge can replace a pool's raters, from the alt-test and the baseline.

The two can disagree: the alt-test grants a judge an allowance for being cheap.
"""

from typing import Literal

from venire.validation.audits.remarks import decimal, percent
from venire.validation.audits.schema import Row

Baseline = Literal["reaches", "short", "unsettled"]


def beside_a_rater(row: Row) -> str:
    """From a row of `baselines` or of `choices`."""
    if "agreement" in row.figures:
        judge, rater = row.figures["agreement"], row.figures["agreement_rater"]
        return f" (agreement {percent(judge)} against {percent(rater)})" * (rater.value is not None)
    judge, rater = row.figures["r_judge"], row.figures["r_rater"]
    return f" (r {decimal(judge)} against {decimal(rater)})" * (
        row.figures["r_gap"].value is not None
    )


def replacement_sentence(alt_test: Row, baseline: Baseline, figures: str) -> str:
    found = alt_test.extras
    if found["reason"]:
        return f"The data cannot tell whether it can replace a rater: {found['reason']}."
    human = {
        "reaches": f"it reaches the human baseline{figures}",
        "short": f"it is short of the human baseline{figures}",
        "unsettled": f"it is not shown to reach the human baseline{figures}",
    }[baseline]
    constant = f"always answering {found['constant']}"
    if not found["passed"]:
        even = f", which even {constant} passes" * bool(found["constant_passed"])
        link = "although" if baseline == "reaches" else "and"
        return f"It is not shown to replace a rater: it fails the alt-test{even}, {link} {human}."
    if found["constant_passed"] and baseline == "reaches":
        return f"It passes the alt-test, but so does {constant}. More telling is that {human}."
    if found["constant_passed"]:
        return (
            f"The alt-test cannot tell whether it can replace a rater: it passes, but so does "
            f"{constant}, and {human}."
        )
    if baseline == "reaches":
        return f"It can replace a single rater: it passes the alt-test, and {human}."
    return (
        f"It can replace a single rater if some accuracy may be traded for cost: it passes the "
        f"alt-test, which allows it {found['epsilon']:g} for being cheap, but {human}."
    )
