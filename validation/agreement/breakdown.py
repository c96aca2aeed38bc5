"""Agreement broken down by category or variant, by item and by rater."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from venire.validation.agreement.pools import (
    DEFAULT_THRESHOLDS,
    NO_RATINGS,
    Agreement,
    EncodedQuestion,
    QuestionData,
    encode,
    item_labels,
)
from venire.validation.stats.alpha import alpha_value
from venire.validation.stats.estimates import Thresholds
from venire.validation.stats.leave_one_rater_out import alpha_without, r_with_others
from venire.validation.stats.pool_data import Floats, Norms, PoolData, Ratings, renumber

UNLABELLED = "(none)"
# As shares of the scale: 3.5, 2.5 and one point on a scale from 1 to 5.
HIGH, LOW, APART = 0.625, 0.375, 0.25
EPSILON = 1e-9


def split_by(
    data: QuestionData,
    labels: pd.Series,
    *,
    thresholds: Thresholds = DEFAULT_THRESHOLDS,
    seed: int = 0,
) -> dict[str, Agreement]:
    """Agreement on the items of each label, in sorted order. Those with none come as "(none)"."""
    encoded = encode(replace(data, notes={}))  # which speak of all items
    code, names = item_labels(labels, encoded.item_ids)
    parts = {}
    for index, name in (*enumerate(names), (-1, UNLABELLED)):
        pools = {key: p.of_items(code[p.items] == index) for key, p in encoded.pools.items()}
        if any(len(pool.items) for pool in pools.values()):
            parts[name] = replace(encoded, pools=pools).agreement(thresholds, seed)
    return parts


def classify_items(data: QuestionData) -> pd.DataFrame:
    """Classify each rated item: `item_id`, its class `standing`, and `gap`, in order of the ids.

    `gap` is the distance between the highest and lowest pool mean, or with one pool its raters'
    SD. An item is `anchor_high` or `anchor_low` when every pool that rated it puts it in the top
    or bottom three eighths of the scale. Else it is `contested` when the gap is a quarter of the
    scale or more, and `middling` when it is less.

    With nominal answers an item is an `anchor` when the pools have one favourite answer (with one
    pool, given by five raters in eight), and else `contested`. `gap` is then the share of ratings
    that would have to change to make them agree.

    An item that lacks a second pool, or with one pool a second rating, is `unrated` with gap 0.
    """
    encoded = encode(data)
    pools = [pool for pool in encoded.pools.values() if len(pool.items)]
    if not pools:
        return pd.DataFrame({"item_id": "", "standing": "", "gap": 0.0}, index=range(0))
    singles, size = [pool for pool in pools if isinstance(pool, Ratings)], len(encoded.item_ids)
    if data.level == "nominal" and len(singles) == len(pools):
        classes, gap = _classify_nominal(singles, size)
    else:
        classes, gap = _classify_ordered(pools, size, data.scale)
    seen = np.bincount(np.concatenate([pool.items for pool in pools]), minlength=size)
    classified = seen > 1
    if len(pools) == 1:
        classified[pools[0].pairable().items] = True
    table = {
        "item_id": encoded.item_ids,
        "standing": np.where(classified, classes, "unrated"),
        "gap": np.where(classified, gap, 0),
    }
    return pd.DataFrame(table)[seen > 0].reset_index(drop=True)


def rater_effects(data: QuestionData) -> pd.DataFrame:
    """One row per known rater, by pool and then id. What is undefined is NaN, with a `reason`.

    The columns are `pool`, `rater`, `ratings`, `alpha_without`, `effect` (the pool's alpha minus
    that: negative for a rater who lowers it), `r_with_others` (against the others' mean) and
    `reason`.
    """
    encoded = encode(data)
    tables = [
        _pool_effects(name, pool, encoded)
        for name, pool in encoded.pools.items()
        if isinstance(pool, Ratings) and pool.rater is not None
    ]
    tables = tables or [_pool_effects("", NO_RATINGS, encoded)]
    return pd.concat(tables, ignore_index=True)


def _pool_effects(name: str, pool: Ratings, encoded: EncodedQuestion) -> pd.DataFrame:
    assert pool.rater is not None
    (raters, rater), level = renumber(pool.rater), encoded.data.level
    pool = replace(pool, rater=rater)
    whole = alpha_value(pool, level)
    without, r = alpha_without(pool, len(raters), level), r_with_others(pool, len(raters), level)
    reason = pd.Series(None, index=range(len(raters)), dtype=str)
    reason[np.isnan(r)] = "too few shared items, or answers that are all alike or too various"
    reason[np.isnan(without)] = "alpha is undefined without this rater"
    return pd.DataFrame(
        {
            "pool": name,
            "rater": encoded.rater_ids[raters],
            "ratings": np.bincount(rater),
            "alpha_without": without,
            "effect": (np.nan if whole is None else whole) - without,
            "r_with_others": r,
            "reason": reason,
        }
    )


def _classify_ordered(
    pools: list[PoolData], size: int, scale: tuple[float, float] | None
) -> tuple[NDArray[np.str_], Floats]:
    means, gap = np.full((len(pools), size), np.nan), np.zeros(size)
    for row, pool in zip(means, pools, strict=True):
        norms = pool.summarised()
        row[norms.items], gap[norms.items] = norms.mean, np.sqrt(norms.variance)
    lowest, highest = np.fmin.reduce(means), np.fmax.reduce(means)
    if len(pools) > 1:
        gap = highest - lowest
    seen = np.concatenate([pool.mean if isinstance(pool, Norms) else pool.value for pool in pools])
    bottom, top = scale or (seen.min(), seen.max())
    span = top - bottom or np.nan
    conditions = [
        (lowest - bottom) / span >= HIGH - EPSILON,
        (highest - bottom) / span <= LOW + EPSILON,
        gap / span >= APART - EPSILON,
    ]
    return np.select(conditions, ["anchor_high", "anchor_low", "contested"], "middling"), gap


def _classify_nominal(pools: list[Ratings], size: int) -> tuple[NDArray[np.str_], Floats]:
    items = pd.RangeIndex(size)
    shares = pd.DataFrame(dict(enumerate(map(_answer_shares, pools))))
    top = shares.groupby(level=0).transform("max")
    # A tie within a pool makes two favourites, as a difference between pools does.
    favourites = (shares == top).any(axis=1).groupby(level=0).sum().reindex(items).to_numpy()
    shares = shares.fillna(0).where(top.notna())
    if shares.shape[1] == 1:
        gap = 1 - shares.iloc[:, 0].groupby(level=0).max().reindex(items).to_numpy()
        return np.where(gap <= 1 - HIGH + EPSILON, "anchor", "contested"), gap
    gaps = [
        (shares[one] - shares[other]).abs().groupby(level=0).sum().reindex(items) / 2
        for one, other in combinations(shares, 2)
    ]
    return np.where(favourites == 1, "anchor", "contested"), np.max(gaps, axis=0)


def _answer_shares(pool: Ratings) -> pd.Series:
    return pd.Series(pool.value).groupby(pool.item).value_counts(normalize=True, sort=False)
