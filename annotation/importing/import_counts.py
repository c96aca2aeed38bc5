"""Records what each import set aside, for the report, without counting anything twice."""

from collections import Counter
from collections.abc import Mapping

import pandas as pd

from venire._util.hashing import fingerprint
from venire.tables import Outcome, outcomes_table
from venire.workspace.records.annotation import EXPORT_STAMPS, IMPORTS, ImportRecord
from venire.workspace.store import Workspace


def record_table_counts(
    workspace: Workspace,
    rows: pd.DataFrame,
    record: ImportRecord,
    set_aside: Mapping[str, int],
    changed: bool,
) -> None:
    """Record what a table set aside. A longer copy of a file replaces the counts of the shorter."""
    about = [sorted(set(rows[column])) for column in ("round", "pool", "question")]
    content = fingerprint(about, sorted(record.files.values()), len(rows), set_aside)
    if workspace.record(IMPORTS, content) and not changed:
        return
    workspace.put_records(IMPORTS, {content: record})
    source = fingerprint(about, sorted(record.files) or content)[:12]
    _replace(workspace, [source], source, set_aside, rows)


def record_export_counts(
    workspace: Workspace,
    parsed: pd.DataFrame,
    rows: pd.DataFrame,
    record: ImportRecord,
    set_aside: Mapping[str, int],
    pulled: str | None,
) -> None:
    """Record what a Label Studio export set aside, once for each project.

    Exports that share an annotation are of one project, whatever their names and forms.
    A pull sees a whole round, so its counts stand. A file may be older, or of a form that hides
    skips, so it can only raise them.
    """
    workspace.put_records(IMPORTS, {fingerprint(record.files): record})
    marks = parsed[["item", "submitted"]].drop_duplicates().astype("str").to_numpy().tolist()
    stamps = {fingerprint(mark)[:12] for mark in (*marks, *([pulled] if pulled else ()))}
    known = {key: set(found) for key, found in workspace.records(EXPORT_STAMPS).items()}
    earlier = sorted(key for key, found in known.items() if found & stamps)
    source = earlier[0] if earlier else min(stamps)
    stamps = stamps.union(*(known[key] for key in earlier))
    workspace.put_records(EXPORT_STAMPS, {**{key: [] for key in earlier}, source: sorted(stamps)})
    counts = Counter(set_aside)
    if not pulled:
        outcomes = workspace.table("outcomes")
        before = outcomes[outcomes["stage"].eq("annotate") & outcomes["id"].isin(earlier)]
        totals = before.groupby("outcome")["count"].sum()
        counts |= Counter({str(reason): int(count) for reason, count in totals.items()})
    _replace(workspace, earlier, source, counts, rows)


def _replace(
    workspace: Workspace, old: list[str], source: str, counts: Mapping[str, int], rows: pd.DataFrame
) -> None:
    """Put one source's counts into the outcomes table, in place of those of the `old` sources."""
    outcomes = workspace.table("outcomes")
    kept = outcomes[outcomes["stage"].ne("annotate") | ~outcomes["id"].isin(old)]
    detail = "; ".join(", ".join(sorted(set(rows[column]))) for column in ("round", "pool"))
    new = outcomes_table(
        Outcome("annotate", source, why, detail, counts[why]) for why in sorted(counts)
    )
    table = pd.concat([kept, new], ignore_index=True)
    if sorted(table.to_numpy().tolist()) != sorted(outcomes.to_numpy().tolist()):
        workspace.save_table("outcomes", table)
