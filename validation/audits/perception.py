"""Perception on triplets: ranking accuracy, position bias, and why a judge accepts a misreading."""

import json
from collections import Counter
from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd

from venire.tables.judgments import RESPONSES
from venire.validation.agreement.pools import group_codes
from venire.validation.audits.schema import Extras, Row, declare_table
from venire.validation.gates.probes.blind_ranking import text_only_accuracy
from venire.validation.stats.bootstrap import quotient
from venire.validation.stats.estimates import Estimate
from venire.validation.stats.pool_data import Floats, Mask
from venire.validation.stats.sample import Sample, facet_samples

PERCEPTION = declare_table(
    "perception",
    keys="judge condition by label",
    statistics="accuracy reward ties correct_over_misperceived correct_over_misreasoned "
    "misperceived_over_misreasoned prefers_first prefers_last error misperception anchoring "
    "right_and_seen right_but_unseen sees_fact error_when_seen guessing text_only over_text_only",
    extras="incomplete orders",
)


def audit_perception(judgments: pd.DataFrame, triplets: pd.DataFrame, seed: int) -> Iterator[Row]:
    """`triplets` is indexed by id, and has `group_id`, `fact_choices` and maybe the texts."""
    facts = judgments[judgments["task"].eq("fact")]
    rankings = judgments[judgments["task"].eq("ranking")].fillna({"order": ""})
    guesses = triplets["fact_choices"].dropna().map(lambda listed: 1 / len(json.loads(listed)))
    blind = pd.Series(dtype=float)
    if len(rankings) and "correct" in triplets:
        blind = text_only_accuracy(triplets.reset_index(), seed)
    for (judge, condition), rows in rankings.groupby(["judge", "condition"], sort=False):
        scores = rows.pivot(index=["item_id", "order", "sample"], columns="text", values="value")
        ids, orders = (scores.index.get_level_values(level) for level in ("item_id", "order"))
        own = facts[facts["judge"].eq(str(judge))]
        alike = own[own["condition"].eq(str(condition))]
        seen = (alike if len(alike) else own).groupby("item_id")["value"].mean()
        columns = np.column_stack(
            [scores.reindex(columns=RESPONSES), seen.reindex(ids), guesses.reindex(ids)]
        ).astype(float)
        groups = group_codes(triplets["group_id"], ids)
        facets = {"order": pd.Series(orders)} if orders.nunique() > 1 else {}
        for keys, at, subset in facet_samples(groups, facets, seed):
            sample = subset.having(*columns[at].T[:2])
            stats = _ranking(sample, columns[at], orders[at])
            stats |= _baseline(sample, columns[at], orders[at], blind.reindex(ids[at]).to_numpy())
            stats |= _errors(sample, columns[at], orders[at])
            complete = ids[at][sample.used].nunique()
            balance = _order_balance(orders[at][sample.used])
            extras: Extras = {"incomplete": ids[at].nunique() - complete, "orders": balance}
            about = {"judge": str(judge), "condition": str(condition), **keys}
            yield PERCEPTION.row(about, complete, stats, extras)


def _order_balanced_means(sample: Sample, orders: pd.Index, *terms: Floats | Mask) -> Floats:
    """Means in which each order weighs the same, however many of its replies were readable."""
    codes = pd.factorize(orders)[0]
    weights = 1 / np.maximum(np.bincount(codes, sample.used), 1)[codes]
    drawn = sample.means(weights, *(weights * term for term in terms))
    return quotient(drawn[1:], drawn[0])


def _ranking(sample: Sample, columns: Floats, orders: pd.Index) -> dict[str, Estimate]:
    scores = columns.T[:3]
    sample = sample.having(*scores)
    pairs = list(combinations(range(3), 2))
    wins = np.array([scores[a] > scores[b] for a, b in pairs])
    tied = np.any([scores[a] == scores[b] for a, b in pairs], axis=0)
    terms = {
        "accuracy": wins.all(axis=0),
        "reward": np.where(tied, 0, wins.mean(axis=0)),
        "ties": tied,
        **{f"{RESPONSES[a]}_over_{RESPONSES[b]}": wins[n] for n, (a, b) in enumerate(pairs)},
    }
    drawn = _order_balanced_means(sample, orders, *terms.values())
    stats = {name: sample.rate(draws) for name, draws in zip(terms, drawn, strict=True)}
    best = np.array(RESPONSES)[scores.argmax(axis=0)]
    places = [order.split(",") for order in orders]
    known = sample.where(np.array([len(shown) == len(RESPONSES) for shown in places]) & ~tied)
    for name, place in (("prefers_first", 0), ("prefers_last", -1)):
        chosen = best == [shown[place] for shown in places]
        stats[name] = known.rate(_order_balanced_means(known, orders, chosen)[0])
    return stats


def _baseline(
    sample: Sample, columns: Floats, orders: pd.Index, blind: Floats
) -> dict[str, Estimate]:
    """The accuracy of text alone on the rankings that the judge gave, and the judge's lead."""
    correct, misperceived, misreasoned = columns.T[:3]
    no_texts = "the triplets' texts are not at hand" if np.isnan(blind).all() else ""
    sample = sample.having(correct, misperceived, misreasoned, blind, why_empty=no_texts)
    right = (correct > misperceived) & (misperceived > misreasoned)
    accuracy, baseline = _order_balanced_means(sample, orders, right, blind)
    lead = sample.rate(accuracy - baseline, least=-1)
    return {"text_only": sample.estimate(baseline, 0, 1), "over_text_only": lead}


def _errors(sample: Sample, columns: Floats, orders: pd.Index) -> dict[str, Estimate]:
    correct, misperceived, _, seen, guess = columns.T
    wrong = misperceived >= correct
    unasked = "the judge answered no direct question about the changed fact"
    asked = sample.having(seen, why_empty=unasked)
    outcomes = {
        "misperception": wrong * (1 - seen),
        "anchoring": wrong * seen,
        "right_and_seen": ~wrong * seen,
        "right_but_unseen": ~wrong * (1 - seen),
    }
    # The two kinds of error must add up, so all three rest on the same triplets.
    base = asked if asked.size else sample
    stats = {"error": base.rate(_order_balanced_means(base, orders, wrong)[0])}
    means = _order_balanced_means(asked, orders, *outcomes.values())
    drawn = dict(zip(outcomes, means, strict=True))
    drawn["sees_fact"] = drawn["anchoring"] + drawn["right_and_seen"]
    drawn["error_when_seen"] = quotient(drawn["anchoring"], drawn["sees_fact"])
    never = "the judge never answered the direct question rightly"
    stats |= {name: asked.rate(draws, why=never) for name, draws in drawn.items()}
    unlisted = "the direct questions list no choices" if asked.size else unasked
    listed = asked.having(guess, why_empty=unlisted)
    return stats | {"guessing": listed.estimate(listed.mean(guess))}


def _order_balance(orders: pd.Index) -> str:
    """Whether, over the orders that were used, each response comes before each other as often."""
    if "" in orders or orders.empty:
        return "unknown"
    shown = (order.split(",") for order in orders.unique())
    before = Counter(pair for names in shown for pair in combinations(names, 2))
    return "balanced" if all(before[b, a] == n for (a, b), n in before.items()) else "unbalanced"
