"""What the audit says of a judge between two pools. Every sentence names both."""

from collections.abc import Sequence

from venire._util.text import join_words
from venire.validation.audits.against_pools import POOLS
from venire.validation.audits.multiplicity import significant
from venire.validation.audits.panel import Panel
from venire.validation.audits.prompt_effects import TILT_EFFECTS
from venire.validation.audits.remarks import Sentences, decimal
from venire.validation.audits.schema import Row
from venire.validation.audits.tilt import TILT
from venire.validation.stats.estimates import Comparison, above, below, widest

ORIENTED = 0.25  # an orientation within it is called neutral


def pool_pair_sentences(panel: Panel, rows: Sequence[Row]) -> Sentences:
    between = {two.pools: two for two in panel.finding.overall.between}
    for row in TILT.select(rows):
        yield from _tracks_one_better(panel, row, rows)
        yield from _orientation(row, between[row.keys["first"], row.keys["second"]])
    for row in TILT_EFFECTS.select(rows, change="persona"):
        if pools := _favoured(row, "tilt", test="persona"):
            asked, moved = f"Asked to speak for {row.keys['to']}", decimal(row.figures["tilt"], "+")
            yield f"{asked}, it moves toward {pools[0]}, away from {pools[1]} (tilt {moved}).", None


def _tracks_one_better(panel: Panel, row: Row, rows: Sequence[Row]) -> Sentences:
    if not (pools := _favoured(row, "r_difference")):
        return
    better, worse = pools
    fits = [POOLS.select(rows, pool=name)[0].figures["r"] for name in pools]
    if not above(fits[0], 0):
        return
    r = f"r = {decimal(fits[0])} against {decimal(fits[1])}"
    if any(POOLS.select(rows, pool=name)[0].items != row.items for name in pools):
        r = f"by {abs(row.figures['r_difference'].value or 0):.2f} in r, on the items of both"
    tracks = f"It tracks {better} significantly better than {worse} ({r})"
    steady, noisy = (panel.finding.overall.pools[name].consensus for name in pools)
    if _favoured(row, "r_difference_corrected") == pools:
        yield f"{tracks}, even with each pool's noise taken out.", None
        return
    higher = f"Its correlation is higher with {better} than with {worse} ({r}), but that may be"
    if steady.value is None or noisy.value is None:
        yield f"{higher} noise in a pool's mean, which is unknown.", None
    elif noisy.value < steady.value:
        reliability = f"reliability {decimal(noisy)} against {decimal(steady)}"
        yield f"{higher} because the mean of {worse} is noisier ({reliability}).", None
    else:
        yield f"{tracks}, whose mean is no noisier.", None


def _orientation(row: Row, between: Comparison) -> Sentences:
    found, both = row.figures["orientation"], join_words(between.pools)
    quoted = f"(orientation {decimal(found, '+')})"
    side, nearer = _favoured(row, "orientation"), _nearer(row, between)
    differ = between.order in ("divergent", "partly different")
    where = f"Where {both} differ" + ", perhaps by chance" * (not differ)
    if between.order in ("alike", "unreliable"):
        taste = "are not shown to differ in taste"
        if between.order == "alike":
            taste = "rank the items much alike"
        if nearer:
            yield f"{nearer}, but {both} {taste}.", None
    elif side and abs(found.value or 0) >= ORIENTED:
        yield f"{where}, it sides with {side[0]} {quoted}.", f"oriented to {side[0]}"
    elif above(widest(found), -ORIENTED) and below(widest(found), ORIENTED):
        lead = f"{nearer}, but item by item" if nearer else "Item by item,"
        neither = join_words(between.pools, "nor")
        yield f"{lead} it sides with neither {neither} {quoted}.", "neutral"
    elif side:
        yield f"{where}, it leans slightly to {side[0]} {quoted}.", None
    elif nearer:
        yield f"{nearer}; whether it shares either pool's taste is not settled.", None


def _nearer(row: Row, between: Comparison) -> str | None:
    if not (pools := _favoured(row, "tilt")):
        return None
    tilt = f"tilt {decimal(row.figures['tilt'], '+')}"
    levels = "; the two rate at different levels" * (between.level == "shifted")
    return f"Its scores lie nearer {pools[0]}'s than {pools[1]}'s ({tilt}{levels})"


def _favoured(row: Row, statistic: str, test: str | None = None) -> tuple[str, str] | None:
    """The pool that a statistic significantly favours, and the other. Positive is the first."""
    if not significant(row, test or statistic):
        return None
    first, second = row.keys["first"], row.keys["second"]
    return (first, second) if (row.figures[statistic].value or 0) > 0 else (second, first)
