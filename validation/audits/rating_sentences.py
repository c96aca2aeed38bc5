"""What the audit says of a judge against the raters of one question."""

from collections.abc import Sequence

from venire._util.text import join_words
from venire.validation.audits.against_pools import BASELINES, FLOOR, POOLS
from venire.validation.audits.geometry import GEOMETRY
from venire.validation.audits.nominal_agreement import CHOICES
from venire.validation.audits.panel import Panel
from venire.validation.audits.prompt_effects import TILT_EFFECTS
from venire.validation.audits.remarks import Sentences, decimal, percent
from venire.validation.audits.schema import Row
from venire.validation.audits.tilt import TILT
from venire.validation.stats.estimates import Estimate, above, below

ORIENTED = 0.25  # an orientation within it is called neutral
WEAK, STEADY = 0.2, 0.7  # correlations with the raters, and of two samples of one judge


def rating_sentences(panel: Panel, rows: Sequence[Row]) -> Sentences:
    for row in CHOICES.select(rows):
        agreement, raters = row.figures["agreement"], row.figures["agreement_rater"]
        among = "" if raters.value is None else f"; two raters agree {percent(raters)} of the time"
        if agreement.value is not None:
            whom, share = _raters(panel, [row.keys["pool"]]), percent(agreement)
            yield f"It gives the same answer as {whom} {share} of the time{among}.", None
    verdicts: dict[str, list[Row]] = {}
    for row in GEOMETRY.select(rows):
        verdicts.setdefault(str(row.extras["verdict"]), []).append(row)
    fits = {row.keys["pool"]: row.figures["r"] for row in POOLS.select(rows)}
    for verdict, alike in verdicts.items():
        pools = [row.keys["pool"] for row in alike]
        whom = _raters(panel, pools)
        r = f"r = {join_words([decimal(fits[pool]) for pool in pools])}"
        follows = "barely follows" if all(below(fits[pool], WEAK) for pool in pools) else "follows"
        text = {
            "undefined": f"It cannot be compared with {whom}: {alike[0].figures['r'].reason}.",
            "not above chance": f"It is not shown to follow {whom} better than chance ({r}).",
            "reversed": f"It runs against {whom} ({r}).",
            "reaches the human floor": f"It follows {whom} ({r}) as well as a rater does.",
            "short of the human floor": f"It {follows} {whom} ({r}), less well than one rater.",
            "beats chance": f"It {follows} {whom} ({r}).",
        }[verdict]
        yield text, None if verdict in ("undefined", "beats chance") else verdict
    baselines = BASELINES.select(rows)
    if beaten := [r.keys["pool"] for r in baselines if below(r.figures["gain_over_constant"], 0)]:
        yield f"One constant rating would come nearer to {_raters(panel, beaten)}.", None
    yield from _avoids_low_ratings(FLOOR.select(rows))
    for row in baselines[:1]:
        if below(repeat := row.figures["r_repeat"], STEADY):
            yield f"It is noisy: two of its own samples correlate at {decimal(repeat)}.", "noisy"
    for row in TILT.select(rows):
        yield from _orientation(panel, row)
    for row in TILT_EFFECTS.select(rows, change="persona"):
        pools, moved = [row.keys["first"], row.keys["second"]], row.figures["tilt"]
        if row.keys["to"] in pools and (side := _side(moved, pools)):
            text = f"Asked to speak for {row.keys['to']}, it moves toward {side}"
            yield f"{text} (tilt {decimal(moved, '+')}).", None


def _avoids_low_ratings(rows: Sequence[Row]) -> Sentences:
    """A judge is `floored` if it rates low less than half as often as the most lenient pool."""
    lows = [(row.figures["low"], row.figures["low_rater"]) for row in rows]
    if lows and all(below(judge, (rater.low or 0) / 2) for judge, rater in lows):
        own, human = percent(lows[0][0]), join_words([percent(rater) for _, rater in lows])
        yield f"It avoids low ratings: {own} of its answers, and {human} of the raters'.", "floored"


def _orientation(panel: Panel, row: Row) -> Sentences:
    pools = row.keys["first"], row.keys["second"]
    found, tilt = row.figures["orientation"], row.figures["tilt"]
    verdict = next(two.verdict for two in panel.finding.overall.between if two.pools == pools)
    nearer, side = _side(tilt, pools), _side(found, pools)
    start = f"Its scores lie nearer {nearer}'s (tilt {decimal(tilt, '+')})" if nearer else ""
    quoted = f"(orientation {decimal(found, '+')})"
    where = f"Where {join_words(pools)} differ" + (", perhaps by chance" * (verdict != "divergent"))
    if verdict in ("similar", "shifted", "unreliable"):
        if nearer:
            yield f"{start}, but {join_words(pools)} are not shown to differ in taste.", None
    elif side and abs(found.value or 0) >= ORIENTED:
        yield f"{where}, it sides with {side} {quoted}.", f"oriented to {side}"
    elif above(found, -ORIENTED) and below(found, ORIENTED):
        neither = f"it sides with neither {join_words(pools, 'nor')} {quoted}."
        lead = f"{start}, but that is calibration: " if nearer else "Item by item, "
        yield lead + neither, "neutral"
    elif side:
        yield f"{where}, it leans slightly to {side} {quoted}.", None
    elif nearer:
        yield f"{start}; whether it shares that pool's taste is not settled.", None


def _side(estimate: Estimate, pools: Sequence[str]) -> str | None:
    """The first pool if the estimate is clearly positive, the second if clearly negative."""
    return pools[0] if above(estimate, 0) else pools[1] if below(estimate, 0) else None


def _raters(panel: Panel, pools: Sequence[str]) -> str:
    return "the raters" if len(panel.pools) == 1 else f"the raters of {join_words(pools)}"
