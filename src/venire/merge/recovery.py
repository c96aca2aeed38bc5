"""Brings back the answers of stored tables that a restored ledger does not know."""

import logging

import pandas as pd

from venire.merge.answers import join_table
from venire.readers.table import read_table
from venire.workspace.pseudonyms import RATER_KEY, pseudonyms, save_pseudonyms
from venire.workspace.store import Workspace
from venire.workspace.unrecorded import unrecorded_files


def recover_answers(workspace: Workspace) -> None:
    """A table that contradicts the current one is left for `verify` to report."""
    for table in unrecorded_files(workspace).tables:
        joined = join_table(table.name, workspace.table(table.name), table.rows, "ours")
        if joined.added and joined.disputed.empty:
            with workspace.transaction():
                workspace.save_table(table.name, joined.rows)
                _recover_raters(joined.rows, workspace)
            logging.getLogger("venire").warning(
                "%s %s came back from a stored table that the ledger did not know.",
                f"{joined.added:,}",
                table.name,
            )


def _recover_raters(rows: pd.DataFrame, workspace: Workspace) -> None:
    if "rater" not in rows:
        return
    real = rows.loc[~rows["simulated"], ["pool", "rater"]].drop_duplicates()
    known, path = pseudonyms(workspace), workspace.root / RATER_KEY
    key = read_table(path).cells if path.exists() else pd.DataFrame(columns=["pseudonym", "rater"])
    ids, taken = dict(zip(key["pseudonym"], key["rater"], strict=True)), set(known.values())
    people = {(pool, ids.get(alias, alias)): alias for pool, alias in real.to_numpy().tolist()}
    new = {one: alias for one, alias in people.items() if alias not in taken and one not in known}
    save_pseudonyms(workspace, new)
