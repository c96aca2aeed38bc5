"""Whether a judge answers on the raters' scale. Errors mean nothing if it does not."""

import numpy as np
from numpy.typing import NDArray

from venire.validation.stats.data import Floats

Scale = tuple[float, float]

_CUSTOMARY: tuple[Scale, ...] = ((0, 1), (1, 5), (0, 5), (1, 7), (1, 10), (0, 10), (0, 100))
_SHORT_TOPS = (1, 5, 10)  # where a shorter scale that hides inside the raters' would end
_STRAYS = 0.02  # the share of scores that may lie outside a scale that is still the same


def scale_behind(ratings: Floats) -> Scale:
    """The scale on which these ratings were most likely given."""
    least, most = float(ratings.min()), float(ratings.max())
    if most > least and most.is_integer() and most <= 10 and least in (0, 1, -most):
        return least, most
    fitting = (scale for scale in _CUSTOMARY if scale[0] <= least and most <= scale[1])
    return next(fitting, (least, most))


def strays(scores: Floats, scale: Scale) -> int:
    return int(((scores < scale[0]) | (scores > scale[1])).sum())


def mismatch(scores: Floats, scale: Scale) -> str | None:
    """Why errors cannot be computed, or None if the scales plainly agree."""
    least, most = float(scores.min()), float(scores.max())
    shorter = 0 <= least < most and any(most <= top <= 0.75 * scale[1] for top in _SHORT_TOPS)
    # Strays at one end, while the other end is never used, are a shifted scale.
    allowed = _STRAYS * len(scores) if least <= scale[0] and most >= scale[1] else 0
    if not shorter and strays(scores, scale) <= allowed:
        return None
    return (
        f"the judge's scores run from {least:g} to {most:g} and the raters' scale from "
        f"{scale[0]:g} to {scale[1]:g}: state the judge's scale with --judge-scale LOW HIGH"
    )


def far_off(scores: Floats, scale: Scale) -> NDArray[np.bool_]:
    """Codes like 999, which lie further outside the scale than it is long."""
    span = scale[1] - scale[0]
    return (scores < scale[0] - span) | (scores > scale[1] + span)


def doubt_about(scores: Floats, own: Scale, scale: Scale, guessed: bool, alone: bool) -> str | None:
    """Why the stated scale `own` may not be mapped onto the raters' for this judge."""
    if own == scale:
        return None
    if guessed and scale not in _CUSTOMARY and 0 <= own[1] - scale[1] <= 2 and own[0] <= scale[0]:
        return (
            f"the raters used {scale[0]:g} to {scale[1]:g}, which may be only part of their "
            "scale: state it with --scale LOW HIGH"
        )
    if not alone and mismatch(scores, own) and not mismatch(scores, scale):
        return (
            f"the judge's scores fit the raters' scale and not the stated {own[0]:g} to "
            f"{own[1]:g}: audit it in a run of its own"
        )
    return None


def mapped(scores: Floats, own: Scale, onto: Scale) -> Floats:
    """Linearly, so that the two scales' ends meet."""
    return onto[0] + (scores - own[0]) * (onto[1] - onto[0]) / (own[1] - own[0])
