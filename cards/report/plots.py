"""The numbers behind the report's small plots. The templates draw them as SVG and CSS."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from venire.validation.agreement.question_agreement import QuestionAgreement
from venire.validation.stats.pool_data import Ints

SCATTER_BINS = 90  # along each axis; items in the same bin share a dot
MOST_BARS = 12


@dataclass(frozen=True)
class Dot:
    x: float  # from 0 to 1 along the scale
    y: float
    items: int
    example: str
    standing: str


@dataclass(frozen=True)
class Scatter:
    dots: list[Dot]
    ticks: list[tuple[float, str]]


@dataclass(frozen=True)
class Histogram:
    of: str  # what is counted
    labels: list[str]
    shares: dict[str, list[float]]  # by pool


def scatter(agreement: QuestionAgreement, first: str, second: str) -> Scatter | None:
    """One pool's item means against the other's."""
    if first not in agreement.means or second not in agreement.means:
        return None
    means = agreement.means[[first, second]].dropna()
    low, high = _span(agreement)
    if means.empty or low == high:
        return None
    bins = ((means - low) / (high - low) * SCATTER_BINS).round().set_axis(["x", "y"], axis=1)
    bins = bins.join(agreement.items.set_index("item_id")["standing"]).reset_index()
    merged = bins.groupby(["x", "y", "standing"])["item_id"].agg(["size", "first"]).reset_index()
    dots = [
        Dot(x / SCATTER_BINS, y / SCATTER_BINS, size, example, standing)
        for x, y, standing, size, example in merged.itertuples(index=False)
    ]
    return Scatter(dots, [(at, f"{low + at * (high - low):.3g}") for at in (0, 0.25, 0.5, 0.75, 1)])


def histogram(agreement: QuestionAgreement) -> Histogram | None:
    """How each pool's answers are spread, or its item means where only norms are known."""
    answers = agreement.answers
    summaries = answers.norms is not None and len(answers.norms) > 0
    if summaries:
        rows = agreement.means.melt(var_name="pool").dropna()
    else:
        rows = answers.ratings[["pool", "value"]]
    if rows.empty:
        return None
    bar, labels = _bars(agreement, rows["value"], summaries)
    pools = rows["pool"].astype("str").to_numpy()
    shares = {
        pool: (np.bincount(own, minlength=len(labels)) / len(own)).tolist()
        for pool in agreement.overall.pools
        if len(own := bar[pools == pool])
    }
    return Histogram("item means" if summaries else "answers", labels, shares)


def _bars(
    agreement: QuestionAgreement, values: pd.Series, continuous: bool
) -> tuple[Ints, list[str]]:
    """Each value's bar, and the bars' labels."""
    if agreement.overall.level == "nominal":
        common = sorted(values.value_counts().index[:MOST_BARS])
        labels = [agreement.answer_names.get(value, f"{value:g}") for value in common]
        bar = pd.Index(common).get_indexer(pd.Index(values))
        return np.where(bar < 0, len(common), bar), labels + ["other"] * bool((bar < 0).any())
    low, high = _span(agreement)
    points = np.unique(values)
    if high - low < MOST_BARS and not (points % 1).any():
        points = np.union1d(points, np.arange(np.ceil(low), high + 0.5))
    if len(points) <= MOST_BARS and not continuous:
        labels = [agreement.answer_names.get(point, f"{point:g}") for point in points]
        return np.searchsorted(points, values), labels
    edges = np.linspace(low, high, 9)
    labels = [f"{start:.3g}–{end:.3g}" for start, end in pairwise(edges)]
    return np.clip(np.searchsorted(edges, values, "right") - 1, 0, len(labels) - 1), labels


def _span(agreement: QuestionAgreement) -> tuple[float, float]:
    values = agreement.answers.ratings["value"]
    return agreement.answers.scale or (float(values.min()), float(values.max()))
