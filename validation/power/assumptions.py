"""What a power analysis assumes of the raters, and which designs it tries."""

from dataclasses import dataclass, field
from math import isfinite

import numpy as np

from venire._util.errors import InputError
from venire.validation.stats.bootstrap import MIN_GROUPS
from venire.validation.stats.estimates import Level, Thresholds


@dataclass(frozen=True)
class Assumptions:
    """The raters and items that a study expects.

    From a pilot, these describe its least reliable pool and the two pools that are most alike.

    Attributes:
        alpha: Krippendorff's alpha among single raters of a pool.
        true_r: the correlation of two pools' true item scores; None for a study with one pool.
        scale: the lowest and highest whole-number answer. Nominal answers are numbered.
        leniency_sd: the SD of the raters' own mean answers. By default leniency is a third of the
            variance that separates two raters.
        centre: the mean latent rating, before rounding onto the scale; by default the middle.
        spread: the SD of the latent ratings; by default 30% of the span.
        shift: how far apart two pools' mean answers are.
    """

    alpha: float = 0.7
    true_r: float | None = 0.5
    scale: tuple[int, int] = (1, 5)
    level: Level = "ordinal"
    leniency_sd: float | None = None
    centre: float | None = None
    spread: float | None = None
    shift: float = 0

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
            "shift": (abs(self.shift) < high - low, "smaller than the scale"),
        }
        for name, (holds, rule) in rules.items():
            if not holds:
                raise InputError(
                    f"The assumed {name} cannot be {getattr(self, name)}.", fix=f"Make it {rule}."
                )


@dataclass(frozen=True)
class Targets:
    """The gates to pass, and the designs to try. Of a spec's gates, this holds the strictest."""

    min_alpha: float | None = None
    min_consensus: float | None = None
    lower_bound: bool = False  # whether reliability is judged by its interval's lower end
    divergent: bool = True  # applies to studies with two pools
    thresholds: Thresholds = field(default_factory=Thresholds)
    chance: float = 0.8
    raters: tuple[int, ...] = (3, 5, 8, 12, 20, 40)  # of each item, in each pool
    items: tuple[int, ...] = (25, 50, 100, 200, 400)

    def __post_init__(self) -> None:
        if not 0 < self.chance < 1:
            raise InputError(
                f"The wanted chance cannot be {self.chance}.", fix="Make it between 0 and 1."
            )
        for least in (self.min_alpha, self.min_consensus):
            if least is not None and not 0 <= least <= 1:
                raise InputError(f"A reliability cannot be {least}.", fix="Make it from 0 to 1.")
        if min(self.raters, default=0) < 2 or min(self.items, default=0) < MIN_GROUPS:
            raise InputError(
                "A design is too small for the statistics.",
                fix=f"Try at least 2 raters and {MIN_GROUPS} items.",
            )
