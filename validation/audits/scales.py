"""Map judges' scores onto the raters' scale, which error statistics need."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from venire._util.text import pluralize
from venire.validation.agreement.pools import QuestionData
from venire.validation.stats.pool_data import Floats, Mask

Scale = tuple[float, float]

_CUSTOMARY: tuple[Scale, ...] = ((0, 1), (1, 5), (0, 5), (1, 7), (1, 10), (0, 10), (0, 100))
_NINE_POINTS: Scale = (1, 9)  # which nothing in the answers tells from 1 to 10
_SHORT_TOPS = (1, 5, 10)  # where a shorter scale that hides inside the raters' would end
_MAX_OUTSIDE = 0.02  # the share of scores that may lie outside a scale that is still the same


@dataclass
class AlignedScores:
    """One question's judgments, with their values on the raters' scale where that is possible."""

    judgments: pd.DataFrame
    scale: Scale  # the raters'
    unmapped: dict[str, str] = field(default_factory=dict)  # why not, by judge
    dropped: int = 0  # scores that lay far off the scale
    notes: list[str] = field(default_factory=list)


def align_scores(
    question: str, data: QuestionData, of_all: pd.DataFrame, stated: Scale | None
) -> AlignedScores:
    """Map the `foreign` scores from the `stated` scale, or without one check that they fit.

    `of_all` has the scores on every question, because `stated` may be meant for another.
    """
    judgments = of_all[of_all["question"].eq(question)]
    alone = len(of_all.loc[of_all["foreign"], ["question", "judge"]].drop_duplicates()) == 1
    scale = data.scale or _infer_scale(data)
    aligned, values = AlignedScores(judgments, scale), judgments["value"].copy()
    foreign = judgments["foreign"] & (data.level != "nominal")
    by_judge = list(values[foreign].dropna().groupby(judgments["judge"]))
    for judge, column in by_judge:
        scores = column.to_numpy()
        if stated:
            reason = _why_unmappable(scores, stated, scale, data.scale is None, alone)
            span, stated_span = scale[1] - scale[0], stated[1] - stated[0]
            values.loc[column.index] = scale[0] + (scores - stated[0]) * span / stated_span
        elif not (reason := _mismatch(scores, scale)):
            far = column.index[_far_off(scores, scale)]
            values.loc[far] = np.nan
            aligned.dropped += len(far)
            if outside := _count_outside(scores, scale):
                aligned.notes.append(
                    f"{question}: {judge} has {pluralize(outside, 'score')} outside {scale[0]:g} "
                    f"to {scale[1]:g}. {len(far)} lay far off and were set aside; --missing VALUE "
                    "leaves out another."
                )
        if reason:
            aligned.unmapped[str(judge)] = reason
    if stated and by_judge and stated != scale:
        aligned.notes.append(
            f"{question}: scores from {stated[0]:g} to {stated[1]:g} were mapped linearly onto the "
            f"raters' {scale[0]:g} to {scale[1]:g}."
        )
    return replace(aligned, judgments=judgments.assign(value=values))


def _infer_scale(data: QuestionData) -> Scale:
    """The scale on which these ratings were most likely given."""
    ratings = data.ratings["value"].dropna().to_numpy(float)
    if not len(ratings) and data.norms is not None:
        ratings = data.norms["mean"].to_numpy(float)
    least, most = float(ratings.min()), float(ratings.max())
    if most > least and most.is_integer() and most <= 10 and least in (0, 1, -most):
        return least, most
    fitting = (scale for scale in _CUSTOMARY if scale[0] <= least and most <= scale[1])
    scale = next(fitting, (least, most))
    return _NINE_POINTS if scale == (1, 10) and most <= _NINE_POINTS[1] else scale


def _count_outside(scores: Floats, scale: Scale) -> int:
    return int(((scores < scale[0]) | (scores > scale[1])).sum())


def _mismatch(scores: Floats, scale: Scale) -> str | None:
    """Why errors cannot be computed, or None if the scales plainly agree."""
    least, most = float(scores.min()), float(scores.max())
    shorter = 0 <= least < most and any(most <= top <= 0.75 * scale[1] for top in _SHORT_TOPS)
    # Scores outside one end, while the other end is never used, are a shifted scale.
    allowed = _MAX_OUTSIDE * len(scores) if least <= scale[0] and most >= scale[1] else 0
    if not shorter and _count_outside(scores, scale) <= allowed:
        return None
    return (
        f"the judge's scores run from {least:g} to {most:g} and the raters' scale from "
        f"{scale[0]:g} to {scale[1]:g}: state the judge's scale with --judge-scale LOW HIGH"
    )


def _far_off(scores: Floats, scale: Scale) -> Mask:
    """Which scores are codes like 999: further outside the scale than it is long."""
    span = scale[1] - scale[0]
    return (scores < scale[0] - span) | (scores > scale[1] + span)


def _why_unmappable(
    scores: Floats, stated: Scale, scale: Scale, guessed: bool, alone: bool
) -> str | None:
    """Why the `stated` scale may not be mapped onto the raters' for this judge, or None.

    `guessed` says that the raters' scale was inferred, and `alone` that there is no other judge
    or question.
    """
    if stated == scale:
        return None
    nearly_stated = 0 <= stated[1] - scale[1] <= 2 and stated[0] <= scale[0]
    if guessed and (scale == _NINE_POINTS or (scale not in _CUSTOMARY and nearly_stated)):
        return (
            f"the raters kept within {scale[0]:g} to {scale[1]:g}, which may be only part of their "
            "scale: state it with --scale LOW HIGH"
        )
    if not alone and _mismatch(scores, stated) and not _mismatch(scores, scale):
        return (
            f"the judge's scores fit the raters' scale and not the stated {stated[0]:g} to "
            f"{stated[1]:g}: put this judge on this question in a run of its own"
        )
    return None
