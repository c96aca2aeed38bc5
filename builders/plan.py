"""What a build would do, cost and make stale, without doing any of it."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import fsum
from typing import Any

import pandas as pd

from venire.builders.build_result import TablePlan
from venire.builders.from_base import rows_from_base
from venire.builders.items.build_diff import BuildDiff, diff_build, shown_row
from venire.builders.items.rated import stored_answers
from venire.builders.pairs import estimate_cost
from venire.builders.probes import plan_probes
from venire.builders.triplets import plan_triplets
from venire.inference.cost import Cost
from venire.specs.loader import SpecFile
from venire.specs.spec import Spec
from venire.study.build_state import last_built_versions
from venire.study.item_versions import shown_now
from venire.workspace.store import Workspace


@dataclass(frozen=True)
class Plan:
    """The work that `build` has before it."""

    items: int
    probes: int
    triplets: int
    cached: int
    to_make: int
    stale: int  # ratings that count now, and will not after the build
    held: tuple[str, ...]  # rated items whose new image waits for `replace`
    stale_if_replaced: int  # further ratings that replacing those would make stale
    cost: Cost | None  # None where no model is called
    notes: tuple[str, ...]


def plan_build(file: SpecFile, workspace: Workspace) -> Plan:
    survey = diff_build(file, workspace)
    answers = _live_answers(workspace)
    carried = rows_from_base(
        file.spec, "items", {item.item_id for item in survey.wanted}, workspace
    )
    checks = workspace.table("items").query("source == 'probe-check'").to_dict("records")
    others = list({row["item_id"]: row for row in (*carried, *checks)}.values())
    stale, if_replaced = (
        _going_stale(file.spec, [*_future(survey, redrawn), *others], answers)
        for redrawn in ([], survey.held)
    )
    nothing = TablePlan(0, 0, 0)
    probes = plan_probes(file, workspace) if file.spec.probes else nothing
    triplets = plan_triplets(file, workspace) if file.spec.triplets else nothing
    costs = [probes.cost, triplets.cost]
    if file.spec.pairs and not file.spec.pairs.generator.draws_scenes:
        costs.append(estimate_cost(file, survey.concepts_to_generate(), workspace))
    return Plan(
        items=len(survey.wanted) + len(carried),
        probes=probes.total,
        triplets=triplets.total,
        cached=len(survey.kept) + len(carried) + probes.cached + triplets.cached,
        to_make=len(survey.to_make) + probes.to_make + triplets.to_make,
        stale=stale,
        held=tuple(survey.held),
        stale_if_replaced=if_replaced - stale,
        cost=_total([cost for cost in costs if cost]),
        notes=(*survey.notes, *probes.notes, *triplets.notes),
    )


def _total(costs: list[Cost]) -> Cost | None:
    if not costs:
        return None
    budgets = [cost.budget_usd for cost in costs if cost.budget_usd is not None]
    return Cost(
        calls=sum(cost.calls for cost in costs),
        calls_at_worst=sum(cost.calls_at_worst for cost in costs),
        usd=fsum(cost.usd for cost in costs),
        usd_at_worst=fsum(cost.usd_at_worst for cost in costs),
        spent_usd=max(cost.spent_usd for cost in costs),  # each counts the whole workspace
        budget_usd=max(budgets, default=None),
        notes=tuple(note for cost in costs for note in cost.notes),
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


def _going_stale(spec: Spec, future: list[dict[str, Any]], answers: pd.DataFrame) -> int:
    if answers.empty:
        return 0
    now = shown_now(spec, pd.DataFrame(future), answers)
    return int(answers.loc[now != answers["shown"], "n"].sum())


def _future(survey: BuildDiff, redrawn: Iterable[str]) -> list[dict[str, Any]]:
    """What raters would see after the build. An image that is yet to be made has no hash."""
    images = {item: picture.image for item, picture in survey.kept.items()}
    images |= dict.fromkeys(redrawn, "")
    return [shown_row(item, images.get(item.item_id, "")) for item in survey.wanted]
