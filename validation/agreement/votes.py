"""Votes on two outputs: their order for agreement, and how far they follow position and length."""

from dataclasses import replace

import numpy as np
import pandas as pd

from venire._util.text import pluralize
from venire._util.votes import FORWARD, NEITHER, SWAPPED, A, B
from venire.validation.agreement.pools import QuestionData
from venire.validation.stats.bootstrap import MIN_GROUPS, quotient
from venire.validation.stats.pool_data import Floats, Mask, totals
from venire.validation.stats.sample import Sample

# Of a table of votes. `order` is empty where it is unknown, and a `repeat` is a rater's second.
VOTE_COLUMNS = ["item_id", "pool", "rater", "value", "order", "repeat"]
ONE_ORDER = "it needs enough decided votes in both orders"
NO_LENGTHS = "it needs decided votes on two texts of different lengths"


def on_ordered_votes(data: QuestionData) -> QuestionData:
    """Unless it is nominal, without `neither`, which has no place between a and b."""
    if data.level == "nominal":
        return data
    unordered = data.ratings["value"].eq(NEITHER)
    counts = unordered.groupby(data.ratings["pool"], observed=True).agg(["sum", "mean"])
    notes = {
        str(pool): f"{pluralize(count, 'vote')} for neither ({share:.0%}) cannot be ordered, so "
        "these statistics leave them out. At the level `nominal` they count as an answer."
        for pool, count, share in counts.itertuples()
        if count
    }
    return replace(data, ratings=data.ratings[~unordered], scale=(A, B), notes=notes)


def vote_counts(votes: pd.DataFrame, ids: pd.Index) -> Floats:
    """How many votes a and b have: an array of order (`a,b`, `b,a`, unknown), output and item."""
    decided = votes[votes["value"].isin([A, B])]
    item = ids.get_indexer(pd.Index(decided["item_id"].astype("str")))
    order = np.select([decided["order"].eq(FORWARD), decided["order"].eq(SWAPPED)], [0, 1], 2)
    cell = (2 * order + decided["value"].eq(B).to_numpy()) * len(ids) + item
    return totals(cell[item >= 0], np.ones((item >= 0).sum()), 6 * len(ids)).reshape(3, 2, -1)


def voted_in_both_orders(votes: pd.DataFrame, ids: pd.Index) -> Mask:
    """For each item, whether it has a vote in each order, be that a tie."""
    forward, swapped = (
        ids.isin(votes.loc[votes["order"].eq(order), "item_id"].astype("str"))
        for order in (FORWARD, SWAPPED)
    )
    return forward & swapped


def first_position_share(sample: Sample, counts: Floats, twice: Mask) -> tuple[Sample, Floats]:
    """The items used, and the draws of the share of decided votes for the output shown first.

    Each order weighs the same, so a better output that stands first more often adds nothing.
    Items that were shown in both orders (`twice`) are a fairer test, and are used alone if there
    are enough. That includes a win in one order and a tie in the other, which is how a lean shows.
    """
    decided = counts[:2].sum(axis=1)
    both: Mask = twice & decided.any(axis=0)
    paired = sample.where(both, ONE_ORDER)
    # A few votes in one order would carry half of the weight.
    enough = all(sample.where(own > 0).groups >= MIN_GROUPS for own in decided)
    unpaired = paired.groups < MIN_GROUPS and enough
    used = sample.where(decided.any(axis=0), ONE_ORDER) if unpaired else paired
    if not enough and 2 * both.sum() < decided.any(axis=0).sum():
        used = sample.where(np.zeros_like(both), ONE_ORDER)
    shares = np.nan_to_num(quotient(np.stack([counts[0, 0], counts[1, 1]]), decided))
    drawn = used.means(*shares, *(decided > 0))
    return used, quotient(drawn[:2], drawn[2:]).mean(axis=0)


def longer_output(items: pd.DataFrame) -> pd.Series:
    """For each row of items: A or B for the response with more characters, or else NaN."""
    a, b = (
        items.reindex(columns=[name])[name].astype("str").str.len()
        for name in ("response_a", "response_b")
    )
    return pd.Series(np.select([a > b, a < b], [A, B], np.nan), items.index)


def longer_share(sample: Sample, counts: Floats, longer: Floats) -> tuple[Sample, Floats]:
    """The items used, and the draws of the share of decided votes that the longer response wins."""
    for_a, for_b = counts.sum(axis=0)
    used = sample.where(~np.isnan(longer) & (for_a + for_b > 0), NO_LENGTHS)
    won, cast = used.means(np.where(longer == A, for_a, for_b), for_a + for_b)
    return used, quotient(won, cast)
