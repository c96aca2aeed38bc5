"""What the audit says of a judge against the raters of one question.

A fault is named only if neither a single rater nor the pool's own mean is likely to share it.
"""

from collections.abc import Sequence
from math import exp

import numpy as np

from venire._util.text import join_words, sentence
from venire.validation.audits.against_pools import BASELINES, FLOOR, POOLS
from venire.validation.audits.conclusions import (
    REACHES,
    REACHES_WHERE_ANSWERED,
    SHORT,
    against_baseline,
)
from venire.validation.audits.geometry import GEOMETRY
from venire.validation.audits.human_baseline import why_no_baseline
from venire.validation.audits.multiplicity import significant
from venire.validation.audits.nominal_agreement import CHOICES
from venire.validation.audits.panel import JudgeRun, Panel
from venire.validation.audits.pool_pair_sentences import pool_pair_sentences
from venire.validation.audits.rater_range import RaterRange
from venire.validation.audits.remarks import MANY_LOST, Sentences, decimal, percent
from venire.validation.audits.schema import Row
from venire.validation.stats.estimates import below

WEAK, STEADY = 0.2, 0.7  # correlations with the raters, and of two samples of one judge


def rating_sentences(panel: Panel, run: JudgeRun, rows: Sequence[Row]) -> Sentences:
    """`rows` are those of this run on all items."""
    yield from _same_answers(panel, CHOICES.select(rows))
    by_verdict: dict[str, list[str]] = {}
    for row in GEOMETRY.select(rows):
        by_verdict.setdefault(_verdict(row, rows), []).append(row.keys["pool"])
    for verdict, pools in by_verdict.items():
        trait = None if verdict in ("undefined", "beats chance", "ahead", "behind") else verdict
        yield _follows(panel, rows, verdict, pools), trait
    yield from _skipped(panel, run, REACHES_WHERE_ANSWERED in by_verdict)
    for row in GEOMETRY.select(rows):
        if reason := why_no_baseline(panel, row.keys["pool"]):
            yield sentence(reason), None
    baselines = BASELINES.select(rows)
    # Every pool, since a constant often beats one pool's raters at guessing another's mean.
    if baselines and all(significant(row, "constant") for row in baselines):
        nearer = f"One constant rating would come nearer to {_raters(panel, list(panel.pools))}"
        yield f"{nearer}, and its errors are larger than a single rater's.", None
    yield from _avoids_low_ratings(panel, FLOOR.select(rows))
    yield from _noisy(panel, baselines)
    yield from pool_pair_sentences(panel, rows)


def _verdict(angles: Row, rows: Sequence[Row]) -> str:
    """Without a baseline in degrees, the plain gap to a rater may still settle it."""
    verdict = str(angles.extras["verdict"])
    standing = against_baseline(angles, BASELINES.select(rows, pool=angles.keys["pool"])[0])
    return standing if verdict == "beats chance" and standing in ("ahead", "behind") else verdict


def _same_answers(panel: Panel, rows: Sequence[Row]) -> Sentences:
    for row in rows:
        agreement, raters = row.figures["agreement"], row.figures["agreement_rater"]
        among = "" if raters.value is None else f"; two raters agree {percent(raters)} of the time"
        if agreement.value is not None:
            whom, share = _raters(panel, [row.keys["pool"]]), percent(agreement)
            yield f"It gives the same answer as {whom} {share} of the time{among}.", None


def _follows(panel: Panel, rows: Sequence[Row], verdict: str, pools: Sequence[str]) -> str:
    """The verdict in words, for the pools that share it."""
    fits = [POOLS.select(rows, pool=pool)[0].figures["r"] for pool in pools]
    whom = _raters(panel, pools)
    if verdict == "undefined":
        reason = GEOMETRY.select(rows, pool=pools[0])[0].figures["r"].reason
        return f"It cannot be compared with {whom}: {reason}."
    r = f"(r = {join_words([decimal(fit) for fit in fits])})"
    matched = _matched(rows, pools)
    follows = "barely follows" if all(below(fit, WEAK) for fit in fits) else "follows"
    unsettled = "; whether it is within a rater's range is not settled" * bool(matched)
    return {
        "not above chance": f"It is not shown to follow {whom} better than chance {r}.",
        "reversed": f"It runs against {whom} {r}.",
        REACHES: f"It follows {whom} {r} as well as a rater does{matched}.",
        REACHES_WHERE_ANSWERED: f"It follows {whom} {r}, like a rater where it answered{matched}.",
        SHORT: f"It {follows} {whom} {r}, less well than one rater{matched}.",
        "ahead": f"It follows {whom} {r} more closely than they follow each other{matched}.",
        "behind": f"It {follows} {whom} {r}, less closely than they follow each other{matched}.",
        "beats chance": f"It {follows} {whom} {r}{unsettled}{matched}.",
    }[verdict]


def _matched(rows: Sequence[Row], pools: Sequence[str]) -> str:
    """The judge's r and a rater's against the same mean, for the pools that have a baseline."""
    quoted = []
    for pool in pools:
        stats = BASELINES.select(rows, pool=pool)[0].figures
        if stats["r_gap"].value is not None:
            judge, rater = decimal(stats["r_judge"]), decimal(stats["r_rater"])
            quoted.append(f"it gets {judge} and a rater {rater}" + f" in {pool}" * (len(pools) > 1))
    return f": against the other raters' mean, {'; '.join(quoted)}" if quoted else ""


def _skipped(panel: Panel, run: JudgeRun, matches_a_rater: bool) -> Sentences:
    rated = np.any([pool.count > 0 for pool in panel.pools.values()], axis=0)
    skipped = int(panel.skipped(run, rated).sum())
    due = skipped + int((rated & np.isfinite(run.values)).sum())
    if skipped < due and (matches_a_rater or skipped > MANY_LOST * due):
        lacks = f"It skipped {skipped:,} of {due:,} rated items (refused, unreadable or missing)"
        so = "it is not shown to reach the human baseline" if matches_a_rater else None
        yield f"{lacks}. They may be the hard ones, so {so or 'this may flatter it'}.", None


def _avoids_low_ratings(panel: Panel, rows: Sequence[Row]) -> Sentences:
    """A judge is `floored` if it rates low less often than any pool's mean or lenient rater."""

    def avoids(row: Row) -> bool:
        rater, mean = row.figures["low_rater"], row.figures["low_mean"]
        halves = min(rater.low or 0, mean.value or 0) / 2
        if not below(row.figures["low"], halves):
            return False
        raters = RaterRange.of(panel, panel.pools[row.keys["pool"]])
        return below(row.figures["low"], (rater.value or 0) * exp(-raters.low))

    if rows and all(map(avoids, rows)):
        own, named = percent(rows[0].figures["low"]), len(rows) > 1
        shares = [percent(r.figures["low_rater"]) + f" in {r.keys['pool']}" * named for r in rows]
        human = f"the raters' {join_words(shares)}"
        yield f"It avoids low ratings: {own} of its answers, against {human}.", "floored"


def _noisy(panel: Panel, baselines: Sequence[Row]) -> Sentences:
    """A rater who is asked twice agrees with themself at least as well as with another rater."""
    alphas = (panel.finding.overall.pools[name].alpha.low for name in panel.pools)
    steady = min([STEADY, *(alpha for alpha in alphas if alpha is not None)])
    for row in baselines[:1]:
        if below(repeat := row.figures["r_repeat"], steady):
            yield f"It is noisy: two of its own samples correlate at {decimal(repeat)}.", "noisy"


def _raters(panel: Panel, pools: Sequence[str]) -> str:
    return "the raters" if len(panel.pools) == 1 else f"the raters of {join_words(pools)}"
