"""Each judge's summary in words. A claim needs its whole confidence interval."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from venire._util.text import join_words, pluralize
from venire.validation.audits.against_pools import BASELINES, FLOOR, POOLS
from venire.validation.audits.all_audits import AuditOutput
from venire.validation.audits.geometry import GEOMETRY
from venire.validation.audits.grounding import GROUNDING, GUESSING, MAX_NOISE
from venire.validation.audits.nominal_agreement import CHOICES
from venire.validation.audits.panel import Panel
from venire.validation.audits.perception import PERCEPTION
from venire.validation.audits.prompt_effects import TILT_EFFECTS
from venire.validation.audits.sample import ALL_ITEMS
from venire.validation.audits.schema import Row
from venire.validation.audits.tilt import TILT
from venire.validation.audits.unusable_replies import REPLIES
from venire.validation.stats.estimates import Estimate, above, below

MANY_LOST = 0.02  # the share of unusable replies that is worth a sentence
NOTABLE = 0.1  # the least share of misses or errors that is called a trait
ORIENTED = 0.25  # an orientation within it is called neutral
WEAK, STEADY = 0.2, 0.7  # correlations with the raters, and of two samples of one judge

Sentences = Iterator[tuple[str, str | None]]  # sentences, each with the trait that it claims


@dataclass(frozen=True)
class Remark:
    """One sentence on a judge, with the trait that it claims, if any."""

    topic: str  # a question, or "grounding", "perception" or "replies"
    text: str
    trait: str | None = None


def diagnose(output: AuditOutput) -> dict[str, list[Remark]]:
    """The remarks on each judge. Those on a question describe its main condition."""
    found: dict[str, list[Remark]] = {}
    rows = [row for row in output.rows if not row.key("by")]
    for judge in dict.fromkeys(row.keys["judge"] for row in REPLIES.select(rows)):
        own = [row for row in rows if row.key("judge") == judge]
        remarks = found[judge] = []
        for name, panel in output.panels.items():
            if run := panel.main.get(judge):
                asked = [row for row in own if row.key("question") == name]
                mine = [r for r in asked if r.key("condition", run.condition) == run.condition]
                remarks += [Remark(name, *sentence) for sentence in _ratings(panel, mine)]
        for table, summarise in ((GROUNDING, _grounding), (PERCEPTION, _perception)):
            conditions = table.select(own, **ALL_ITEMS)
            for row in conditions:
                topic = table.name + f", {row.keys['condition']}" * (len(conditions) > 1)
                remarks += [Remark(topic, *sentence) for sentence in summarise(row)]
        remarks += [Remark("replies", *sentence) for sentence in _replies(REPLIES.select(own))]
    return found


def _replies(rows: Sequence[Row]) -> Sentences:
    lost, asked = (sum(int(row.extras[name] or 0) for row in rows) for name in ("lost", "replies"))
    worst = max(rows, key=lambda row: row.figures["unusable"].value or 0)
    if (worst.figures["unusable"].value or 0) > MANY_LOST:
        where = f"{worst.keys['question']} under {worst.keys['condition']}"
        most = f", most on {where} ({_percent(worst.figures['unusable'])})" if len(rows) > 1 else ""
        yield f"{lost:,} of its {asked:,} replies were refused or unreadable{most}.", None


def _ratings(panel: Panel, rows: Sequence[Row]) -> Sentences:
    for row in CHOICES.select(rows):
        agreement, raters = row.figures["agreement"], row.figures["agreement_rater"]
        among = "" if raters.value is None else f"; two raters agree {_percent(raters)} of the time"
        if agreement.value is not None:
            whom, share = _raters(panel, [row.keys["pool"]]), _percent(agreement)
            yield f"It gives the same answer as {whom} {share} of the time{among}.", None
    verdicts: dict[str, list[Row]] = {}
    for row in GEOMETRY.select(rows):
        verdicts.setdefault(str(row.extras["verdict"]), []).append(row)
    fits = {row.keys["pool"]: row.figures["r"] for row in POOLS.select(rows)}
    for verdict, alike in verdicts.items():
        pools = [row.keys["pool"] for row in alike]
        whom = _raters(panel, pools)
        r = f"r = {join_words([_decimal(fits[pool]) for pool in pools])}"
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
            yield f"It is noisy: two of its own samples correlate at {_decimal(repeat)}.", "noisy"
    for row in TILT.select(rows):
        yield from _orientation(panel, row)
    for row in TILT_EFFECTS.select(rows, change="persona"):
        pools, moved = [row.keys["first"], row.keys["second"]], row.figures["tilt"]
        if row.keys["to"] in pools and (side := _side(moved, pools)):
            text = f"Asked to speak for {row.keys['to']}, it moves toward {side}"
            yield f"{text} (tilt {_decimal(moved, '+')}).", None


def _avoids_low_ratings(rows: Sequence[Row]) -> Sentences:
    """A judge is `floored` if it rates low less than half as often as the most lenient pool."""
    lows = [(row.figures["low"], row.figures["low_rater"]) for row in rows]
    if lows and all(below(judge, (rater.low or 0) / 2) for judge, rater in lows):
        own, human = _percent(lows[0][0]), join_words([_percent(rater) for _, rater in lows])
        yield f"It avoids low ratings: {own} of its answers, and {human} of the raters'.", "floored"


def _orientation(panel: Panel, row: Row) -> Sentences:
    pools = row.keys["first"], row.keys["second"]
    found, tilt = row.figures["orientation"], row.figures["tilt"]
    verdict = next(two.verdict for two in panel.finding.overall.between if two.pools == pools)
    nearer, side = _side(tilt, pools), _side(found, pools)
    start = f"Its scores lie nearer {nearer}'s (tilt {_decimal(tilt, '+')})" if nearer else ""
    quoted = f"(orientation {_decimal(found, '+')})"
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


def _grounding(row: Row) -> Sentences:
    stats, verdict = row.figures, row.extras["verdict"]
    if stats["vgs"].value is None:
        yield "No probe has all four of its verdicts.", None
        return
    both = f"(VGS {_decimal(stats['vgs'])}, GEDR {_decimal(stats['gedr'])})"
    probes = pluralize(row.items, "probe")
    yield {
        "responds to edits": (f"Its verdicts follow edits to the image {both}.", "grounded"),
        "certified false alarm": (
            f"It reads the image, yet its verdicts hardly follow the edits {both}: its low VGS "
            "is a false alarm.",
            "false alarm",
        ),
        "consistent with image-blind": (
            f"It does no better than a judge that cannot see the image {both}.",
            "image-blind",
        ),
        "inconclusive": (f"{probes} cannot tell whether it looks {both}.", None),
    }[str(verdict)]
    noisy = above(stats["delta_null"], MAX_NOISE)
    miss = stats["miss_corrected" if noisy else "miss"]
    if above(miss, NOTABLE) and above(stats["gedr_over_blind"], 0):
        share = _percent(miss)
        yield f"On {share} of probes it reads the image but misses the edit.", "misses edits"
    if below(stats["miss"], 0) and not noisy:
        yield "It reads the edits better than the originals, so VGS may overstate it.", "easy edits"
    if (stats["delta_null"].value or 0) > MAX_NOISE:
        changed = f"{_percent(stats['delta_null'])} of its verdicts change when the image does not"
        yield f"It is noisy: {changed}, which lowers VGS and GEDR.", "noisy"
    if above(blank := stats["gedr_blank"], GUESSING):
        yield f"With a blank image its GEDR is {_decimal(blank)}: the texts give it away.", None
    accepts = stats["accepts"].value or 0
    if not 0.05 < accepts < 0.95:
        verb = "accepts" if accepts > 0.5 else "rejects"
        yield f"It {verb} {max(accepts, 1 - accepts):.0%} of the texts, true or false.", None


def _perception(row: Row) -> Sentences:
    stats, orders = row.figures, row.extras["orders"]
    if stats["error"].value is None:
        yield "No triplet has readable scores.", None
        return
    if stats["accuracy"].value is not None:
        yield f"It ranks {_percent(stats['accuracy'])} of triplets exactly right.", None
    fooled = (
        f"In {_percent(stats['error'])} it scores a misread image at least as high as the truth"
    )
    misread, anchored = stats["misperception"], stats["anchoring"]
    if anchored.value is None or not stats["error"].value:
        yield f"{fooled}.", None
    else:
        unseen, seen = _percent(misread), _percent(anchored)
        split = f"{unseen} from misperceiving, {seen} despite seeing the fact"
        yield f"{fooled}: {split}.", "misperceives" if above(misread, NOTABLE) else None
    templates = {
        "ties": "It ties responses in {} of its rankings.",
        "prefers_first": "It puts the first response on top in {} of its rankings.",
        "prefers_last": "It puts the last response on top in {} of its rankings.",
    }
    shown = list(templates) if orders == "balanced" else ["ties"]
    biases = [name for name in shown if above(stats[name], 0.6)]
    for name in biases:
        yield templates[name].format(_percent(stats[name])), name.replace("_", " ")
    # Neither guesses nor position biases show that a text overruled what the judge saw.
    sees = above(stats["sees_fact"], stats["guessing"].value or GUESSING)
    if sees and not biases and above(anchored, NOTABLE):
        yield "It trusts the response's text over what it can see.", "anchored"
    if orders != "balanced":
        yield f"The orders of the responses are {orders}, so position may count.", None


def _decimal(found: Estimate, sign: str = "") -> str:
    return "undefined" if found.value is None else f"{round(found.value, 2) + 0.0:{sign}.2f}"


def _percent(found: Estimate) -> str:
    return "an unknown share" if found.value is None else f"{found.value:.0%}"
