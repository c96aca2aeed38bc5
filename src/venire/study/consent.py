"""The consent texts that raters agreed to, which need not be the one in today's spec."""

import json
from collections import defaultdict

import pandas as pd

from venire.tables import Outcome, outcomes_table
from venire.workspace.pseudonyms import pseudonyms
from venire.workspace.records.annotation import CONSENTS
from venire.workspace.store import Workspace


def consent_outcomes(ratings: pd.DataFrame, workspace: Workspace) -> pd.DataFrame:
    """Of the raters who have any of these ratings in the round that they agreed to."""
    agreed = defaultdict(set)
    if consents := workspace.records(CONSENTS):
        aliases, rated = pseudonyms(workspace), set(ratings.groupby(["rater", "round"]).groups)
        for key, consent in consents.items():
            pool, who, round_name = json.loads(key)
            if (aliases.get((pool, who)), round_name) in rated:
                agreed[pool, consent.text].add(aliases[pool, who])
    return outcomes_table(
        Outcome("consent", pool, "agreed", text, len(raters))
        for (pool, text), raters in sorted(agreed.items())
    )
