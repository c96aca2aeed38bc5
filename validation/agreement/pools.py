"""From tables of ratings and norms to agreement within and between pools of raters."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import combinations

import numpy as np
import pandas as pd

from venire._util.errors import InputError
from venire._util.hashing import KEYED_PSEUDONYM
from venire.validation.stats.estimates import Comparison, Level, PoolAgreement, Thresholds
from venire.validation.stats.pool_data import Floats, Ints, Norms, PoolData, Ratings
from venire.validation.stats.verdict import compare
from venire.validation.stats.within_pool import within_pool

DEFAULT_THRESHOLDS = Thresholds()
LARGEST_ANSWER = 1e50  # fourth powers of it must still be finite
NO_RATINGS = Ratings.from_matrix(np.zeros((0, 0)))  # gives an empty table its columns


@dataclass(frozen=True)
class QuestionData:
    """One question's data. Id columns are text, and quickest as categoricals.

    Attributes:
        ratings: `item_id`, `pool`, `value` (nominal answers as numbers, NaN for none) and
            optionally `rater`, with one row at most per item, pool and rater. A pool in which any
            rater is null has unknown raters.
        norms: `item_id`, `pool`, `mean`, `sd`, `n`, for pools that have no ratings.
        groups: each item's group, the unit of resampling. An item without one stands alone.
        scale: the lowest and highest answer on offer; by default those that were given.
        pools: the pools to report, in order; by default all, as they first appear.
        notes: by pool, what its statistics should be read with.
    """

    ratings: pd.DataFrame
    level: Level
    norms: pd.DataFrame | None = None
    groups: pd.Series | None = None
    scale: tuple[float, float] | None = None
    pools: tuple[str, ...] | None = None
    notes: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Agreement:
    """Inter-rater reliability within each pool on one question, and the pools' comparisons."""

    level: Level
    pools: dict[str, PoolAgreement]
    between: tuple[Comparison, ...]  # every two pools


@dataclass(frozen=True)
class EncodedQuestion:
    """A question's data as arrays, with items and raters numbered in the order of their ids."""

    data: QuestionData
    item_ids: pd.Index
    rater_ids: pd.Index
    group: Ints
    pools: dict[str, PoolData]

    def within(self, pool: str, seed: int) -> PoolAgreement:
        found = within_pool(self.pools[pool], self.group, self.data.level, self.data.scale, seed)
        note = self.data.notes.get(pool)
        return replace(found, notes=(*found.notes, note)) if note else found

    def compare(self, first: str, second: str, thresholds: Thresholds, seed: int) -> Comparison:
        level, scale = self.data.level, self.data.scale
        pools = self.pools[first], self.pools[second]
        return compare((first, second), pools, self.group, level, scale, thresholds, seed)

    def agreement(self, thresholds: Thresholds, seed: int) -> Agreement:
        return Agreement(
            self.data.level,
            {pool: self.within(pool, seed) for pool in self.pools},
            tuple(self.compare(*two, thresholds, seed) for two in combinations(self.pools, 2)),
        )


def agreement(
    data: QuestionData, *, thresholds: Thresholds = DEFAULT_THRESHOLDS, seed: int = 0
) -> Agreement:
    """Agreement within each pool, and the verdict on every two."""
    return encode(data).agreement(thresholds, seed)


def pool_agreement(data: QuestionData, pool: str, *, seed: int = 0) -> PoolAgreement:
    return encode(data, (pool,)).within(pool, seed)


def compare_pools(
    data: QuestionData,
    first: str,
    second: str,
    *,
    thresholds: Thresholds = DEFAULT_THRESHOLDS,
    seed: int = 0,
) -> Comparison:
    return encode(data, (first, second)).compare(first, second, thresholds, seed)


def item_means(data: QuestionData) -> pd.DataFrame:
    """`item_id`, `pool`, `mean`, `sd` and `n`, by pool and then item. One rating has a NaN `sd`."""
    encoded = encode(data)
    tables = []
    for name, pool in (encoded.pools or {"": NO_RATINGS}).items():
        norms = pool.summarised()
        columns = {"mean": norms.mean, "sd": np.sqrt(norms.variance), "n": norms.counts}
        ids = encoded.item_ids[norms.items]
        tables.append(pd.DataFrame({"item_id": ids, "pool": name, **columns}))
    return pd.concat(tables, ignore_index=True)


def encode(data: QuestionData, pools: tuple[str, ...] | None = None) -> EncodedQuestion:
    """Turn the tables into arrays, for the given pools or else for all that are reported."""
    ratings = data.ratings
    norms = pd.DataFrame() if data.norms is None else data.norms
    (item, item_ids), (norm_item, norm_ids) = _codes(ratings, "item_id"), _codes(norms, "item_id")
    if len(norms):
        both = item_ids.union(norm_ids)
        item, norm_item = both.get_indexer(item_ids)[item], both.get_indexer(norm_ids)[norm_item]
        item_ids = both
    (pool, pool_ids), (norm_pool, norm_pool_ids) = _codes(ratings, "pool"), _codes(norms, "pool")
    rater, rater_ids = _codes(ratings, "rater")
    value = _numbers(ratings, "value")
    rater, rater_ids = _ordered_by_answers(rater, rater_ids, item, value)
    mean, sd, count = (_numbers(norms, column) for column in ("mean", "sd", "n"))

    names = pools or data.pools
    if names is None:
        names = (*pool_ids[pd.unique(pool)], *norm_pool_ids[pd.unique(norm_pool)])
    found: dict[str, PoolData] = {}
    for name in names:
        rows = np.flatnonzero((pool_ids == name)[pool] & ~np.isnan(value))
        summaries = np.flatnonzero((norm_pool_ids == name)[norm_pool] & ~np.isnan(mean + count))
        summaries = summaries[count[summaries] > 0]
        if len(rows) and len(summaries):
            raise InputError(
                f"Pool '{name}' has both single ratings and summaries for one question.",
                fix="Keep one of the two, or give the summaries a pool of their own.",
            )
        if len(summaries):
            rows = summaries[np.argsort(norm_item[summaries])]
            counts = count[rows].astype(np.int64)
            found[name] = Norms(norm_item[rows], mean[rows], sd[rows] ** 2, counts)
        else:
            known = rater[rows] if (rater[rows] >= 0).all() else None
            found[name] = Ratings.ordered(item[rows], value[rows], known)
        _refuse_repeats(name, found[name], item_ids)
    return EncodedQuestion(data, item_ids, rater_ids, group_codes(data.groups, item_ids), found)


def _ordered_by_answers(
    rater: Ints, ids: pd.Index, item: Ints, value: Floats
) -> tuple[Ints, pd.Index]:
    """Keyed pseudonyms differ between workspaces, so their order must not steer a seeded draw."""
    keyed = np.array([bool(KEYED_PSEUDONYM.fullmatch(name)) for name in ids], bool)
    if not keyed.any() or rater.min() < 0:
        return rater, ids
    answers = pd.util.hash_pandas_object(pd.DataFrame({"item": item, "value": value}), index=False)
    sums = np.zeros(len(ids), np.uint64)
    np.add.at(sums, rater, answers.to_numpy())
    order = np.argsort(sums * keyed, kind="stable")
    return np.argsort(order)[rater], ids[order]


def item_labels(labels: pd.Series, item_ids: pd.Index) -> tuple[Ints, pd.Index]:
    """Each item's place among the sorted labels (-1 if it has none), and those labels."""
    labels = labels.set_axis(labels.index.astype(str))
    return _sorted_codes(labels[~labels.index.duplicated()].reindex(item_ids))


def group_codes(groups: pd.Series | None, item_ids: pd.Index) -> Ints:
    """The number of each item's group. An item without a group is one of its own."""
    in_order = (item_ids[:-1] < item_ids[1:]).all()  # as in `encode`, which this saves a sort
    alone = np.arange(len(item_ids)) if in_order else pd.factorize(item_ids, sort=True)[0]
    if groups is None:
        return alone
    code, names = item_labels(groups, item_ids)
    return np.where(code < 0, len(names) + alone, code)


def _refuse_repeats(name: str, pool: PoolData, item_ids: pd.Index) -> None:
    if isinstance(pool, Norms):
        what, repeated = "two summaries", pool.items[1:][np.diff(pool.items) == 0]
    elif pool.rater is not None:
        same = (np.diff(pool.item) == 0) & (np.diff(pool.rater) == 0)
        what, repeated = "two ratings by one rater", pool.item[1:][same]
    else:
        return
    if len(repeated):
        raise InputError(
            f"An item has {what}.",
            where=f"item '{item_ids[repeated[0]]}', pool '{name}'",
            fix="Keep one of them.",
        )


def _codes(table: pd.DataFrame, column: str) -> tuple[Ints, pd.Index]:
    if table.empty or (column == "rater" and column not in table):
        return np.full(len(table), -1), pd.Index([], dtype=str)
    code, ids = _sorted_codes(table[column])
    if column != "rater" and code.min() < 0:
        raise InputError(
            f"{(code < 0).sum():,} of the rows have no '{column}'.",
            fix="Fill it in, or remove those rows.",
        )
    return code, ids


def _sorted_codes(column: pd.Series) -> tuple[Ints, pd.Index]:
    """Each row's place among the ids sorted as text (-1 for null), and those ids."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        code, ids = column.cat.codes.to_numpy(), column.cat.categories
    else:
        code, found = column.factorize()
        ids = pd.Index(found)
    text = ids.astype(str)
    place = np.arange(len(text))
    if not (text[:-1] < text[1:]).all():
        place, found = text.factorize(sort=True)
        text = pd.Index(found)
    return np.append(place, -1).astype(np.int64)[code], text


def _numbers(table: pd.DataFrame, column: str) -> Floats:
    if table.empty:
        return np.zeros(0)
    numbers: Floats = table[column].to_numpy(dtype=float, na_value=np.nan)
    if (huge := np.abs(numbers) > LARGEST_ANSWER).any():
        raise InputError(
            f"The '{column}' {numbers[huge][0]:g} is too large to be an answer.",
            where=f"item '{table['item_id'].iloc[int(huge.argmax())]}'",
            fix="Correct it, or mark it as missing.",
        )
    return numbers
