"""The raters and items of a power analysis: as assumed, or as far as a pilot tells."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from venire.validation.power.answer_scale import AnswerScale
from venire.validation.power.assumptions import Assumptions
from venire.validation.power.from_pilot import Pilot
from venire.validation.power.study_model import PoolModel, StudyModel, pool_pairs
from venire.validation.stats.pool_data import Ratings

DEFAULT_SPREAD = 0.3  # of the scale's span


@dataclass(frozen=True)
class Population:
    """Draws the studies of a power analysis.

    Attributes:
        crowds: By pool, how many people share its items; 0 if all rate every item. By default
            there are two pools, or one if no true r is assumed.
        pilot: With one, each study comes from another model that could have given the pilot.
        given: The names of the assumptions that override the pilot's estimates.
        exact: Take the pilot's estimates as exact.
    """

    assumed: Assumptions
    crowds: dict[str, int] = field(default_factory=dict)
    pilot: Pilot | None = None
    given: tuple[str, ...] = ()
    exact: bool = False

    @cached_property
    def pools(self) -> list[str]:
        return list(self.crowds) or ["a", "b"][: 1 if self.assumed.true_r is None else 2]

    @cached_property
    def model(self) -> StudyModel:
        """As assumed, or with the pilot's estimates taken as exact."""
        if self.pilot:
            return self._from_pilot(self.pilot.estimated)
        assumed = self.assumed
        low, high = assumed.scale
        centre = (low + high) / 2 if assumed.centre is None else assumed.centre
        spread = assumed.spread or DEFAULT_SPREAD * (high - low)
        scale = AnswerScale(assumed.scale, assumed.level, centre, spread)
        count = int(high - low) + 1
        choices = (1 / count,) * count if assumed.level == "nominal" and count > 2 else ()
        pools = {
            name: PoolModel(scale, assumed.alpha, crowd=self.crowds.get(name, 0))
            for name in self.pools
        }
        model = StudyModel(pools, {}, choices)
        return model.assuming(None, assumed.true_r, assumed.leniency_sd, assumed.shift or None)

    @property
    def simulated(self) -> Assumptions:
        """The assumptions, with the leniency that the least reliable pool really gets."""
        weakest = min(self.model.pools.values(), key=lambda pool: pool.alpha)
        leniency_sd = 0 if self.model.choices else round(weakest.leniency_sd, 6)
        return replace(self.assumed, leniency_sd=leniency_sd)

    def study(self, raters: int, items: int, rng: np.random.Generator) -> list[Ratings]:
        """The ratings of each of `pools`."""
        if self.pilot and not self.exact:
            return self._from_pilot(self.pilot.draw(rng)).study(raters, items, rng)
        return self.model.study(raters, items, rng)

    def _from_pilot(self, piloted: StudyModel) -> StudyModel:
        """For pools that the pilot lacks, its least reliable pool and its highest r stand in."""
        assert self.pilot
        weakest = piloted.pools[self.pilot.weakest]
        pools = {
            name: replace(piloted.pools.get(name, weakest), crowd=self.crowds.get(name, 0))
            for name in self.pools
        }
        highest = max(piloted.true_r.values(), default=0)
        true_r = {two: piloted.true_r.get(two, highest) for two in pool_pairs(self.pools)}
        values = {name: getattr(self.assumed, name) for name in self.given}
        return replace(piloted, pools=pools, true_r=true_r).assuming(**values)
