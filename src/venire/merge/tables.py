"""Merges ratings, norms, judgments, and the counts of what imports set aside."""

from collections.abc import Mapping

import pandas as pd

from venire._util.text import abbreviate_list, pluralize
from venire.merge.answers import join_table
from venire.merge.state import Conflict, MergeState
from venire.study.assemble import opaque_source
from venire.tables import TableName
from venire.workspace.opaque_ids import OpaqueIds
from venire.workspace.pseudonyms import people_by_pseudonym
from venire.workspace.store import ANSWER_TABLES
from venire.workspace.unrecorded import once_listed

_PREFER = "--prefer ours or --prefer theirs"


def merge_tables(state: MergeState, aliases: Mapping[str, str]) -> dict[str, int]:
    """Returns the number of rows that each table gains."""
    incoming = {name: _incoming(state, name, aliases) for name in ANSWER_TABLES}
    added = {}
    for name, theirs in incoming.items():
        ours = state.ours.table(name)
        joined = join_table(name, ours, theirs, state.prefer or "ours")
        _report_disputes(state, name, joined.disputed)
        if joined.rows is not ours:
            state.ours.save_table(name, joined.rows)
        added[name] = joined.added
    _merge_import_counts(state)
    if added["judgments"]:
        setups = state.ours.table("judgments").groupby("judge")["setup"].nunique()
        if mixed := sorted(set(setups.index[setups > 1]) & set(incoming["judgments"]["judge"])):
            state.notes.append(
                f"The judgments of {abbreviate_list(mixed)} were made with several models, "
                "wordings or settings, and an audit takes them together."
            )
    return added


def _incoming(state: MergeState, name: TableName, aliases: Mapping[str, str]) -> pd.DataFrame:
    """Their rows under our pseudonyms, without those that cannot stand beside ours."""
    rows = state.theirs.table(name)
    if name == "judgments":
        return rows
    if name == "ratings":
        rows = rows.assign(rater=rows["rater"].map(aliases).fillna(rows["rater"]).astype("str"))
    if "declared" in rows:  # what our own spec has listed follows that list, also out of the table
        rows = rows[~(rows["declared"].notna() & once_listed(state.ours, name, rows))]
    # A rehearsal is replaced as a whole, so two are never mixed.
    rows = rows[~(rows["simulated"] & rows["round"].isin(state.ours.table(name)["round"]))]
    other = "norms" if name == "ratings" else "ratings"
    ours = state.ours.table(other)
    taken = set(ours.loc[~ours["simulated"], ["pool", "question"]].itertuples(index=False))
    clashing = pd.MultiIndex.from_frame(rows[["pool", "question"]]).isin(taken) & ~rows["simulated"]
    if clashing.any():
        pools = abbreviate_list(sorted(set(rows.loc[clashing, "pool"])))
        what = f"They have {name} for {pools} where you have {other}: people would count twice."
        fix = "Pass --prefer ours to leave theirs out. To leave yours out, merge the other way."
        if state.dispute(what, fix) == "theirs":
            state.conflicts.append(Conflict(what, fix))
    return rows[~clashing]


def _report_disputes(state: MergeState, name: TableName, disputed: pd.DataFrame) -> None:
    """One conflict for each rater, pool of norms or judge."""
    by = {"ratings": "rater", "norms": "pool", "judgments": "judge"}[name]
    ids = {alias: who for alias, (_, who) in people_by_pseudonym(state.ours).items()}
    for key, rows in disputed.groupby(by):
        key = str(key)
        first = rows.iloc[0]
        example = f"on {first['item_id']}, {first['ours']} here and {first['theirs']} there"
        if name == "ratings":
            who = ids.get(key, key)
            what = f"The rater '{who}' has {pluralize(len(rows), 'other answer')} in the other copy"
            fix = (
                f"If that is another person, pass --rater {who}=NEW_ID. If not, pass {_PREFER}: "
                "the other answers are kept as replaced."
            )
            state.dispute(f"{what}: {example}.", fix)
        elif name == "norms":
            what = f"The pool '{key}' has {pluralize(len(rows), 'other norm')} in the other copy"
            state.dispute(f"{what}: {example} (mean, SD, n).", f"Pass {_PREFER}.")
        else:
            state.dispute(
                f"'{key}' is another model, wording or setting in the other copy, in "
                f"{pluralize(len(rows), 'judgment')} that both have.",
                f"Pass {_PREFER}. The other's replies are kept, so that running it again with "
                "--name costs nothing.",
            )


def _merge_import_counts(state: MergeState) -> None:
    """Of two imports of one source, the one that set more aside saw the longer copy of it."""
    ours, theirs = (one.table("outcomes") for one in (state.ours, state.theirs))
    theirs = theirs[theirs["stage"].eq("annotate")]
    # A release has each source under a keyed id.
    keyed = OpaqueIds(state.ours)
    our_sources, their_sources = (
        rows["id"].map(lambda name: opaque_source(name, keyed)).where(rows["stage"].eq("annotate"))
        for rows in (ours, theirs)
    )
    here = ours["count"].groupby(our_sources).sum()
    there = theirs["count"].groupby(their_sources).sum()
    longer = there.index[there > here.reindex(there.index, fill_value=0)]
    if len(longer):
        parts = [ours[~our_sources.isin(longer)], theirs[their_sources.isin(longer)]]
        state.ours.save_table("outcomes", pd.concat(parts, ignore_index=True))
