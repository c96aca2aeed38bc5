"""What a build would do, cost and make stale, without doing any of it."""

from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

from venire.builders.generated import Cost, estimate_cost
from venire.builders.survey import Survey, shown_row, stored_answers, take_survey
from venire.core.workspace import Workspace
from venire.specs.built import last_built_versions
from venire.specs.loader import SpecFile
from venire.specs.shown import shown_now
from venire.specs.spec import Spec


@dataclass(frozen=True)
class Plan:
    """The work that `build` has before it."""

    items: int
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
    generates = file.spec.pairs is not None and not file.spec.pairs.generator.draws_scenes
    return Plan(
        items=len(survey.wanted),
        cached=len(survey.kept),
        to_make=len(survey.to_make),
        stale=stale,
        held=tuple(survey.held),
        stale_if_replaced=_going_stale(file.spec, survey, answers, survey.held) - stale,
        cost=estimate_cost(file, survey.concepts_to_generate(), workspace) if generates else None,
        notes=tuple(survey.notes),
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
    images = {item: picture.image for item, picture in survey.kept.items()}
    images |= dict.fromkeys(redrawn, "")
    future = pd.DataFrame(shown_row(item, images.get(item.item_id, "")) for item in survey.wanted)
    return int(answers.loc[shown_now(spec, future, answers) != answers["shown"], "n"].sum())
