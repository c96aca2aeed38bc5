"""The model of raters behind a power analysis, and studies simulated from it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from math import isfinite, sqrt

import numpy as np

from venire._util.errors import InputError
from venire.validation.stats.alpha import alpha_value
from venire.validation.stats.estimates import Level
from venire.validation.stats.pool_data import Floats, Ints, Ratings
from venire.validation.stats.simulate import simulate_choices, simulate_ratings

DEFAULT_SPREAD = 0.3  # of the scale's span
DEFAULT_LENIENCY = 0.05  # of the scale's span
MAX_LENIENCY = 0.9  # of the SD of all that separates two raters
CALIBRATION_ITEMS = 25_000


@dataclass(frozen=True)
class Assumptions:
    """The raters and items that a study expects. Both pools are taken to be equally reliable.

    Attributes:
        alpha: Krippendorff's alpha among single raters of a pool.
        true_r: the correlation of two pools' true item scores; None for a study with one pool.
        scale: the lowest and highest whole-number answer. Nominal answers are numbered.
        leniency_sd: how far raters' own averages differ, as an SD; by default 5% of the span.
        centre: the mean latent rating, before rounding onto the scale; by default the middle.
        spread: the SD of the latent ratings; by default 30% of the span.
    """

    alpha: float = 0.7
    true_r: float | None = 0.5
    scale: tuple[int, int] = (1, 5)
    level: Level = "ordinal"
    leniency_sd: float | None = None
    centre: float | None = None
    spread: float | None = None

    def __post_init__(self) -> None:
        low, high = self.scale
        rules = {
            "alpha": (0 < self.alpha <= 1, "above 0 and at most 1"),
            "true_r": (self.true_r is None or -1 <= self.true_r <= 1, "from -1 to 1"),
            "scale": (
                low < high and low % 1 == high % 1 == 0 and (self.level != "ratio" or low >= 0),
                "two rising whole numbers, not negative at the ratio level",
            ),
            "leniency_sd": (0 <= (self.leniency_sd or 0) < np.inf, "0 or more"),
            "centre": (isfinite(self.centre or 0), "a number"),
            "spread": (self.spread is None or 0 < self.spread < np.inf, "above 0"),
        }
        for name, (holds, rule) in rules.items():
            if not holds:
                raise InputError(
                    f"The assumed {name} cannot be {getattr(self, name)}.", fix=f"Make it {rule}."
                )


@dataclass(frozen=True)
class Population:
    """Draws studies whose raters agree as far as assumed."""

    assumed: Assumptions

    def study(self, raters: int, items: int, rng: np.random.Generator) -> list[Ratings]:
        """Each pool's ratings, with every rater on every item."""
        true_r = self.assumed.true_r
        if self._choices:
            first = rng.integers(self._choices, size=items)
            kept = rng.random(items) < max(true_r or 0, 0)
            picks = [first, np.where(kept, first, rng.integers(self._choices, size=items))]
            # Two raters agree beyond chance when both know the answer; the others guess.
            knows = sqrt(self.assumed.alpha)
            accuracy = knows + (1 - knows) / self._choices
            answers = [
                simulate_choices(truth, raters, choices=self._choices, accuracy=accuracy, rng=rng)
                for truth in picks
            ]
        else:
            answers = [
                self._rate(truth, raters, self._item_share, self.leniency_sd, rng)
                for truth in _scores(self._score_r, items, rng)
            ]
        return [Ratings.from_matrix(pool) for pool in answers[: 1 if true_r is None else 2]]

    @property
    def leniency_sd(self) -> float:
        """As assumed, unless raters who differ so much could not reach the assumed alpha."""
        wanted = self.assumed.leniency_sd
        if wanted is None:
            wanted = DEFAULT_LENIENCY * self._span
        if self._choices:
            return 0
        return min(wanted, MAX_LENIENCY * self._spread * sqrt(1 - self._item_share))

    @property
    def _span(self) -> int:
        return int(self.assumed.scale[1] - self.assumed.scale[0])

    @property
    def _choices(self) -> int:
        """How many unordered answers there are; 0 where answers can be put on a line."""
        return self._span + 1 if self.assumed.level == "nominal" and self._span > 1 else 0

    @property
    def _spread(self) -> float:
        return self.assumed.spread or DEFAULT_SPREAD * self._span

    @cached_property
    def _item_share(self) -> float:
        """The items' share of the latent variance. Rounding makes it exceed alpha."""

        def alpha_at(share: float) -> float:
            rng = np.random.default_rng(0)
            answers = self._rate(_scores(0, CALIBRATION_ITEMS, rng)[0], 8, share, 0, rng)
            return alpha_value(Ratings.from_matrix(answers), self.assumed.level) or 0

        return _bisect(alpha_at, self.assumed.alpha, 0, 1)

    @cached_property
    def _score_r(self) -> float:
        """The r of the pools' scores before rounding, which weakens it on a short scale."""

        def covariance(r: float) -> float:
            rng = np.random.default_rng(0)
            means = [
                self._rate(truth, 4, self._item_share, 0, rng).mean(axis=0)
                for truth in _scores(r, CALIBRATION_ITEMS, rng)
            ]
            return float(np.cov(means)[0, 1])

        true_r = self.assumed.true_r
        return _bisect(covariance, true_r * covariance(1), -1, 1) if true_r else 0

    def _rate(
        self,
        truth: Floats,
        raters: int,
        share: float,
        leniency_sd: float,
        rng: np.random.Generator,
    ) -> Ints:
        scale, centre = self.assumed.scale, self.assumed.centre
        middle = sum(scale) / 2 if centre is None else centre
        return simulate_ratings(
            middle + self._spread * sqrt(share) * truth,
            raters,
            scale=scale,
            noise=sqrt(self._spread**2 * (1 - share) - leniency_sd**2),
            leniency_sd=leniency_sd,
            rng=rng,
        )


def _scores(r: float, items: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    common, own = rng.normal(size=(2, items))
    return common, r * common + sqrt(1 - r**2) * own


def _bisect(rising: Callable[[float], float], wanted: float, low: float, high: float) -> float:
    for _ in range(11):
        middle = (low + high) / 2
        low, high = (middle, high) if rising(middle) < wanted else (low, middle)
    return high
