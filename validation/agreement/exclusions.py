"""Alpha before and after the spec's exclusions, so that none can raise it unseen."""

from dataclasses import dataclass, replace

from venire.study.study import Study
from venire.validation.agreement.of_study import question_data, study_agreement
from venire.validation.agreement.pools import pool_agreement
from venire.validation.stats.estimates import Estimate


@dataclass(frozen=True)
class ExclusionEffect:
    question: str
    pool: str
    before: Estimate  # alpha with the excluded raters and items
    after: Estimate


def exclusion_effects(study: Study) -> list[ExclusionEffect]:
    ratings, norms = study.tables["ratings"], study.tables["norms"]
    ratings = ratings[ratings["status"].isin(["ok", "excluded"]) & ratings["role"].eq("normal")]
    norms = norms[norms["status"].isin(["ok", "excluded"])]
    excluded = [table[table["status"].eq("excluded")] for table in (ratings, norms)]
    touched = {key for rows in excluded for key in zip(rows["question"], rows["pool"], strict=True)}
    # An excluded item may have been rated in several versions or rounds.
    ratings = ratings.drop_duplicates(["item_id", "question", "pool", "rater"], keep="last")
    norms = norms.drop_duplicates(["item_id", "question", "pool"], keep="last")
    effects = []
    for question in study.spec.questions:
        data = replace(
            question_data(study, question),
            ratings=ratings[ratings["question"].eq(question)],
            norms=norms[norms["question"].eq(question)],
        )
        for pool in (pool for pool in study.spec.pools if (question, pool) in touched):
            before = pool_agreement(data, pool, seed=study.spec.seed).alpha
            after = study_agreement(study)[question].pools[pool].alpha
            effects.append(ExclusionEffect(question, pool, before, after))
    return effects
