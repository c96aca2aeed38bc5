"""What the audit says of a judge's position bias, length bias and ranking of the models."""

from collections.abc import Sequence

from venire._util.text import join_words, pluralize
from venire.validation.audits.model_order import RANKINGS
from venire.validation.audits.multiplicity import significant
from venire.validation.audits.pairwise import LENGTH, POSITION
from venire.validation.audits.remarks import Sentences, decimal, percent
from venire.validation.audits.schema import Row


def output_sentences(rows: Sequence[Row]) -> Sentences:
    """`rows` are those of one run on one question."""
    for row in POSITION.select(rows):
        yield from _position(row)
    yield from _length(
        [row for row in LENGTH.select(rows) if row.figures["difference"].value is not None]
    )
    rankings = RANKINGS.select(rows)
    for row in (row for row in rankings if row.figures["kendall"].value is not None):
        whom = "the raters" + f" of {row.keys['pool']}" * (len(rankings) > 1)
        text = (
            f"Its ranking of {row.extras['models']} models has a Kendall's tau of "
            f"{decimal(row.figures['kendall'])} with that of {whom}"
        )
        if count := int(row.extras["reversed"] or 0):
            pairs, example = pluralize(count, "pair"), row.extras["example"]
            yield f"{text}. It clearly reverses {pairs}: it puts {example}.", "reorders models"
        else:
            yield f"{text}.", None


def _position(row: Row) -> Sentences:
    consistency, first = row.figures["position_consistency"], row.figures["prefers_first"]
    alone = int(row.extras["one_order"] or 0)
    if row.items:
        of = f"{percent(consistency)} of {pluralize(row.items, 'item')}"
        yield f"Asked in both orders, it gives the same vote on {of}.", None
    for side in ("first", "second"):
        if significant(row, side):
            share = f"the output shown first gets {percent(first)} of its decided votes"
            yield f"It favours the {side} position: {share}.", "position-biased"
    if alone:
        known = (
            "in only one order"
            if row.items or first.value is not None
            else "in one order, or an unknown one"
        )
        risk = "a preference for a position can raise or lower its agreement"
        yield f"It voted on {pluralize(alone, 'item')} {known}, where {risk}.", None


def _length(rows: Sequence[Row]) -> Sentences:
    """A judge is `length-biased` only if no pool's own preference, noise apart, explains it."""
    if not rows:
        return
    own, named = percent(rows[0].figures["prefers_longer"]), len(rows) > 1
    shares = [
        percent(r.figures["prefers_longer_raters"]) + f" in {r.keys['pool']}" * named for r in rows
    ]
    facts = (
        f"longer response gets {own} of its decided votes, and of the raters' {join_words(shares)}"
    )
    if all(significant(row, "length") for row in rows):
        known = all(row.extras["items_with_two_votes"] for row in rows)
        proviso = (
            ""
            if known
            else ", unless the raters' single votes are wrong over a quarter of the time"
        )
        yield f"It favours length{proviso}: the {facts}.", "length-biased"
    else:
        yield f"The {facts}.", None
