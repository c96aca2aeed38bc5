"""Which items a build would make, at what cost, and which ratings it would make stale."""

from collections.abc import Iterable

import pandas as pd

from venire.builders.build_result import Row, TablePlan
from venire.builders.from_base import rows_from_base
from venire.builders.items.build_diff import BuildDiff, diff_build, shown_row
from venire.builders.items.rated import stored_answers
from venire.builders.pairs.cost import estimate_cost
from venire.specs.loader import SpecFile
from venire.specs.spec import Spec
from venire.study.build_state import last_built_versions
from venire.study.item_versions import shown_now
from venire.workspace.store import Workspace


def plan_items(file: SpecFile, workspace: Workspace) -> TablePlan:
    spec, diff = file.spec, diff_build(file, workspace)
    answers = _live_answers(workspace)
    from_base = rows_from_base(spec, "items", {item.item_id for item in diff.requests}, workspace)
    checks = workspace.table("items").query("source == 'probe-check'").to_dict("records")
    others = list({row["item_id"]: row for row in (*from_base, *checks)}.values())
    stale, if_replaced = (
        _going_stale(spec, [*_future(diff, redrawn), *others], answers)
        for redrawn in ([], diff.held)
    )
    return TablePlan(
        total=len(diff.requests) + len(from_base),
        cached=len(diff.kept) + len(from_base),
        to_make=len(diff.to_make),
        cost=estimate_cost(file, diff.concepts_to_generate(), workspace),
        notes=tuple(diff.notes),
        stale=stale,
        held=tuple(diff.held),
        stale_if_replaced=if_replaced - stale,
    )


def _live_answers(workspace: Workspace) -> pd.DataFrame:
    """The answers that belong to the items as they were last built."""
    built = {
        shown
        for version in last_built_versions(workspace)
        for hashes in version.shown.values()
        for shown in hashes.values()
    }
    answers = stored_answers(workspace)
    return answers[answers["status"].eq("ok") & answers["shown"].isin(built)]


def _going_stale(spec: Spec, future: list[Row], answers: pd.DataFrame) -> int:
    if answers.empty:
        return 0
    now = shown_now(spec, pd.DataFrame(future), answers)
    return int(answers.loc[now != answers["shown"], "n"].sum())


def _future(diff: BuildDiff, redrawn: Iterable[str]) -> list[Row]:
    """What raters would see after the build. An image that is yet to be made has no hash."""
    images = {item: stored.image for item, stored in diff.kept.items()}
    images |= dict.fromkeys(redrawn, "")
    return [shown_row(item, images.get(item.item_id, "")) for item in diff.requests]
