"""What a study's ratings say of its outputs: how votes lean, and how each pool ranks the models."""

from dataclasses import dataclass

import pandas as pd

from venire.study.study import Study, once_per_study
from venire.validation.agreement.of_study import question_votes
from venire.validation.agreement.pools import group_codes
from venire.validation.agreement.votes import (
    NO_LENGTHS,
    ONE_ORDER,
    first_position_share,
    longer_output,
    longer_share,
    vote_counts,
    voted_in_both_orders,
)
from venire.validation.stats.estimates import Estimate
from venire.validation.stats.sample import Sample


@dataclass(frozen=True)
class VoteShares:
    """The shares of a pool's decided votes that the first position and the longer text win."""

    first: Estimate
    longer: Estimate
    first_items: int
    longer_items: int


@once_per_study
def vote_shares(study: Study) -> dict[tuple[str, str], VoteShares]:
    """By question and pool."""
    if not study.spec.vote_questions or study.items.empty:
        return {}
    items = study.items.set_index("item_id").sort_index()
    ids, longer = pd.Index(items.index), longer_output(items).to_numpy()
    sample, found = Sample.over(group_codes(items["group_id"], ids), study.spec.seed), {}
    for question in study.spec.vote_questions:
        votes = question_votes(study, question)
        for pool in study.spec.pools:
            own = votes[votes["pool"].eq(pool)]
            counts = vote_counts(own, ids)
            sided, first = first_position_share(sample, counts, voted_in_both_orders(own, ids))
            texts, long = longer_share(sample, counts, longer)
            shares = sided.share(first, ONE_ORDER), texts.share(long, NO_LENGTHS)
            found[question, pool] = VoteShares(*shares, sided.size, texts.size)
    return found
