"""A judge's votes on two outputs: whether they follow the position, or the length."""

from collections.abc import Iterator

import numpy as np

from venire._util.votes import A, B
from venire.validation.agreement.votes import (
    NO_LENGTHS,
    ONE_ORDER,
    first_position_share,
    longer_output,
    longer_share,
    vote_counts,
)
from venire.validation.audits.panel import JudgeRun, Panel
from venire.validation.audits.schema import Row, declare_table
from venire.validation.stats.bootstrap import quotient
from venire.validation.stats.pool_data import Floats
from venire.validation.stats.sample import Sample
from venire.validation.stats.significance import p_above

# What a lean must exceed to be called a bias: from an even split, and beyond the raters.
POSITION_MARGIN, LENGTH_MARGIN = 0.1, 0.05
# How much of a true preference a vote keeps: assumed without repeated votes, and at the least.
_ASSUMED_SIGNAL, _LEAST_SIGNAL = 0.5, 0.2

POSITION = declare_table(
    "position",
    keys="question judge condition",
    statistics="position_consistency prefers_first",
    extras="one_order",
    tests="first second",
)
LENGTH = declare_table(
    "length",
    keys="question judge condition pool",
    statistics="prefers_longer prefers_longer_raters difference beyond_raters",
    extras="items_with_two_votes",
    tests="length",
)


def audit_position(panel: Panel) -> Iterator[Row]:
    for run in panel.runs:
        forward, swapped, _ = run.by_order
        both = panel.sample.having(forward, swapped, why_empty="no item was judged in both orders")
        twice = np.isfinite(forward) & np.isfinite(swapped)
        sided, draws = first_position_share(panel.sample, _counts(run), twice)
        first, second = (sided.share(share, ONE_ORDER) for share in (draws, 1 - draws))
        statistics = {
            "position_consistency": both.share(both.mean(forward == swapped), ONE_ORDER),
            "prefers_first": first,
        }
        tests = {
            name: p_above(share, 0.5 + POSITION_MARGIN, sided.groups)
            for name, share in (("first", first), ("second", second))
            if panel.is_headline(run, "")
        }
        alone = {"one_order": int(np.isfinite(run.single).sum()) - both.size}
        yield POSITION.row(panel.about(run), both.size, statistics, alone, tests)


def audit_length(panel: Panel) -> Iterator[Row]:
    longer, votes = longer_output(panel.items).to_numpy(), panel.finding.votes
    if np.isnan(longer).all() or votes is None:
        return
    for pool in panel.pools:
        own = votes[votes["pool"].eq(pool)]
        counts, once = (vote_counts(rows, panel.ids) for rows in (own, own[~own["repeat"]]))
        for run in panel.runs:
            shared = panel.sample.having(run.single, panel.pools[pool].mean)
            used, judge = longer_share(shared, _counts(run), longer)
            rated, raters = longer_share(shared, counts, longer)
            beyond = used.estimate(judge - _without_noise(rated, raters, once), -1, 1, NO_LENGTHS)
            statistics = {
                "prefers_longer": used.share(judge, NO_LENGTHS),
                "prefers_longer_raters": rated.share(raters, NO_LENGTHS),
                "difference": used.estimate(judge - raters, -1, 1, NO_LENGTHS),
                "beyond_raters": beyond,
            }
            p = p_above(beyond, LENGTH_MARGIN, used.groups) if panel.is_headline(run, "") else None
            twice = {"items_with_two_votes": rated.where(once.sum(axis=(0, 1)) > 1).size}
            yield LENGTH.row(
                panel.about(run, pool=pool), used.size, statistics, twice, {"length": p}
            )


def _counts(run: JudgeRun) -> Floats:
    """As `vote_counts` gives them for raters."""
    return np.stack([run.by_order == A, run.by_order == B], axis=1).astype(float)


def _without_noise(sample: Sample, share: Floats, counts: Floats) -> Floats:
    """The share that raters would give the longer response if they never slipped; 0.5 at least.

    Slips pull a share towards 0.5, so a judge that is always right leans further than they do.
    If two raters agree with probability p, one keeps sqrt(2p - 1) of the true lean.
    """
    for_a, for_b = counts.sum(axis=0)
    cast = for_a + for_b
    agreeing, pairs = sample.means(for_a * (for_a - 1) + for_b * (for_b - 1), cast * (cast - 1))
    signal = np.sqrt(np.maximum(2 * quotient(agreeing, pairs) - 1, _LEAST_SIGNAL**2))
    corrected: Floats = 0.5 + (share - 0.5) / np.nan_to_num(signal, nan=_ASSUMED_SIGNAL)
    return corrected.clip(0.5, 1)
