"""How each pool ranks the models that made the outputs, and where two pools' rankings differ."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from venire._util.text import abbreviate_list, pluralize
from venire._util.votes import TIE, A, B
from venire.study.item_parts import models_named
from venire.study.study import Study
from venire.validation.agreement.of_study import question_data
from venire.validation.agreement.pools import encode
from venire.validation.stats.model_ranking import (
    MAX_MODELS,
    ItemModels,
    ModelRank,
    ModelScores,
    RankingContrast,
    bradley_terry,
    contrast_rankings,
    mean_scores,
)
from venire.validation.stats.pool_data import PoolData, Ratings, totals
from venire.validation.stats.sample import Sample


@dataclass(frozen=True)
class PoolRankings:
    """Two pools' rankings of the models, set against each other."""

    pools: tuple[str, str]
    contrast: RankingContrast
    summary: str


@dataclass(frozen=True)
class ModelRankings:
    """The models on one question: by pool, the best first."""

    method: str
    pools: dict[str, list[ModelRank]]
    between: tuple[PoolRankings, ...]
    notes: tuple[str, ...]


def study_rankings(study: Study) -> dict[str, ModelRankings]:
    """By question, for those with an order whose items name their models."""
    found = {}
    for name, question in study.spec.closed_questions.items():
        if question.choices or not ItemModels.of(study.items, bool(question.compare)):
            continue
        encoded = encode(question_data(study, name))
        items = study.items.set_index("item_id").reindex(encoded.item_ids)
        if models := ItemModels.of(items, bool(question.compare)):
            sample = Sample.over(encoded.group, study.spec.seed)
            rated = {pool: data for pool, data in encoded.pools.items() if len(data.items)}
            scores = {pool: pool_scores(sample, models, data) for pool, data in rated.items()}
            found[name] = _rankings(scores, items)
    return found


def pool_scores(sample: Sample, models: ItemModels, pool: PoolData) -> ModelScores:
    size = len(sample.used)
    if len(models.codes) == 2 and isinstance(pool, Ratings):
        halves = 0.5 * (pool.value == TIE)
        for_a, for_b = (totals(pool.item, (pool.value == side) + halves, size) for side in (A, B))
        return bradley_terry(sample, models, for_a, for_b)
    norms, means = pool.summarised(), np.full(size, np.nan)
    means[norms.items] = norms.mean
    return mean_scores(sample, models, means)


def _rankings(scores: dict[str, ModelScores], items: pd.DataFrame) -> ModelRankings:
    contrasts = {
        two: contrast_rankings(*map(scores.__getitem__, two)) for two in combinations(scores, 2)
    }
    between = [PoolRankings(two, one, _in_words(two, one)) for two, one in contrasts.items()]
    method, notes = next(iter(scores.values())).method, []
    if method == "mean score":
        met = items.groupby("model")["group_id"].nunique()
        if len(partial := met.index[met < 0.9 * items["group_id"].nunique()]):
            notes.append(
                f"{abbreviate_list(list(partial))} did not answer every group of items, so their "
                "means rest on other prompts than the rest's."
            )
    ranks = {pool: own.ranks() for pool, own in scores.items()}
    return ModelRankings(method, ranks, tuple(between), tuple(notes))


def _in_words(pools: tuple[str, str], contrast: RankingContrast) -> str:
    first, second = pools
    tau = f"Kendall's tau is {contrast.kendall}"
    if contrast.kendall.low is None:
        return f"{first} and {second}: {tau}; {contrast.kendall.reason}."
    if not contrast.reversed:
        return f"{first} and {second}: {tau}. No two models are shown to be in opposite orders."
    pairs = abbreviate_list([f"{better} above {worse}" for better, worse in contrast.reversed])
    return (
        f"{first} and {second} differ on {pluralize(len(contrast.reversed), 'pair')} of models: "
        f"{first} puts {pairs}, and {second} the reverse. {tau}."
    )


def too_many_models(study: Study) -> list[str]:
    """A note if there are too many to rank."""
    count = len(models_named(study.items))
    note = f"The {count:,} models are not ranked: the most is {MAX_MODELS}."
    return [note] if count > MAX_MODELS else []
