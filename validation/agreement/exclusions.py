"""Alpha and the verdicts before and after raters or items were dropped."""

from dataclasses import dataclass, replace

from venire.study.restore import RestoredStudy, restore_dropped
from venire.study.study import Study, once_per_study
from venire.validation.agreement.of_study import question_data, study_agreement
from venire.validation.agreement.pools import pool_agreement
from venire.validation.agreement.rater_quality import attention_checks, excused_raters
from venire.validation.stats.estimates import Comparison, Estimate


@dataclass(frozen=True)
class AlphaChange:
    question: str
    pool: str
    before: Estimate
    after: Estimate


@dataclass(frozen=True)
class VerdictChange:
    question: str
    before: Comparison
    after: Comparison


@dataclass(frozen=True)
class ExclusionEffects:
    """What the card and the report show, for each pool and question that lost answers."""

    alphas: list[AlphaChange]
    verdicts: list[VerdictChange]
    checks: dict[str, tuple[int, int]]  # by excluded rater: attention checks failed, and asked


@once_per_study
def before_exclusions(study: Study) -> RestoredStudy:
    """With every dropped answer, but for those of raters who withdrew."""
    return restore_dropped(study)


@once_per_study
def before_selection(study: Study) -> RestoredStudy:
    """With the answers that the author chose to drop: not those of inattentive raters."""
    excused = excused_raters(study)
    return restore_dropped(study, excused) if excused else before_exclusions(study)


def exclusion_effects(study: Study) -> ExclusionEffects:
    if not study.uses(2):
        return ExclusionEffects(_alphas_of_version_1(study), [], {})
    restored, alphas, verdicts = before_exclusions(study), [], []
    for question, after in study_agreement(study).items():
        before = study_agreement(restored.study)[question]
        touched = set(restored.added.loc[restored.added["question"].eq(question), "pool"])
        alphas += [
            AlphaChange(question, pool, before.pools[pool].alpha, found.alpha)
            for pool, found in after.pools.items()
            if pool in touched
        ]
        verdicts += [
            VerdictChange(question, then, now)
            for then, now in zip(before.between, after.between, strict=True)
            if touched & set(now.pools)
        ]
    checks = {
        row["rater"]: (row["failed"], row["asked"])
        for row in attention_checks(study).to_dict("records")
        if row["rater"] in study.spec.exclude.raters
    }
    return ExclusionEffects(alphas, verdicts, checks)


def _alphas_of_version_1(study: Study) -> list[AlphaChange]:
    """Only what is marked `excluded` is put back, and its items have no groups."""
    ratings, norms = study.tables["ratings"], study.tables["norms"]
    ratings = ratings[ratings["status"].isin(["ok", "excluded"]) & ratings["role"].eq("normal")]
    norms = norms[norms["status"].isin(["ok", "excluded"])]
    excluded = [table[table["status"].eq("excluded")] for table in (ratings, norms)]
    touched = {key for rows in excluded for key in zip(rows["question"], rows["pool"], strict=True)}
    # An excluded item may have been rated in several versions or rounds.
    ratings = ratings.drop_duplicates(["item_id", "question", "pool", "rater"], keep="last")
    norms = norms.drop_duplicates(["item_id", "question", "pool"], keep="last")
    effects = []
    for question in study.spec.closed_questions:
        data = replace(
            question_data(study, question),
            ratings=ratings[ratings["question"].eq(question)],
            norms=norms[norms["question"].eq(question)],
        )
        for pool in (pool for pool in study.spec.pools if (question, pool) in touched):
            before = pool_agreement(data, pool, seed=study.spec.seed).alpha
            after = study_agreement(study)[question].pools[pool].alpha
            effects.append(AlphaChange(question, pool, before, after))
    return effects
