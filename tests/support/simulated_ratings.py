"""Small rating tables for the tests of the statistics."""

import numpy as np
import pandas as pd

from venire.validation.stats.simulate import simulate_ratings

LEVELS = ("nominal", "ordinal", "interval", "ratio")


def table(**pools):
    """Long ratings from each pool's matrix of raters by items, with NaN for no rating."""
    parts = []
    for name, matrix in pools.items():
        answers = np.asarray(matrix, dtype=float)
        rater, item = np.nonzero(~np.isnan(answers))
        columns = {"item_id": [f"i{i:05}" for i in item], "rater": [f"r{j:04}" for j in rater]}
        parts.append(pd.DataFrame({**columns, "pool": name, "value": answers[rater, item]}))
    return pd.concat(parts, ignore_index=True)


def rated(scores, seed, raters=5, noise=0.7, missing=0.0, leniency_sd=0.0):
    rng = np.random.default_rng(seed)
    answers = simulate_ratings(
        scores, raters, scale=(1, 5), noise=noise, leniency_sd=leniency_sd, rng=rng
    )
    return np.where(rng.random(answers.shape) < missing, np.nan, answers)


def true_scores(items=120, seed=100):
    return np.random.default_rng(seed).normal(3, 1, items)


def as_norms(ratings):
    grouped = ratings.groupby(["item_id", "pool"])["value"]
    return grouped.agg(mean="mean", sd="std", n="count").reset_index()
