"""Make what is missing, and write the tables of items, probes and triplets."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from venire._util.errors import StoppedError
from venire.builders.build_result import BuildResult
from venire.builders.from_base import with_base_rows
from venire.builders.items.build import build_items
from venire.builders.probes import build_probes
from venire.builders.splits import assign_splits
from venire.builders.triplets import build_triplets
from venire.providers.cluster import Cluster
from venire.readers.table import write_csv
from venire.specs.loader import SpecFile
from venire.specs.spec import Spec
from venire.study.base_release import spec_with_base
from venire.study.build_state import files_stamp, mark_built, version_listing
from venire.tables import CONTENT, Outcome, TableName, make_table, outcomes_table
from venire.workspace.records.building import BUILT_GROUPS
from venire.workspace.store import Workspace


@dataclass(frozen=True)
class BuildReport:
    """What a build did."""

    items: int  # now in that table
    probes: int
    triplets: int
    made: int
    cached: int
    held: tuple[str, ...]  # rated items whose new image waits for `replace`
    missing: tuple[Outcome, ...]  # what the spec asks for and the tables lack, and why
    calls: int
    spent_usd: float  # by this build
    notes: tuple[str, ...]
    review: Path | None = None  # the page that shows the pictures


def build_all(
    file: SpecFile, workspace: Workspace, limit: int | None = None, cluster: Cluster | None = None
) -> tuple[BuildReport, StoppedError | None]:
    """Build at most `limit` new groups of each kind. Work that is stopped early is recorded too."""
    spec, nothing = file.spec, BuildResult([], 0, 0)
    stamp = files_stamp(file)
    items = build_items(file, workspace, limit, cluster)
    probes = build_probes(file, workspace, limit, cluster) if spec.probes else nothing
    triplets = build_triplets(file, workspace, limit, cluster) if spec.triplets else nothing
    items = replace(items, rows=[*items.rows, *probes.to_rate])
    parts: dict[TableName, BuildResult] = {"items": items, "probes": probes, "triplets": triplets}
    parts = {name: with_base_rows(spec, name, part, workspace) for name, part in parts.items()}
    groups = _save(spec, parts, stamp, workspace)
    if parts["items"].rows:
        write_csv(version_listing(workspace), file.reports / "versions.csv")

    excluded = spec_with_base(spec, workspace).exclude.items
    missing = [
        outcome
        for part in parts.values()
        for outcome in part.outcomes
        if outcome.stage == "build" and not {outcome.id, groups[outcome.id]} & excluded.keys()
    ]
    notes = [note for part in parts.values() for note in part.notes]
    built = BuildReport(
        items=len(parts["items"].rows),
        probes=len(parts["probes"].rows),
        triplets=len(parts["triplets"].rows),
        made=sum(part.made for part in parts.values()),
        cached=sum(part.cached for part in parts.values()),
        held=items.held,
        missing=tuple(missing),
        calls=sum(part.calls for part in parts.values()),
        spent_usd=sum(part.spent_usd for part in parts.values()),
        notes=(*notes, *(cluster.notes() if cluster else ())),
    )
    return built, next((part.stopped for part in parts.values() if part.stopped), None)


def _save(
    spec: Spec, parts: Mapping[TableName, BuildResult], stamp: str | None, workspace: Workspace
) -> dict[str, str]:
    """Store the tables in one step. Returns the group of everything that the spec asks for."""
    outcomes = [outcome for part in parts.values() for outcome in part.outcomes]
    groups = {outcome.id: outcome.id for outcome in outcomes if outcome.stage == "build"}
    with workspace.transaction():
        splits = assign_splits(
            spec, (row for part in parts.values() for row in part.rows), workspace
        )
        for name, part in parts.items():
            groups |= part.groups | {row[CONTENT[name].id]: row["group_id"] for row in part.rows}
            rows = (
                {**row, "split": row.get("split") or splits[row["group_id"]]} for row in part.rows
            )
            workspace.save_table(name, make_table(name, rows))
        mark_built(spec, stamp, workspace)
        workspace.put_single(BUILT_GROUPS, groups)
        earlier = workspace.table("outcomes")
        both = [outcomes_table(outcomes), earlier[earlier["stage"].eq("annotate")]]
        workspace.save_table("outcomes", pd.concat(both, ignore_index=True))
    return groups
