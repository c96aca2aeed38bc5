"""A round's progress and inter-rater reliability so far, on any back end."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import pandas as pd

from venire._util.display import displayed
from venire.annotation.assignments.rater_slots import SlotOwners
from venire.annotation.backend import RaterProgress, RoundAnswers
from venire.annotation.importing.importer import import_answers
from venire.specs.loader import SpecFile
from venire.study.assemble import assemble_study
from venire.study.study import Study
from venire.validation.agreement.of_study import question_data
from venire.validation.agreement.pools import pool_agreement
from venire.validation.agreement.rater_quality import RaterFlag, attention_checks, flag_raters
from venire.validation.stats.estimates import PoolAgreement
from venire.workspace.pseudonyms import people_by_pseudonym, pseudonyms
from venire.workspace.records.annotation import ROUND_SAMPLES, TASKS
from venire.workspace.store import Workspace


@dataclass(frozen=True)
class PoolProgress:
    """How many of a round's items have all their ratings in one pool."""

    items: int
    complete: int
    missing: int  # ratings


@displayed
@dataclass(frozen=True)
class RoundStatus:
    """The state of a round, as it would be after a pull."""

    round: str
    raters: tuple[RaterProgress, ...]
    agreement: dict[str, dict[str, PoolAgreement]]  # by question and pool
    flags: tuple[RaterFlag, ...]
    not_pulled: int  # ratings that only the back end has
    set_aside: dict[str, int]  # by reason
    notes: tuple[str, ...]
    pools: dict[str, PoolProgress] = field(default_factory=dict)


def round_status(
    file: SpecFile, dry_run: Workspace, round_name: str, fetched: Sequence[RoundAnswers]
) -> RoundStatus:
    """Import the fetched answers into a dry run, and summarize the round there."""
    file = file.counting(round_name)
    imported = import_answers(file, dry_run, fetched)
    study = assemble_study(file, dry_run)
    agreement = {
        question: {
            pool: pool_agreement(question_data(study, question), pool, seed=file.spec.seed)
            for pool in file.spec.pools
        }
        for question in file.spec.closed_questions
    }
    listed = [one for answers in fetched for one in answers.raters]
    raters, flags = tuple(_raters(study, dry_run, listed)), tuple(flag_raters(study))
    counts, pools = (imported.added, imported.set_aside), dict(_pools(study, dry_run, round_name))
    return RoundStatus(round_name, raters, agreement, flags, *counts, imported.notes, pools)


def _raters(
    study: Study, workspace: Workspace, listed: Sequence[RaterProgress]
) -> Iterator[RaterProgress]:
    """Those whom a back end lists, and then those whose answers came in files."""
    owners = {str(slot): owner for slot, owner in SlotOwners.load(workspace).items()}
    aliases = pseudonyms(workspace)
    people = people_by_pseudonym(workspace)
    tasks = workspace.records(TASKS)
    ratings = study.tables["ratings"]
    ratings = ratings[ratings["status"].isin(["ok", "excluded"])]
    checks = attention_checks(study).set_index("rater")
    asked, failures = (checks[name].to_dict() for name in ("asked", "failed"))

    def completed(one: RaterProgress) -> RaterProgress:
        who = owners.get(one.project, one.rater)
        alias = aliases.get((one.pool, who or ""))
        skips = {tasks[key].item_id: why for key, why in one.skips.items() if key in tasks}
        failed = failures.get(alias, 0)
        passed = asked.get(alias, 0) - failed
        return replace(
            one, rater=who, pseudonym=alias, skips=skips, checks_passed=passed, checks_failed=failed
        )

    online = list(map(completed, listed))
    yield from online
    others = ratings[~ratings["rater"].isin([one.pseudonym for one in online])]
    for alias, own in others.drop_duplicates(["rater", "item_id", "role"]).groupby("rater"):
        if person := people.get(str(alias)):
            seconds = own["seconds"].median()
            yield completed(
                RaterProgress(
                    project=f"{person[0]}-files",
                    pool=person[0],
                    rater=person[1],
                    rated=len(own),
                    skipped=0,
                    waiting=0,
                    seconds=None if pd.isna(seconds) else float(seconds),
                    url="",
                )
            )


def _pools(
    study: Study, workspace: Workspace, round_name: str
) -> Iterator[tuple[str, PoolProgress]]:
    items, required = study.items, list(study.spec.required_questions)
    if (sample := workspace.record(ROUND_SAMPLES, round_name)) is not None:
        items = items[items["group_id"].isin(sample)]
    ratings = study.ratings[study.ratings["question"].isin(required)]
    answers = ratings.groupby(["pool", "item_id", "rater"]).size()
    done = answers.eq(len(required)).groupby(["pool", "item_id"]).sum().to_dict()
    for name, pool in study.spec.pools.items():
        if each := pool.ratings_per_item:
            missing = [max(each - done.get((name, item), 0), 0) for item in items["item_id"]]
            yield name, PoolProgress(len(missing), missing.count(0), int(sum(missing)))
