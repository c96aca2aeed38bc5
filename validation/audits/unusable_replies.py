"""How many of each judge's replies could be used, by condition."""

from collections.abc import Iterator, Mapping

import pandas as pd

from venire.validation.agreement.pools import group_codes
from venire.validation.audits.schema import Row, declare_table
from venire.validation.stats.sample import Sample

REPLIES = declare_table(
    "replies", "judge condition question", "unusable", extras="replies lost why"
)


def audit_replies(
    judgments: pd.DataFrame, groups: Mapping[str, pd.Series | None], seed: int
) -> Iterator[Row]:
    """`groups` holds each id's group, by task."""
    # One reply scores all the responses of a triplet, and is usable if it scores them all.
    ranked = judgments["task"].eq("ranking")
    keys = REPLIES.keys
    rankings = judgments[ranked].sort_values("value", na_position="first", kind="stable")
    once = rankings.drop_duplicates([*keys, "item_id", "order", "sample"]).sort_index()
    for about, rows in pd.concat([judgments[~ranked], once]).groupby([*keys, "task"], sort=False):
        ids = pd.Index(rows["item_id"])
        sample = Sample.over(group_codes(groups[str(about[-1])], ids), seed)
        lost = rows["outcome"].to_numpy() != "ok"
        reasons = rows["outcome"][lost].value_counts().sort_index()
        why = ", ".join(f"{number:,} {reason}" for reason, number in reasons.items())
        yield REPLIES.row(
            dict(zip(keys, map(str, about), strict=False)),
            ids.nunique(),
            {"unusable": sample.rate(sample.mean(lost))},
            {"replies": len(rows), "lost": int(lost.sum()), "why": why},
        )
