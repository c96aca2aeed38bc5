"""Which ratings count, and why each of the others does not."""

import numpy as np
import pandas as pd

from venire.specs.spec import Spec
from venire.study.item_versions import shown_now

# Only an import can know these. Every other status follows from the spec and the items.
FROM_IMPORT = ("overwritten", "replaced")


def with_rating_status(
    spec: Spec,
    items: pd.DataFrame,
    answers: pd.DataFrame,
    excluded_items: set[str],
    stale_first: bool = True,
) -> pd.DataFrame:
    """Ratings or norms with their status under a resolved spec. Doing it twice changes nothing.

    Args:
        stale_first: Whether an answer to other words or another scale is `stale` in every round
            and on every item, so that nobody reads it on today's scale. Not in method version 1.
    """
    now = shown_now(spec, items, answers)
    by_rater = "rater" in answers
    raters = answers["rater"] if by_rater else pd.Series("", index=answers.index)
    # Without its item, an answer has only the status that `mark_stale` gave it to go by.
    stale = now.ne(answers["shown"]).where(now.notna(), answers["status"].eq("stale"))
    reasons = [
        *((answers["status"].eq(status), status) for status in FROM_IMPORT),
        (stale.astype(bool) & stale_first, "stale"),
        (~answers["round"].isin(spec.rounds), "other_round"),
        (answers["item_id"].isin(excluded_items), "excluded"),
        (now.isna(), "removed"),
        (now != answers["shown"], "stale"),
        (raters.isin([*spec.exclude.raters, *spec.exclude.withdrawn]), "excluded"),
    ]
    first_met = np.select([met for met, _ in reasons], [name for _, name in reasons], "ok")
    status = pd.Series(first_met, index=answers.index, dtype="str")
    if len(spec.rounds) > 1:
        # An answer given in two counted rounds counts once, in the round that is listed later.
        order = answers["round"].map({name: n for n, name in enumerate(spec.rounds)})
        keys = ["item_id", "question", "pool", *(["rater", "role"] if by_rater else [])]
        counting = answers.loc[order[status.eq("ok")].sort_values(kind="stable").index]
        status[counting.index[counting.duplicated(keys, keep="last")]] = "superseded"
    return answers.assign(status=status)


def mark_stale(spec: Spec, built: pd.DataFrame, answers: pd.DataFrame) -> pd.DataFrame:
    """Mark the stale answers while the excluded items are still at hand.

    What a removed item would show is unknown, so its answers are stale if all others of their
    round, pool and question are.
    """
    now = shown_now(spec, built, answers)
    changed = now.ne(answers["shown"]).astype(float).where(now.notna())
    batch = changed.groupby([answers[name] for name in ("round", "pool", "question")])
    stale = changed.fillna(batch.transform("min")).eq(1) & ~answers["status"].isin(FROM_IMPORT)
    return answers.assign(status=answers["status"].mask(stale, "stale"))
