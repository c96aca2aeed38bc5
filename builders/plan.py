"""What a build would do, cost and make stale, without doing any of it."""

from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

from venire.builders.generated import Cost, estimate_cost
from venire.builders.parts import PartPlan
from venire.builders.probes import plan_probes
from venire.builders.survey import Survey, shown_row, stored_answers, take_survey
from venire.builders.triplets import plan_triplets
from venire.core.workspace import Workspace
from venire.specs.built import last_built_versions
from venire.specs.loader import SpecFile
from venire.specs.shown import shown_now
from venire.specs.spec import Spec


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
    survey = take_survey(file, workspace)
    answers = _live_answers(workspace)
    stale = _going_stale(file.spec, survey, answers, redrawn=[])
    nothing = PartPlan(0, 0, 0)
    probes = plan_probes(file, workspace) if file.spec.probes else nothing
    triplets = plan_triplets(file, workspace) if file.spec.triplets else nothing
    costs = [probes.cost, triplets.cost]
    if file.spec.pairs and not file.spec.pairs.generator.draws_scenes:
        costs.append(estimate_cost(file, survey.concepts_to_generate(), workspace))
    return Plan(
        items=len(survey.wanted),
        probes=probes.total,
        triplets=triplets.total,
        cached=len(survey.kept) + probes.cached + triplets.cached,
        to_make=len(survey.to_make) + probes.to_make + triplets.to_make,
        stale=stale,
        held=tuple(survey.held),
        stale_if_replaced=_going_stale(file.spec, survey, answers, survey.held) - stale,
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
        usd=sum(cost.usd for cost in costs),
        usd_at_worst=sum(cost.usd_at_worst for cost in costs),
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


def _going_stale(spec: Spec, survey: Survey, answers: pd.DataFrame, redrawn: Iterable[str]) -> int:
    if not survey.wanted:
        return 0
    images = {item: picture.image for item, picture in survey.kept.items()}
    images |= dict.fromkeys(redrawn, "")
    future = pd.DataFrame(shown_row(item, images.get(item.item_id, "")) for item in survey.wanted)
    return int(answers.loc[shown_now(spec, future, answers) != answers["shown"], "n"].sum())
