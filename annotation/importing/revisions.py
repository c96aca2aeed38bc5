"""Answers that can change after they were imported. Every state is kept, and the last counts."""

import pandas as pd

from venire.tables import make_table
from venire.tables.items import RATING_KEY

_TIME = "datetime64[us, UTC]"


def revise(stored: pd.DataFrame, rows: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame, int]:
    """The whole table, the rows that are new in it, and how many answers are newly replaced.

    Exports may come in any order and any form: the answer that counts is the same.
    """
    columns = list(dict.fromkeys([*stored.columns, "submitted", "sheet_task"]))
    new = make_table("ratings", rows[[name for name in columns if name in rows]])
    both = pd.concat(
        [
            part.reindex(columns=columns).astype({"submitted": _TIME}).assign(fresh=part is new)
            for part in (stored, new)
        ],
        ignore_index=True,
    )
    # A crowd worker can meet an item again in another batch. That is no correction: the first
    # answer counts, and each attention check stands on its own.
    task = both["sheet_task"] = both["sheet_task"].astype("str")
    first = task.groupby([both[name] for name in RATING_KEY]).transform("first")
    both.loc[task.notna() & task.ne(first) & both["role"].eq("normal"), "role"] = "repeat"
    occasion = task.where(both["role"].ne("normal")).fillna("")
    both["answer"] = both.groupby([*RATING_KEY, occasion], sort=False).ngroup()
    touched = both["answer"].isin(both.loc[both["fresh"], "answer"])
    states = both[touched].sort_values("submitted", kind="stable", na_position="first")

    # Only a full export shows that someone else made an edit, which a flat one knows by its time.
    same = ["answer", "value", "submitted"]
    foreign = states["status"].eq("overwritten")
    foreign = foreign.groupby([states[name] for name in same], dropna=False).transform("any")
    overwritten = states[foreign].drop_duplicates(same).assign(status="overwritten")
    own = _without_restatements(states[~foreign].drop_duplicates(same))
    replaced = own.duplicated("answer", keep="last")
    newly = int((replaced & own["status"].eq("ok")).sum())
    own["status"] = replaced.map({True: "replaced", False: "ok"}).astype("str")

    table = pd.concat([both[~touched], overwritten, own]).sort_index()
    return make_table("ratings", table[columns]), table.loc[table["fresh"], columns], newly


def _without_restatements(states: pd.DataFrame) -> pd.DataFrame:
    """Updating one answer of a task dates them all anew, which changes none of the others."""
    states = states.sort_values("answer", kind="stable")
    run = states[["answer", "value"]].diff().ne(0).any(axis=1).cumsum()
    states = states.assign(submitted=states["submitted"].groupby(run).transform("max"), run=run)
    return states.sort_values(["run", "fresh"], kind="stable").drop_duplicates("run")
