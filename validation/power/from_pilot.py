"""The raters and items of a power analysis, estimated from a pilot's ratings."""

from dataclasses import dataclass, replace
from math import sqrt
from typing import Self

import numpy as np

from venire._util.errors import InputError, did_you_mean
from venire.validation.agreement.pools import DEFAULT_THRESHOLDS, Agreement, QuestionData, encode
from venire.validation.power.answer_scale import AnswerScale
from venire.validation.power.assumptions import Assumptions
from venire.validation.power.pilot_pool import PilotPool, draw_within
from venire.validation.power.study_model import PoolPair, StudyModel
from venire.validation.stats.estimates import Comparison, Estimate, Level, widest
from venire.validation.stats.gwet import MAX_STEPS
from venire.validation.stats.mean_reliability import AnswerCoding, ItemMeans
from venire.validation.stats.pool_data import Floats, Ints, Norms, PoolData, Ratings, totals

UNKNOWN_R_SD = 0.4  # where a pilot is too small for an interval


@dataclass(frozen=True)
class Pilot:
    """A pilot's estimates, with their uncertainty."""

    pools: dict[str, PilotPool]
    between: tuple[Comparison, ...]
    choices: tuple[float, ...]  # the shares of three or more unordered answers
    group_size: int
    group_r: float
    step: float  # the size of one simulated step, on the scale that was asked for

    @property
    def weakest(self) -> str:
        return min(sorted(self.pools), key=lambda name: self.pools[name].estimated.alpha)

    @property
    def assumptions(self) -> Assumptions:
        model = self.estimated
        pool, means = model.pools[self.weakest], [each.mean for each in model.pools.values()]
        true_r, scale = max(model.true_r.values(), default=None), pool.scale
        if self.choices:
            return Assumptions(pool.alpha, true_r, scale.scale, scale.level)
        return Assumptions(
            pool.alpha,
            true_r,
            scale.scale,
            scale.level,
            pool.leniency_sd,
            scale.centre,
            scale.spread,
            max(means) - min(means),
        )

    @property
    def estimated(self) -> StudyModel:
        """The raters and items, if the pilot's estimates were exact."""
        pools = {name: pool.estimated for name, pool in self.pools.items()}
        true_r = {two: r.value for two, r in self._true_r.items() if r.value is not None}
        return StudyModel(pools, true_r, self.choices, self.group_size, self.group_r)

    def draw(self, rng: np.random.Generator) -> StudyModel:
        """Raters and items that could have given this pilot."""
        true_r = {
            two: min(max(draw_within(r, UNKNOWN_R_SD, rng), -1), 1)
            for two, r in self._true_r.items()
        }
        usual_r = float(np.mean(list(true_r.values()) or 0))
        pools = {name: pool.draw(usual_r, rng) for name, pool in self.pools.items()}
        return StudyModel(pools, true_r, self.choices, self.group_size, self.group_r)

    def require_r(self, pairs: list[PoolPair]) -> None:
        """Refuse if the pilot cannot give the r of one of these pairs of pools."""
        all_named = set(pairs) <= {frozenset(two.pools) for two in self.between}
        for two in self.between:
            if two.r_corrected.value is None and (frozenset(two.pools) in pairs or not all_named):
                raise InputError(
                    f"The pilot cannot tell how alike two pools are. {two.why}",
                    where="pools '{}' and '{}'".format(*two.pools),
                    fix="Pilot with more raters and items, or assume a true r with --r.",
                )

    def on_scale(self, scale: tuple[int, int]) -> Self:
        """The same raters, asked on another scale."""
        pools = {}
        for name, pool in self.pools.items():
            (low, high), own = pool.scale.scale, pool.scale
            stretch = (scale[1] - scale[0]) / (high - low)
            centre = scale[0] + (own.centre - low) * stretch
            pools[name] = replace(
                pool, scale=AnswerScale(scale, own.level, centre, own.spread * stretch)
            )
        count = scale[1] - scale[0] + 1
        even = (1 / count,) * count if own.level == "nominal" and count > 2 else ()
        return replace(
            self, pools=pools, choices=self.choices if len(self.choices) == count else even, step=1
        )

    @property
    def _true_r(self) -> dict[PoolPair, Estimate]:
        known = (two for two in self.between if two.r_corrected.value is not None)
        return {frozenset(two.pools): widest(two.r_corrected) for two in known}


def estimate_pilot(data: QuestionData, *, seed: int = 0) -> Pilot:
    """Estimate each pool, and every two. Set `data.pools` to plan for only some of them."""
    encoded = encode(data)
    found = encoded.agreement(DEFAULT_THRESHOLDS, seed)
    _require_agreement(found)
    rated = {name: pool.pairable() for name, pool in encoded.pools.items()}
    summarised = any(isinstance(pool, Norms) for pool in rated.values())
    level: Level = "interval" if summarised else data.level
    rated, scale, step = _on_whole_steps(rated, level, data.scale)
    values = np.concatenate([_answers(pool) for pool in rated.values()])
    coding = AnswerCoding.of(level, values, len(encoded.item_ids))
    pools = {}
    for name, pool in rated.items():
        answers = AnswerScale(scale, level, *_latent_normal(pool))
        pools[name] = PilotPool.of(pool, found.pools[name].alpha, answers, coding)
    choices = np.unique(values, return_counts=True)[1] / len(values) if coding.width > 1 else ()
    sizes = np.bincount(encoded.group)
    group_r = np.mean([_group_r(pool, encoded.group, coding) for pool in rated.values()])
    group_size = round(float(sizes @ sizes / sizes.sum()))
    return Pilot(pools, found.between, tuple(choices), group_size, float(group_r), step)


def _require_agreement(found: Agreement) -> None:
    if not found.pools:
        raise InputError("The pilot has no ratings.", fix="Give assumptions instead.")
    for name, pool in found.pools.items():
        if not pool.ratings:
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


def _answers(pool: PoolData) -> Floats:
    return pool.mean if isinstance(pool, Norms) else pool.value


def _on_whole_steps(
    pools: dict[str, PoolData], level: Level, scale: tuple[float, float] | None
) -> tuple[dict[str, PoolData], tuple[int, int], float]:
    """Simulated raters give whole numbers, so other scales are stretched. Also the step's size."""
    answers = np.unique(np.concatenate([_answers(pool) for pool in pools.values()]))
    low, high = scale or (float(answers[0]), float(answers[-1]))
    singles = {name: pool for name, pool in pools.items() if isinstance(pool, Ratings)}
    if len(singles) < len(pools):
        return pools, (int(np.floor(low)), int(np.floor(max(np.ceil(high), low + 1)))), 1
    if level == "nominal":
        first = int(answers[0]) if answers[0] % 1 == 0 else 0
        return (
            {
                name: replace(
                    pool, value=(np.searchsorted(answers, pool.value) + first).astype(float)
                )
                for name, pool in singles.items()
            },
            (first, first + len(answers) - 1),
            1,
        )
    marks = np.union1d(answers, (low, high))
    if not (marks % 1).any() and high - low < MAX_STEPS and np.diff(marks).min() == 1:
        return pools, (int(low), int(high)), 1
    top = int(min(np.rint((high - low) / np.diff(marks).min()), MAX_STEPS - 1))
    step = (high - low) / top
    return (
        {
            name: replace(pool, value=np.rint((pool.value - low) / step))
            for name, pool in singles.items()
        },
        (0, top),
        step,
    )


def _group_r(pool: PoolData, group: Ints, coding: AnswerCoding) -> float:
    """The size of the correlation between the true scores of two items of one group."""
    means, owner = ItemMeans.of(pool, coding), group[pool.items]
    sizes, centred = np.bincount(owner), means.mean - means.mean.mean(axis=0)
    pairs, signal = sizes @ (sizes - 1), float(means.spread.mean() - means.noise.mean())
    if not pairs or signal <= 0:
        return 0
    products = sum((totals(owner, x) ** 2).sum() - x @ x for x in centred.T)
    return min(abs(float(products / pairs)) / signal, 1)


def _latent_normal(ratings: PoolData) -> tuple[float, float]:
    """The mean and SD of the normal that, rounded onto the scale, gives about these answers."""
    from scipy.special import ndtri

    if isinstance(ratings, Norms):
        return float(ratings.mean.mean()), sqrt(ratings.mean.var() + ratings.variance.mean())
    answers, code = ratings.coded
    below: Floats = np.cumsum(np.bincount(code))[:-1] / len(code)
    edges, depth = (answers[:-1] + answers[1:]) / 2, ndtri(below)
    if len(edges) == 1:
        spread = float(answers[1] - answers[0]) / 2
        return float(edges[0] - spread * depth[0]), spread
    spread, centre = np.polyfit(depth, edges, 1, w=np.sqrt(below * (1 - below))).tolist()
    return centre, spread
