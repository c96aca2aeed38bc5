"""The order in which a comparison was shown, as files of votes and judgments give it."""

from collections.abc import Callable

import pandas as pd

from venire._util.errors import InputError
from venire._util.hashing import seed_from
from venire._util.votes import ORDERS, parse_order
from venire.readers.table.cells import in_use, pruned, renamed


def holds_orders(column: pd.Categorical) -> bool:
    """A column `order` may as well count the trials."""
    return any(map(parse_order, in_use(column)[:10]))


def standard_orders(column: pd.Categorical, where: Callable[[int], str]) -> pd.Categorical:
    """Each as `a,b` or `b,a`, or "" if it is not given."""
    column = pruned(column)
    for code, text in enumerate(column.categories):
        if text and not parse_order(text):
            row = int((column.codes == code).argmax())
            raise InputError(f"'{text}' is no order.", where(row), "Write a,b or b,a; or AB or BA.")
    return renamed(column, [parse_order(text) or "" for text in column.categories])


def second_orders(
    rows: pd.DataFrame, key: list[str], earlier: pd.DataFrame | None = None
) -> "pd.Series[bool]":
    """The rows whose `key` also has a row in the other order, which is the one that counts.

    An `earlier` row stays the one. Otherwise chance decides by item, `key[0]`, so that neither a
    position nor the order of a file's rows is favoured.
    """
    both = pd.concat([earlier, rows], keys=[0, 1]) if earlier is not None else pd.concat({1: rows})
    both = both[[*key, "order"]].astype("str")
    drawn = {item: ORDERS[seed_from("order", item) % 2] for item in both[key[0]].unique()}
    rank = 2 * both.index.get_level_values(0) + both["order"].ne(both[key[0]].map(drawn))
    ranked = both.loc[rank.sort_values(kind="stable").index]
    counting = ranked.groupby(key, dropna=False)["order"].transform("first").loc[1]
    return rows["order"].astype("str").ne(counting.reindex(rows.index))
