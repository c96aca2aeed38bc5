"""Answers as a rounded normal, and the alpha and r that the rounding leaves."""

from dataclasses import dataclass
from functools import cached_property
from math import sqrt

import numpy as np

from venire.validation.stats.distances import ratio_distance
from venire.validation.stats.estimates import Level
from venire.validation.stats.pool_data import Floats

MAX_ANSWERS = 101  # a finer scale is tabulated as if it had this many
# The tables' latent correlations lie closest where alpha rises fastest.
_CORRELATIONS = np.sin(np.linspace(0, np.pi / 2, 49))
_SIGNED = np.concatenate([-_CORRELATIONS[:0:-1], _CORRELATIONS])
_NODES = np.linspace(-5, 5, 500, dtype=np.float64)
_WEIGHTS = np.exp(-(_NODES**2) / 2) / np.exp(-(_NODES**2) / 2).sum()


@dataclass(frozen=True)
class AnswerScale:
    """Rounds a standard normal latent rating onto whole-number answers.

    Rounding weakens agreement, so the latent correlation that gives a wanted alpha or covariance
    is found by numerical integration. Near a gate's threshold, the error of a simulated
    calibration would move the power by several points.
    """

    scale: tuple[int, int]
    level: Level
    centre: float
    spread: float

    def answers(self, latent: Floats) -> Floats:
        return np.clip(np.rint(self.centre + self.spread * latent), *self.scale)

    def alpha(self, correlation: float) -> float:
        """Krippendorff's alpha of raters whose latent ratings correlate so."""
        return float(np.interp(correlation, _CORRELATIONS, self._alphas))

    def correlation_for_alpha(self, alpha: Floats | float) -> Floats:
        return np.asarray(np.interp(alpha, self._alphas, _CORRELATIONS))

    def covariance(self, correlation: float) -> float:
        """The covariance of two answers whose latent ratings correlate so."""
        return float(np.interp(correlation, _CORRELATIONS, self._covariances))

    def correlation_for_covariance(self, covariance: float) -> float:
        return float(np.interp(covariance, self._covariances, _CORRELATIONS))

    def correlation_with(self, other: "AnswerScale", covariance: float) -> float:
        """The latent correlation at which an answer on each scale has this covariance."""
        rising = (self._curves * other._curves) @ _WEIGHTS
        falling = (self._curves * other._curves[:, ::-1]) @ _WEIGHTS
        return float(np.interp(covariance, np.concatenate([falling[:0:-1], rising]), _SIGNED))

    def mean(self, offset: float) -> float:
        """The mean answer when `offset` is added to every latent rating."""
        return float(np.interp(offset, _NODES, self._means))

    def offset_for_mean(self, mean: float) -> float:
        return float(np.interp(mean, self._means, _NODES))

    @cached_property
    def _points(self) -> Floats:
        low, high = self.scale
        return np.linspace(low, high, min(int(high - low) + 1, MAX_ANSWERS), dtype=np.float64)

    def _chances(self, mean: Floats, sd: float) -> Floats:
        """Each answer's probability, one row for each mean of the latent rating."""
        from scipy.special import ndtr

        edges = ((self._points[:-1] + self._points[1:]) / 2 - self.centre) / self.spread
        return np.diff(ndtr((edges - mean[:, None]) / max(sd, 1e-9)), prepend=0, append=1)

    @cached_property
    def _means(self) -> Floats:
        return self._chances(_NODES, 1) @ self._points

    @cached_property
    def _tables(self) -> tuple[Floats, Floats]:
        """For each correlation: alpha, and the centred mean answer at each true score."""
        alphas, curves = [], []
        for correlation in _CORRELATIONS:
            chances = self._chances(sqrt(correlation) * _NODES, sqrt(1 - correlation))
            shares, together = _WEIGHTS @ chances, (chances.T * _WEIGHTS) @ chances
            distance = self._distances(shares)
            expected = max(shares @ distance @ shares, 1e-300)
            alphas.append(1 - (together * distance).sum() / expected)
            curves.append((chances - shares) @ self._points)
        return np.array(alphas), np.array(curves)

    @property
    def _alphas(self) -> Floats:
        return self._tables[0]

    @property
    def _curves(self) -> Floats:
        return self._tables[1]

    @cached_property
    def _covariances(self) -> Floats:
        covariances: Floats = self._curves**2 @ _WEIGHTS
        return covariances

    def _distances(self, shares: Floats) -> Floats:
        if self.level == "ratio":
            return ratio_distance(self._points[:, None], self._points)
        points = np.cumsum(shares) - shares / 2 if self.level == "ordinal" else self._points
        return (points[:, None] - points) ** 2
