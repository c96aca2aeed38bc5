"""A model of the raters and items with every parameter fixed, and studies simulated from it."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from math import sqrt
from typing import Self

import numpy as np

from venire.validation.power.answer_scale import AnswerScale
from venire.validation.stats.pool_data import Floats, Ints, Ratings

# Leniency's share of the latent variance that separates two raters.
DEFAULT_LENIENCY_SHARE = 1 / 3
MAX_LENIENCY_SHARE = 0.9

PoolPair = frozenset[str]


@dataclass(frozen=True)
class PoolModel:
    """The people from whom a pool's raters are drawn."""

    scale: AnswerScale
    alpha: float
    leniency_share: float = DEFAULT_LENIENCY_SHARE
    agreement_sd: float = 0  # between raters, of each one's alpha with the others
    offset: float = 0  # added to every latent rating
    crowd: int = 0  # how many people share the items; by default all rate every item

    @cached_property
    def item_share(self) -> float:
        """The items' share of the latent variance."""
        return float(self.scale.correlation_for_alpha(self.alpha))

    @property
    def leniency_sd(self) -> float:
        """The SD of the raters' own mean answers."""
        return sqrt(self.scale.covariance(self.leniency_share * (1 - self.item_share)))

    @property
    def mean(self) -> float:
        return self.scale.mean(self.offset)

    def with_leniency(self, sd: float) -> Self:
        """With this SD of leniency, or the largest at which raters still reach the alpha."""
        share = self.scale.correlation_for_covariance(sd**2) / max(1 - self.item_share, 1e-9)
        return replace(self, leniency_share=min(share, MAX_LENIENCY_SHARE))

    def rate(self, scores: Floats, raters: int, rng: np.random.Generator) -> Ratings:
        """Ratings of items with these standard normal true scores."""
        who, alphas = self._recruit(raters, len(scores), rng)
        item_share = self.scale.correlation_for_alpha(alphas)[who]
        leniency = rng.normal(0, sqrt(self.leniency_share), len(alphas))[who]
        noise = rng.normal(0, sqrt(1 - self.leniency_share), who.shape)
        own = np.sqrt(1 - item_share) * (leniency + noise)
        latent = self.offset + np.sqrt(item_share) * scores[:, None] + own
        return _ratings(self.scale.answers(latent), who)

    def choose(self, truth: Ints, shares: Floats, raters: int, rng: np.random.Generator) -> Ratings:
        """Unordered answers. Two raters agree beyond chance when both know; the others guess."""
        who, alphas = self._recruit(raters, len(truth), rng)
        knows = rng.random(who.shape) < np.sqrt(alphas)[who]
        guess = rng.choice(len(shares), who.shape, p=shares)
        return _ratings(np.where(knows, truth[:, None], guess) + float(self.scale.scale[0]), who)

    def _recruit(self, raters: int, items: int, rng: np.random.Generator) -> tuple[Ints, Floats]:
        """Each item's raters, and the alpha that a pool of people like each rater would have."""
        people = max(self.crowd, raters)
        who = np.tile(np.arange(raters), (items, 1))
        if people > raters:
            who = np.sort(rng.random((items, people)).argpartition(raters)[:, :raters])
        if self.agreement_sd < 1e-6 or self.alpha > 1 - 1e-6:
            return who, np.full(people, self.alpha)
        # Two raters' alpha is the product of their loadings, so the mean loading is its root.
        mean = sqrt(self.alpha)
        size = max(mean * (1 - mean) * self.alpha / self.agreement_sd**2 - 1, 0.5)
        return who, rng.beta(mean * size, (1 - mean) * size, people) ** 2


@dataclass(frozen=True)
class StudyModel:
    """Pools of raters, and how their true item scores are related."""

    pools: dict[str, PoolModel]
    true_r: dict[PoolPair, float]
    choices: tuple[float, ...] = ()  # the shares of three or more unordered answers
    group_size: int = 1
    group_r: float = 0  # the correlation of true scores within a group

    def assuming(
        self,
        alpha: float | None = None,
        true_r: float | None = None,
        leniency_sd: float | None = None,
        shift: float | None = None,
    ) -> Self:
        """With the given values for every pool. `shift` lies between one pool and the next."""
        pools = {}
        middle = float(np.mean([pool.mean for pool in self.pools.values()]))
        for place, (name, pool) in enumerate(self.pools.items()):
            if alpha is not None:
                # Raters cannot differ in agreement by more than they disagree.
                room = min((1 - alpha) / max(1 - pool.alpha, 1e-9), 1)
                pool = replace(pool, alpha=alpha, agreement_sd=pool.agreement_sd * room)
            if leniency_sd is not None:
                pool = pool.with_leniency(leniency_sd)
            if shift is not None:
                mean = middle + shift * ((len(self.pools) - 1) / 2 - place)
                pool = replace(pool, offset=pool.scale.offset_for_mean(mean))
            pools[name] = pool
        given = {} if true_r is None else dict.fromkeys(pool_pairs(list(pools)), true_r)
        return replace(self, pools=pools, true_r=self.true_r | given)

    def groups(self, items: int) -> Ints:
        return np.arange(items) // self.group_size

    def study(self, raters: int, items: int, rng: np.random.Generator) -> list[Ratings]:
        """Each pool's ratings, with `raters` on every item."""
        pools, group = self.pools.values(), self.groups(items)
        if self.choices:
            shares = np.array(self.choices)

            def copied(truth: Ints, r: float) -> Ints:
                kept = rng.random(items) < sqrt(max(r, 0))
                return np.where(kept, truth, rng.choice(len(shares), items, p=shares))

            common = copied(rng.choice(len(shares), items, p=shares)[group], self.group_r)
            r = float(np.mean(list(self.true_r.values()) or 1))
            return [pool.choose(copied(common, r), shares, raters, rng) for pool in pools]
        shared, own = rng.normal(size=(2, len(pools), items))
        scores = sqrt(self.group_r) * shared[:, group] + sqrt(1 - self.group_r) * own
        mixed = self._mixing @ scores
        return [pool.rate(row, raters, rng) for pool, row in zip(pools, mixed, strict=True)]

    @cached_property
    def _mixing(self) -> Floats:
        """Turns independent scores into the pools' latent true scores."""
        names = list(self.pools)
        latent = np.eye(len(names))
        for a, b in combinations(range(len(names)), 2):
            true_r = self.true_r.get(frozenset((names[a], names[b])), 0)
            latent[a, b] = latent[b, a] = _latent_r(
                self.pools[names[a]], self.pools[names[b]], true_r
            )
        # Among three pools or more, not all correlations can hold at once.
        values, vectors = np.linalg.eigh(latent)
        mixing: Floats = vectors * np.sqrt(np.maximum(values, 0))
        mixing /= np.linalg.norm(mixing, axis=1, keepdims=True)
        return mixing


def pool_pairs(names: list[str]) -> list[PoolPair]:
    return [frozenset(two) for two in combinations(names, 2)]


def _latent_r(first: PoolModel, second: PoolModel, true_r: float) -> float:
    signal = first.scale.covariance(first.item_share) * second.scale.covariance(second.item_share)
    of_answers = first.scale.correlation_with(second.scale, true_r * sqrt(signal))
    return min(max(of_answers / sqrt(first.item_share * second.item_share), -1), 1)


def _ratings(answers: Floats, who: Ints) -> Ratings:
    items, raters = who.shape
    return Ratings(np.repeat(np.arange(items), raters), answers.ravel(), who.ravel())
