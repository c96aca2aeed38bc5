"""A round's progress and inter-rater reliability so far, on any back end."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from venire.annotation.assignments.rater_slots import SlotOwners
from venire.annotation.backend import RaterProgress, RoundAnswers
from venire.annotation.importing.importer import import_answers
from venire.specs.loader import SpecFile
from venire.study.assemble import assemble_study
from venire.validation.agreement.of_study import question_data
from venire.validation.agreement.pools import pool_agreement
from venire.validation.agreement.rater_quality import RaterFlag, flag_raters
from venire.validation.stats.estimates import PoolAgreement
from venire.workspace.pseudonyms import pseudonyms
from venire.workspace.store import Workspace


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


def round_status(
    file: SpecFile, dry_run: Workspace, round_name: str, fetched: Sequence[RoundAnswers]
) -> RoundStatus:
    """Import the fetched answers into a dry run, and summarize the round there."""
    file = file.counting(round_name)
    imported = import_answers(file, dry_run, fetched)
    study = assemble_study(file, dry_run)
    owners = {str(slot): owner for slot, owner in SlotOwners.load(dry_run).items()}
    aliases, raters = pseudonyms(dry_run), []
    for one in (one for answers in fetched for one in answers.raters):
        owner = owners[one.project]
        raters.append(replace(one, rater=owner, pseudonym=aliases.get((one.pool, owner or ""))))
    agreement = {
        question: {
            pool: pool_agreement(question_data(study, question), pool, seed=file.spec.seed)
            for pool in file.spec.pools
        }
        for question in file.spec.closed_questions
    }
    flags = tuple(flag_raters(study))
    counts = imported.added, imported.set_aside
    return RoundStatus(round_name, tuple(raters), agreement, flags, *counts, imported.notes)
