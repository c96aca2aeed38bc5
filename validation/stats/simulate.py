"""Simulated raters, for rehearsals and for testing the statistics."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def simulate_ratings(
    scores: ArrayLike,
    raters: int,
    *,
    scale: tuple[float, float],
    noise: float,
    leniency_sd: float = 0.0,
    rng: np.random.Generator,
) -> NDArray[np.int64]:
    """Whole-number answers on a scale, one row per rater and one column per item.

    Args:
        scores: each item's true score, in scale points.
        noise: SD of the error in each single answer, in scale points.
        leniency_sd: SD of the offset that a rater adds to all their answers.
    """
    truth = np.asarray(scores, dtype=float)
    leniency = rng.normal(0, leniency_sd, (raters, 1))
    latent = truth + leniency + rng.normal(0, noise, (raters, len(truth)))
    return np.asarray(np.clip(np.rint(latent), *scale), np.int64)


def simulate_choices(
    truth: ArrayLike, raters: int, *, choices: int, accuracy: float, rng: np.random.Generator
) -> NDArray[np.int64]:
    """Picks among `choices` options numbered from 0, one row per rater and one column per item.

    A rater picks the item's option in `truth` with chance `accuracy`, or else any other.
    """
    right = np.asarray(truth, dtype=np.int64)
    shape = (raters, len(right))
    wrong = (right + rng.integers(1, max(choices, 2), shape)) % choices
    return np.where(rng.random(shape) < accuracy, right, wrong)
