"""What the figures say about each judge, in plain words. A claim needs its whole interval."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from venire.core.wording import counted, joined
from venire.validation.audits.figures import WHOLE, Row, above, below, select
from venire.validation.audits.grounding import GUESSING, MOST_NOISE
from venire.validation.audits.panel import Panel
from venire.validation.audits.run import Results
from venire.validation.stats.results import Estimate

ORIENTED = 0.25  # an orientation within it is called neutral
NOTABLE = 0.1  # the least share of misses or errors that is called a trait
MANY_LOST = 0.02


@dataclass(frozen=True)
class Remark:
    topic: str  # a question, or "grounding", "perception" or "replies"
    text: str
    trait: str | None = None


def diagnose(results: Results) -> dict[str, list[Remark]]:
    """By judge. On a question, a judge stands under its main condition."""
    found: dict[str, list[Remark]] = {}
    rows = [row for row in results.rows if not row.keys.get("by")]
    for judge in dict.fromkeys(row.keys["judge"] for row in select(rows, "replies")):
        own = [row for row in rows if row.keys.get("judge") == judge]
        remarks = found[judge] = []
        for name, panel in results.panels.items():
            if run := panel.main.get(judge):
                about = {"question": name, "condition": run.condition}
                mine = [row for row in own if about.items() <= row.keys.items()]
                remarks += [Remark(name, *said) for said in _ratings(panel, mine)]
        for table, describe in (("grounding", _grounding), ("perception", _perception)):
            conditions = select(own, table, **WHOLE)
            for row in conditions:
                topic = f"{table}, {row.keys['condition']}" if len(conditions) > 1 else table
                remarks += [Remark(topic, *said) for said in describe(row)]
        remarks += [Remark("replies", *said) for said in _replies(select(own, "replies"))]
    return found


Said = Iterator[tuple[str, str | None]]


def _ratings(panel: Panel, rows: Sequence[Row]) -> Said:
    for row in select(rows, "choices"):
        agreement, raters = row.figures["agreement"], row.figures["agreement_rater"]
        among = "" if raters.value is None else f"; two raters agree {_share(raters)} of the time"
        if agreement.value is not None:
            whom = _raters(panel, [row.keys["pool"]])
            yield (
                f"It gives the same answer as {whom} {_share(agreement)} of the time{among}.",
                None,
            )
    verdicts: dict[str, list[Row]] = {}
    for row in select(rows, "geometry"):
        verdicts.setdefault(str(row.extras["verdict"]), []).append(row)
    fits = {row.keys["pool"]: row.figures["r"] for row in select(rows, "pools")}
    for verdict, alike in verdicts.items():
        pools = [row.keys["pool"] for row in alike]
        whom, r = _raters(panel, pools), f"r = {joined([_plain(fits[pool]) for pool in pools])}"
        text = {
            "undefined": f"It cannot be compared with {whom}: {alike[0].figures['r'].reason}.",
            "no better than chance": f"It is not shown to follow {whom} better than chance ({r}).",
            "reversed": f"It runs against {whom} ({r}).",
            "reaches the human floor": f"It follows {whom} ({r}) as closely as one of them does.",
            "short of the human floor": f"It follows {whom} ({r}), less closely than a rater does.",
            "beats chance": f"It follows {whom} better than chance ({r}).",
        }[verdict]
        yield text, None if verdict in ("undefined", "beats chance") else verdict
    yield from _floor(select(rows, "floor"))
    for row in select(rows, "baselines")[:1]:
        if below(repeat := row.figures["r_repeat"], 0.7):
            yield f"It is noisy: two of its own samples correlate at {_plain(repeat)}.", "noisy"
    for row in select(rows, "tilt"):
        yield from _orientation(panel, row)


def _floor(rows: Sequence[Row]) -> Said:
    """Floored is to go low less than half as often as the most lenient pool."""
    raters = [row.figures["low_rater"] for row in rows]
    if raters and all(
        below(row.figures["low"], (r.low or 0) / 2) for row, r in zip(rows, raters, strict=True)
    ):
        shares = joined([_share(found) for found in raters])
        low = _share(rows[0].figures["low"])
        yield (
            f"It avoids low ratings: {low} of its answers, against the raters' {shares}.",
            "floored",
        )


def _orientation(panel: Panel, row: Row) -> Said:
    pools = row.keys["first"], row.keys["second"]
    found, tilt = row.figures["orientation"], row.figures["tilt"]
    verdict = next(two.verdict for two in panel.finding.overall.between if two.pools == pools)
    nearer = pools[0] if above(tilt, 0) else pools[1] if below(tilt, 0) else None
    start = f"Its scores lie nearer {nearer}'s (tilt {_plain(tilt, '+')})" if nearer else ""
    figure = f"(orientation {_plain(found, '+')})"
    if verdict in ("similar", "shifted", "unreliable"):
        if nearer:
            yield f"{start}, but {joined(pools)} are not shown to differ in taste.", None
    elif abs(found.value or 0) >= ORIENTED and (above(found, 0) or below(found, 0)):
        side = pools[0] if above(found, 0) else pools[1]
        yield f"Where {joined(pools)} differ, it sides with {side} {figure}.", f"oriented to {side}"
    elif above(found, -ORIENTED) and below(found, ORIENTED):
        neither = f"it sides with neither {joined(pools, 'nor')} {figure}."
        lead = f"{start}, but that is calibration: " if nearer else "Item by item, "
        yield lead + neither, "neutral"
    elif above(found, 0) or below(found, 0):
        side = pools[0] if above(found, 0) else pools[1]
        yield f"Where {joined(pools)} differ, it leans slightly to {side} {figure}.", None
    elif nearer:
        yield f"{start}; whether it shares that pool's taste is not settled.", None


def _grounding(row: Row) -> Said:
    figures, verdict = row.figures, row.extras["verdict"]
    if figures["vgs"].value is None:
        yield "No probe has all four of its verdicts.", None
        return
    both = f"(VGS {_plain(figures['vgs'])}, GEDR {_plain(figures['gedr'])})"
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
    }.get(
        str(verdict), (f"{counted(row.items, 'probe')} cannot tell whether it looks {both}.", None)
    )
    noisy = above(figures["delta_null"], MOST_NOISE)
    miss = figures["miss_corrected" if noisy else "miss"]
    if above(miss, NOTABLE) and above(figures["gedr_over_blind"], 0):
        yield f"On {_share(miss)} of probes it reads the image but misses the edit.", "misses edits"
    if below(figures["miss"], 0) and not noisy:
        yield "It reads the edits better than the originals, so VGS may overstate it.", "easy edits"
    if (figures["delta_null"].value or 0) > MOST_NOISE:
        changed = f"{_share(figures['delta_null'])} of its verdicts change when the image does not"
        yield f"It is noisy: {changed}, which lowers VGS and GEDR.", "noisy"
    if above(blank := figures["gedr_blank"], GUESSING):
        yield f"With a blank image its GEDR is {_plain(blank)}: the texts give it away.", None
    accepts = figures["accepts"].value or 0
    if not 0.05 < accepts < 0.95:
        habit = "accepts" if accepts > 0.5 else "rejects"
        yield f"It {habit} {max(accepts, 1 - accepts):.0%} of the texts, true or false.", None


def _perception(row: Row) -> Said:
    figures = row.figures
    if figures["error"].value is None:
        yield "No triplet has readable scores.", None
        return
    if figures["accuracy"].value is not None:
        yield f"It ranks {_share(figures['accuracy'])} of triplets exactly right.", None
    fooled = f"In {_share(figures['error'])} it scores a misread image as high as the truth"
    misread, anchored = figures["misperception"], figures["anchoring"]
    if anchored.value is None or not figures["error"].value:
        yield f"{fooled}.", None
    else:
        split = f"{_share(misread)} from misperceiving, {_share(anchored)} despite seeing the fact"
        yield f"{fooled}: {split}.", "misperceives" if above(misread, NOTABLE) else None
    # Right answers that may be guesses do not show that it saw the fact.
    if above(anchored, NOTABLE) and above(figures["sees_fact"], figures["guessing"].value or 0.5):
        if above(figures["ties"], 0.5):
            yield f"It ties responses in {_share(figures['ties'])} of its rankings.", None
        else:
            yield "It trusts the response's text over what it can see.", "anchored"
    if row.extras["orders"] != "balanced":
        yield (
            f"The orders of the responses are {row.extras['orders']}, so position may count.",
            None,
        )


def _replies(rows: Sequence[Row]) -> Said:
    lost, asked = (sum(int(row.extras[name] or 0) for row in rows) for name in ("lost", "replies"))
    worst = max(rows, key=lambda row: row.figures["unusable"].value or 0)
    if (worst.figures["unusable"].value or 0) > MANY_LOST:
        where = f"{worst.keys['question']} under {worst.keys['condition']}"
        most = f", most on {where} ({_share(worst.figures['unusable'])})" if len(rows) > 1 else ""
        yield f"{lost:,} of its {asked:,} replies were refused or unreadable{most}.", None


def _raters(panel: Panel, pools: Sequence[str]) -> str:
    return "the raters" if len(panel.pools) == 1 else f"the raters of {joined(pools)}"


def _plain(found: Estimate, sign: str = "") -> str:
    return "undefined" if found.value is None else f"{round(found.value, 2) + 0.0:{sign}.2f}"


def _share(found: Estimate) -> str:
    return "an unknown share" if found.value is None else f"{found.value:.0%}"
