"""Rows of the base release that the spec does not define again, and so keeps as they are."""

from collections.abc import Container
from dataclasses import replace
from typing import Any

from venire.builders.build_result import BuildResult
from venire.specs.spec import Spec
from venire.study.base_release import base_table
from venire.tables import CONTENT, Outcome, TableName
from venire.workspace.store import Workspace


def rows_from_base(
    spec: Spec, name: TableName, defined: Container[str], workspace: Workspace
) -> list[dict[Any, Any]]:
    rows = base_table(spec, name, workspace).to_dict("records")
    return [row for row in rows if row[CONTENT[name].id] not in defined]


def with_base_rows(
    spec: Spec, name: TableName, result: BuildResult, workspace: Workspace
) -> BuildResult:
    """The result with the base's other rows, and with what the base refused and rejected."""
    defined = result.row_groups(name)
    rows = rows_from_base(spec, name, defined, workspace)
    stages = ("attempt", "build") if name == "items" else (name,)
    reported = {(outcome.stage, outcome.id) for outcome in result.outcomes}
    outcomes = [
        outcome
        for row in base_table(spec, "outcomes", workspace).itertuples(index=False)
        if (outcome := Outcome(*row[:5])).stage in stages
        and (outcome.stage, outcome.id) not in reported
        if outcome.stage != "build" or (outcome.outcome == "rejected" and outcome.id not in defined)
    ]
    return replace(
        result,
        rows=[*result.rows, *rows],
        cached=result.cached + len(rows),
        outcomes=(*result.outcomes, *outcomes),
    )
