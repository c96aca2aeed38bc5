"""The assumptions of a power analysis, estimated from a pilot's ratings."""

from math import sqrt

import numpy as np

from venire._util.errors import InputError, did_you_mean
from venire.validation.agreement.pools import DEFAULT_THRESHOLDS, QuestionData, encode
from venire.validation.power.population import Assumptions
from venire.validation.stats.estimates import Comparison
from venire.validation.stats.gwet import MAX_STEPS
from venire.validation.stats.mean_reliability import AnswerCoding, ItemMeans
from venire.validation.stats.pool_data import Floats, Norms, PoolData, Ratings, totals


def assumptions_from_pilot(pilot: QuestionData, *, seed: int = 0) -> Assumptions:
    """Assume the hardest case: the least reliable pool, and the two pools that are most alike.

    Set `pilot.pools` to plan for only some of them. A small pilot gives rough estimates.
    """
    encoded = encode(pilot)
    found = encoded.agreement(DEFAULT_THRESHOLDS, seed)
    if not found.pools:
        raise InputError("The pilot has no ratings.", fix="Give assumptions instead.")
    alphas = {}
    for name, pool in found.pools.items():
        if not len(encoded.pools[name].items):
            rated = [other for other, agreement in found.pools.items() if agreement.ratings]
            raise InputError(
                f"The pilot has no ratings of pool '{name}'.", fix=did_you_mean(name, rated)
            )
        if pool.alpha.value is None or pool.alpha.value <= 0:
            cause = pool.alpha.reason if pool.alpha.value is None else "alpha is 0 or less"
            raise InputError(
                f"The pilot shows no agreement to plan with: {cause}.",
                where=f"pool '{name}'",
                fix="Pilot with more raters or a clearer question, or give assumptions instead.",
            )
        alphas[name] = pool.alpha.value
    weakest = min(sorted(alphas), key=lambda name: alphas[name])
    alpha, level = alphas[weakest], found.pools[weakest].level
    true_r = max(map(_true_r, found.between), default=None)
    ratings = encoded.pools[weakest].pairable()
    if isinstance(ratings, Ratings) and level == "nominal" and len(ratings.coded[0]) > 2:
        return Assumptions(alpha, true_r, (1, len(ratings.coded[0])), level)
    ratings, scale = _on_whole_steps(ratings, None if level == "nominal" else pilot.scale)
    if isinstance(ratings, Norms):
        spread = sqrt(ratings.mean.var() + ratings.variance.mean())
        return Assumptions(alpha, true_r, scale, level, 0, float(ratings.mean.mean()), spread)
    centre, spread = _latent_normal(ratings)
    leniency = _leniency_sd(ratings) * spread / float(ratings.value.std())
    return Assumptions(alpha, true_r, scale, level, leniency, centre, spread)


def _true_r(comparison: Comparison) -> float:
    if comparison.r_corrected.value is None:
        raise InputError(
            f"The pilot cannot tell how alike two pools are. {comparison.why}",
            where="pools '{}' and '{}'".format(*comparison.pools),
            fix="Give assumptions instead, or plan for one pool.",
        )
    return comparison.r_corrected.value


def _on_whole_steps(
    pool: PoolData, scale: tuple[float, float] | None
) -> tuple[PoolData, tuple[int, int]]:
    """Simulated raters give whole numbers, so other scales are stretched to fit."""
    answers = pool.mean if isinstance(pool, Norms) else pool.coded[0]
    low, high = scale or (answers.min(), answers.max())
    if isinstance(pool, Norms):
        return pool, (int(np.floor(low)), int(np.floor(max(np.ceil(high), low + 1))))
    step = np.diff(np.union1d(answers, (low, high))).min()
    if step == 1 and low % 1 == high % 1 == 0 and high - low < MAX_STEPS:
        return Ratings(pool.item, np.rint(pool.value), pool.rater), (int(low), int(high))
    top = int(min(np.rint((high - low) / step), MAX_STEPS - 1))
    stretched = np.rint((pool.value - low) / (high - low) * top)
    return Ratings(pool.item, stretched, pool.rater), (0, top)


def _latent_normal(ratings: Ratings) -> tuple[float, float]:
    """The mean and SD of the normal that, rounded onto the scale, gives about these answers."""
    from scipy.special import ndtri

    answers, code = ratings.coded
    below: Floats = np.cumsum(np.bincount(code))[:-1] / len(code)
    edges, depth = (answers[:-1] + answers[1:]) / 2, ndtri(below)
    if len(edges) == 1:
        spread = float(answers[1] - answers[0]) / 2
        return float(edges[0] - spread * depth[0]), spread
    spread, centre = np.polyfit(depth, edges, 1, w=np.sqrt(below * (1 - below))).tolist()
    return centre, spread


def _leniency_sd(ratings: Ratings) -> float:
    """The SD of the rater effect: the variance of the pool's level, minus residual noise."""
    if ratings.rater is None:
        return 0
    means, items = ItemMeans.of(ratings, AnswerCoding()), len(ratings.items)
    weight = totals(ratings.rater, 1 / ratings.counts[ratings.row]) / items
    return sqrt(max(means.level_variance - means.noise.mean() / items, 0) / (weight @ weight))
