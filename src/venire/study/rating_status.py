"""Which ratings count, and why each of the others does not."""

import numpy as np
import pandas as pd

from venire.specs.spec import Spec
from venire.study.item_versions import shown_now

# Only an import can know these. Every other status follows from the spec and the items.
FROM_IMPORT = ("overwritten", "replaced")


def with_rating_status(
    spec: Spec, items: pd.DataFrame, answers: pd.DataFrame, excluded_items: set[str]
) -> pd.DataFrame:
    """Ratings or norms with their status under a resolved spec. Doing it twice changes nothing."""
    now = shown_now(spec, items, answers)
    by_rater = "rater" in answers
    raters = answers["rater"] if by_rater else pd.Series("", index=answers.index)
    reasons = [
        *((answers["status"].eq(status), status) for status in FROM_IMPORT),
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
