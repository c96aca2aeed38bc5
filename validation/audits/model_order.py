"""Whether a judge ranks the models that made the outputs as each pool does."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from venire._util.votes import TIE, A, B
from venire.validation.agreement.model_rankings import pool_scores
from venire.validation.audits.panel import JudgeRun, Panel
from venire.validation.audits.schema import Row, declare_table
from venire.validation.stats.model_ranking import (
    ItemModels,
    ModelScores,
    bradley_terry,
    contrast_rankings,
    mean_scores,
)
from venire.validation.stats.sample import Sample

RANKINGS = declare_table(
    "rankings", "question judge condition pool", "kendall", extras="models reversed example"
)
MODELS = declare_table(
    "models",
    keys="question judge condition pool model",
    statistics="score score_raters",
    extras="rank rank_raters",
)


def audit_model_order(panel: Panel) -> Iterator[Row]:
    """On the items that both the judge and the pool have answered."""
    compared = panel.finding.votes is not None
    if (panel.nominal and not compared) or not (models := ItemModels.of(panel.items, compared)):
        return

    # Fits are slow, and most judges and pools share their items.
    @cache
    def scores(of: str | JudgeRun, used: bytes) -> ModelScores:
        sample = panel.sample.where(np.frombuffer(used, bool))
        if isinstance(of, JudgeRun):
            return _judge_scores(sample, models, of)
        return pool_scores(sample, models, panel.pools[of].data)

    for run in panel.main.values():
        for name, pool in panel.pools.items():
            shared = panel.sample.having(run.single, pool.mean)
            judge, raters = (scores(of, shared.used.tobytes()) for of in (run, name))
            found, about = contrast_rankings(judge, raters), panel.about(run, pool=name)
            example = " above ".join(found.reversed[0]) if found.reversed else None
            extras = {"models": found.models, "reversed": len(found.reversed), "example": example}
            yield RANKINGS.row(about, shared.size, {"kendall": found.kendall}, extras)
            by_judge = {one.model: one for one in judge.ranks()}
            for rated in raters.ranks():
                own = by_judge[rated.model]
                both = {"score": own.score, "score_raters": rated.score}
                ranks = {"rank": own.rank, "rank_raters": rated.rank}
                yield MODELS.row(about | {"model": rated.model}, rated.items, both, ranks)


def _judge_scores(sample: Sample, models: ItemModels, run: JudgeRun) -> ModelScores:
    if len(models.codes) == 1:
        return mean_scores(sample, models, run.values)
    a, tie, b = run.shares(np.array([A, TIE, B]))
    return bradley_terry(sample, models, a + tie / 2, b + tie / 2)
