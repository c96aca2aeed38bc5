"""Ranks the models that made the outputs: by Bradley-Terry on votes, or by their mean score."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, Self

import numpy as np
import pandas as pd

from venire.validation.stats.bootstrap import MIN_GROUPS, RESAMPLES, Z95, quotient, tail_share
from venire.validation.stats.estimates import Estimate, undefined
from venire.validation.stats.pool_data import Floats, Ints
from venire.validation.stats.sample import Sample

MAX_MODELS = 100
UNRANKED = "no rated item, or no chain of comparisons, links it to the other models"


@dataclass(frozen=True)
class ItemModels:
    """Which model made each item's output, or each of its two. -1 is none."""

    names: list[str]
    codes: Ints  # one row, or two for sides a and b, by items

    @classmethod
    def of(cls, items: pd.DataFrame, compared: bool) -> Self | None:
        """None unless the items name two models or more, and at most `MAX_MODELS`."""
        columns = items.reindex(columns=["model_a", "model_b"] if compared else ["model"])
        codes, names = pd.factorize(columns.to_numpy(object).T.ravel(), sort=True)
        if not 1 < len(names) <= MAX_MODELS:
            return None
        return cls(list(names), codes.reshape(len(columns.columns), -1))


@dataclass(frozen=True)
class ModelRank:
    """One model's score and place. Rank 1 has the highest score."""

    model: str
    score: Estimate
    rank: int | None
    rank_low: int | None
    rank_high: int | None
    items: int


@dataclass(frozen=True)
class ModelScores:
    """The draws of each model's score. Those of one bootstrap can be compared draw by draw."""

    method: Literal["Bradley-Terry", "mean score"]
    models: ItemModels
    draws: Floats  # models by draws; NaN for a model that has no score
    sample: Sample

    def ranks(self) -> list[ModelRank]:
        """The best first."""
        used, found = self.models.codes[:, self.sample.used], []
        for code, (name, own) in enumerate(zip(self.models.names, self.draws, strict=True)):
            items = int((used == code).any(axis=0).sum())
            if np.isnan(own[0]):
                found.append(ModelRank(name, undefined(UNRANKED), None, None, None, items))
                continue
            seen = self.sample.where((self.models.codes == code).any(axis=0))
            place = seen.estimate(
                np.where(np.isnan(own), np.nan, 1 + (self.draws > own).sum(axis=0))
            )
            ends = (np.floor(place.low or np.nan), np.ceil(place.high or np.nan))
            low, high = (None if np.isnan(end) else int(end) for end in ends)
            found.append(
                ModelRank(name, seen.estimate(own), int(place.value or 0), low, high, items)
            )
        return sorted(found, key=lambda one: one.rank or np.inf)

    @cached_property
    def gaps(self) -> Floats:
        """For every two models, the draws of the first's score less the second's."""
        first, second = np.triu_indices(len(self.draws), 1)
        gaps: Floats = self.draws[first] - self.draws[second]
        return gaps

    @cached_property
    def clear_signs(self) -> Floats:
        """The sign of each gap whose simultaneous 95% interval excludes 0, and else 0."""
        from scipy.special import ndtri

        shown = [
            self.sample.where((self.models.codes == n).any(axis=0)) for n in range(len(self.draws))
        ]
        groups = np.array([one.groups for one in shown])
        fewest = np.minimum(*(groups[side] for side in np.triu_indices(len(groups), 1)))
        tested, signs = np.isfinite(self.gaps[:, 0]) & (fewest >= MIN_GROUPS), np.zeros(len(fewest))
        if tested.any():
            value, errors = self.gaps[tested, 0], self.gaps[tested, 1:] - self.gaps[tested, :1]
            spread = np.maximum(np.sqrt(np.nanmean(errors**2, axis=1)), 1e-9)
            largest = np.abs(np.nan_to_num(errors) / spread[:, None]).max(axis=0)
            widened = np.array([-ndtri(tail_share(int(n))) / Z95 for n in fewest[tested]])
            reach = max(np.quantile(largest, 0.95), Z95) * widened * spread
            signs[tested] = np.sign(value) * (np.abs(value) > reach)
        return signs


@dataclass(frozen=True)
class RankingContrast:
    """How two rankings of the same models differ.

    Attributes:
        reversed: The pairs of models that the first clearly puts in this order, and the second
            clearly in the other.
    """

    kendall: Estimate  # tau-b
    models: int
    reversed: tuple[tuple[str, str], ...]


def bradley_terry(sample: Sample, models: ItemModels, for_a: Floats, for_b: Floats) -> ModelScores:
    """Log-strengths with a mean of 0, from each item's votes for a and b. A tie is half of each.

    Each model also gets at most one virtual tie, spread over its opponents, or one that never lost
    would have no finite score. Only the largest connected set of models is ranked.
    """
    import evalica
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    (a, b), size = models.codes, len(models.names)
    used = sample.where((for_a + for_b > 0) & (a != b) & (np.minimum(a, b) >= 0))
    draws = np.full((size, RESAMPLES + 1), np.nan)
    if not used.size:
        return ModelScores("Bradley-Terry", models, draws, used)
    graph = coo_array((np.ones(used.size), (a[used.used], b[used.used])), (size, size))
    component = connected_components(graph.tocsr(), directed=False)[1]
    ranked = component == np.bincount(component).argmax()
    used = used.where(ranked[a])
    at = np.flatnonzero(used.used)
    cells, cell = np.unique(np.r_[a[at] * size + b[at], b[at] * size + a[at]], return_inverse=True)
    wins = used.resampler.totals(np.r_[at, at], cell, np.r_[for_a[at], for_b[at]])
    winner, loser = np.divmod(cells, size)
    opponents = np.bincount(winner, minlength=size)
    virtual = 0.5 / np.maximum(opponents[winner], opponents[loser])
    index, sides = pd.Index(np.flatnonzero(ranked)), (winner.tolist(), loser.tolist())
    outcomes = [evalica.Winner.X] * len(cells)
    for column, weights in enumerate(wins.T + virtual):
        fit = evalica.bradley_terry(*sides, outcomes, index, weights.tolist(), limit=1000)
        draws[fit.scores.index, column] = np.log(fit.scores.to_numpy())
    # Rounded to what the fit resolves, so that equal models share a rank.
    return ModelScores("Bradley-Terry", models, (draws - draws[ranked].mean(axis=0)).round(5), used)


def mean_scores(sample: Sample, models: ItemModels, scores: Floats) -> ModelScores:
    """Each model's mean over its items, from one score for each item."""
    (model,), size = models.codes, len(models.names)
    used = sample.having(scores).where(model >= 0)
    at = np.flatnonzero(used.used)
    sums, counts = (
        used.resampler.totals(at, model[at], w, size) for w in (scores[at], np.ones(len(at)))
    )
    return ModelScores("mean score", models, quotient(sums, counts).round(12), used)


def contrast_rankings(first: ModelScores, second: ModelScores) -> RankingContrast:
    one, other = np.sign(first.gaps), np.sign(second.gaps)
    both = np.isfinite(one + other)
    one, other = np.where(both, one, 0), np.where(both, other, 0)
    tau = quotient(
        (one * other).sum(axis=0), np.sqrt((one**2).sum(axis=0) * (other**2).sum(axis=0))
    )
    fewer = min(first.sample, second.sample, key=lambda sample: sample.groups)
    kendall = fewer.estimate(tau, -1, 1, "it needs two models that both tell apart")
    names, pairs = first.models.names, np.transpose(np.triu_indices(len(first.draws), 1))
    opposed = np.flatnonzero(first.clear_signs * second.clear_signs < 0)
    ordered = (pairs[at][:: int(first.clear_signs[at])] for at in opposed)
    shared = int(np.isfinite(first.draws[:, 0] + second.draws[:, 0]).sum())
    return RankingContrast(kendall, shared, tuple((names[x], names[y]) for x, y in ordered))
