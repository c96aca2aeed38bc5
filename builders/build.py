"""Builds the missing content of every kind, and stores its tables."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from venire._util.display import displayed
from venire._util.errors import StoppedError
from venire.builders.build_result import BuildResult, RowCounts
from venire.builders.from_base import with_base_rows
from venire.builders.items.table_items import check_all_items
from venire.builders.pairs.renames import apply_renames, pending_renames
from venire.builders.splits import assign_splits
from venire.providers.cluster import Cluster
from venire.readers.table import write_csv
from venire.specs.loader import SpecFile
from venire.specs.spec import Spec
from venire.study.base_release import spec_with_base
from venire.study.build_state import files_stamp, mark_built, version_listing
from venire.study.content_kind import content_kinds
from venire.tables import Outcome, TableName, make_table, outcomes_table
from venire.workspace.records.building import ATTEMPTS, BUILT_GROUPS
from venire.workspace.records.calls import REJECTIONS
from venire.workspace.store import Workspace


@displayed
@dataclass(frozen=True)
class BuildReport(RowCounts):
    """What a build did."""

    made: int
    cached: int
    held: tuple[str, ...]  # rated items whose new image waits for `replace`
    missing: tuple[Outcome, ...]  # what the spec asks for and the tables lack, and why
    calls: int
    spent_usd: float  # by this build
    notes: tuple[str, ...]
    review: Path | None = None  # the page that shows the images
    renamed: dict[str, str] = field(default_factory=dict)  # concepts' new ids, by the old
    awaiting_review: int = 0  # pairs


def build_all(
    file: SpecFile, workspace: Workspace, limit: int | None = None, cluster: Cluster | None = None
) -> tuple[BuildReport, StoppedError | None]:
    """Build at most `limit` new groups of each kind. Work that is stopped early is recorded too."""
    spec, stamp = file.spec, files_stamp(file)
    apply_renames(spec, renamed := pending_renames(file, workspace), workspace)
    kinds = content_kinds().items()
    results = {name: kind.build(file, workspace, limit, cluster) for name, kind in kinds}
    to_rate = [row for result in results.values() for row in result.to_rate]
    results["items"] = replace(results["items"], rows=[*results["items"].rows, *to_rate])
    if spec.base:
        results = {name: with_base_rows(spec, name, results[name], workspace) for name in results}
    check_all_items(spec, results["items"].rows)
    groups = _save(spec, results, stamp, workspace)
    if results["items"].rows:
        write_csv(version_listing(workspace), file.reports / "versions.csv")

    excluded = spec_with_base(spec, workspace).exclude.items
    missing = [
        outcome
        for result in results.values()
        for outcome in result.outcomes
        if outcome.stage == "build" and not {outcome.id, groups[outcome.id]} & excluded.keys()
    ]
    notes = [note for result in results.values() for note in result.notes]
    built = BuildReport(
        rows={name: len(result.rows) for name, result in results.items()},
        made=sum(result.made for result in results.values()),
        cached=sum(result.cached for result in results.values()),
        held=tuple(row_id for result in results.values() for row_id in result.held),
        missing=tuple(missing),
        calls=sum(result.calls for result in results.values()),
        spent_usd=sum(result.spent_usd for result in results.values()),
        notes=(*notes, *(cluster.notes() if cluster else ())),
        renamed=renamed,
        awaiting_review=len(
            {r["group_id"] for r in results["items"].rows if r.get("review") == "pending"}
        ),
    )
    return built, next((result.stopped for result in results.values() if result.stopped), None)


def _save(
    spec: Spec, results: Mapping[TableName, BuildResult], stamp: str | None, workspace: Workspace
) -> dict[str, str]:
    """Store the tables in one step. Returns the group of everything that the spec asks for."""
    outcomes = [outcome for result in results.values() for outcome in result.outcomes]
    groups = {outcome.id: outcome.id for outcome in outcomes if outcome.stage == "build"}
    with workspace.transaction():
        all_rows = (row for result in results.values() for row in result.rows)
        splits = assign_splits(spec, all_rows, workspace)
        for name, result in results.items():
            groups |= result.row_groups(name)
            rows = (
                {**row, "split": row.get("split") or splits[row["group_id"]]} for row in result.rows
            )
            workspace.save_table(name, make_table(name, rows))
        mark_built(spec, stamp, workspace)
        workspace.put_single(BUILT_GROUPS, groups)
        earlier = workspace.table("outcomes")
        both = [outcomes_table(outcomes), earlier[earlier["stage"].eq("annotate")]]
        workspace.save_table("outcomes", pd.concat(both, ignore_index=True))
    return groups


def forget_rejections(workspace: Workspace) -> None:
    """Let rejected calls be sent again. A pair that they left without images starts over."""
    failed = [
        concept
        for concept, attempts in workspace.records(ATTEMPTS).items()
        if all(one.outcome in ("turned_away", "refused") and not one.pruned for one in attempts)
    ]
    with workspace.transaction():
        workspace.delete_records(ATTEMPTS, failed)
        workspace.delete_records(REJECTIONS, workspace.records(REJECTIONS))
