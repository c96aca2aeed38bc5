"""One question's raters and judges, as arrays over the same items. NaN is no answer."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from venire._util.votes import ORDERS
from venire.validation.agreement.pools import encode
from venire.validation.agreement.question_agreement import QuestionAgreement
from venire.validation.audits.pool_noise import noise_terms
from venire.validation.audits.scales import AlignedScores, Scale
from venire.validation.stats.bootstrap import RESAMPLES, quotient
from venire.validation.stats.estimates import Estimate, undefined
from venire.validation.stats.new_raters import MIN_RATERS, RaterFolds
from venire.validation.stats.pool_data import Floats, Ints, Mask, Norms, PoolData, Ratings, totals
from venire.validation.stats.sample import Sample

MAX_RATERS, MAX_PSEUDO_RATERS = 30, 12
EPSILON = 0.2  # the alt-test's allowance for a judge, where raters are experts
CROSSED = "variant and category"
ONLY_NORMS = "this pool is known only by its norms, so there are no single raters to compare with"


@dataclass(frozen=True)
class PoolMatrix:
    """One pool's mean, count and variance on each item, and its single ratings."""

    mean: Floats
    count: Floats
    variance: Floats  # within each item
    noise: Floats  # per item; its mean is the part of the means' variance that is noise
    ratings: Ratings | None
    seats: Floats  # raters by items; pseudo-raters where raters are many, sparse or unknown
    data: PoolData

    @cached_property
    def folds(self) -> RaterFolds | None:
        """The raters as the jackknife leaves them out; None where they are unknown."""
        if self.ratings is None or self.ratings.rater is None:
            return None
        return RaterFolds.of(self.ratings)

    @cached_property
    def means_without(self) -> Floats:
        """Folds by items: the pool's mean without each fold of its raters."""
        assert self.ratings is not None
        assert self.folds is not None
        shape = self.folds.count, len(self.mean)
        cell, cells = self.folds.fold * shape[1] + self.ratings.item, shape[0] * shape[1]
        sums = totals(cell, self.ratings.value, cells).reshape(shape)
        counts = np.bincount(cell, minlength=cells).reshape(shape)
        return quotient(sums.sum(axis=0) - sums, self.count - counts)

    @cached_property
    def noise_without(self) -> Floats:
        """Folds by items: `noise` without each fold of the raters."""
        assert self.ratings is not None
        assert self.folds is not None
        rests = (self.ratings.where(self.folds.fold != one) for one in range(self.folds.count))
        return np.array([noise_terms(rest, len(self.mean)) for rest in rests])

    @property
    def has_jackknife(self) -> bool:
        """Whether the noise can still be told without one of the raters."""
        if self.folds is None or self.folds.count < MIN_RATERS:
            return False
        return bool(np.isfinite(self.noise_without).any(axis=1).all())

    @property
    def repeats_ratings(self) -> bool:
        """Whether some single rating has another to be compared with."""
        return self.ratings is not None and bool((self.count >= 2).any())

    def held_out(self, least: int) -> Iterator[tuple[Floats, Floats]]:
        """Each rater's ratings and the mean of the others, on items with `least` ratings."""
        others = np.where(self.count >= least, self.count - 1, np.nan)
        for rater in self.seats:
            yield rater, (self.mean * self.count - rater) / others

    def why_alone(self, least: int) -> str:
        """Why no rater can be left out."""
        few = f"it needs items with {least} ratings or more, and answers that vary"
        return ONLY_NORMS if self.ratings is None else few


@dataclass(frozen=True, eq=False)
class JudgeRun:
    """One judge's scores under one condition."""

    judge: str
    condition: str
    origin: str | None
    language: str | None
    persona: str | None
    examples: str | None  # the design of few-shot examples
    values: Floats  # the mean of each item's samples
    single: Floats  # its first sample, to compare with single raters
    second: Floats  # its second sample
    unmapped: str | None  # why errors cannot be computed
    by_order: Floats  # its first sample in the order `a,b`, in `b,a`, and in an unknown order

    def shares(self, answers: Floats) -> Floats:
        """Answers by items: the share of the orders in which it gave each; 0 without an answer."""
        given = (self.by_order == answers[:, None, None]).sum(axis=1)
        shares: Floats = given / np.maximum(np.isfinite(self.by_order).sum(axis=0), 1)
        return shares

    @property
    def keys(self) -> dict[str, str]:
        return {"judge": self.judge, "condition": self.condition}

    @property
    def steering(self) -> tuple[bool, bool, bool]:
        """A sort key that puts the most neutral condition first."""
        named = self.condition.casefold().startswith(("neutral", "default"))
        return bool(self.examples), bool(self.persona), not named

    def on_scale(self, figures: Mapping[str, Estimate]) -> dict[str, Estimate]:
        """These statistics, withheld unless the judge shares the raters' scale."""
        return dict.fromkeys(figures, undefined(self.unmapped)) if self.unmapped else dict(figures)


@dataclass(frozen=True)
class Panel:
    """The input of an audit: one question's pools and judge runs, aligned on the items `ids`."""

    question: str
    finding: QuestionAgreement  # the raters' own agreement
    scale: Scale
    ids: pd.Index
    groups: Ints
    pools: dict[str, PoolMatrix]
    runs: list[JudgeRun]
    seed: int
    items: pd.DataFrame  # their texts and models, as far as they are known
    epsilon: float = EPSILON

    @cached_property
    def sample(self) -> Sample:
        return Sample.over(self.groups, self.seed)

    @property
    def nominal(self) -> bool:
        return self.finding.answers.level == "nominal"

    @cached_property
    def main(self) -> dict[str, JudgeRun]:
        return main_runs(self.runs)

    @cached_property
    def facets(self) -> dict[str, pd.Series]:
        """Each item's label, by the name of a split such as variant or category."""
        found = {name: labels.reindex(self.ids) for name, labels in self.finding.facets.items()}
        if "variant" in found and "category" in found:
            found[CROSSED] = found["variant"] + ", " + found["category"]
        return found

    def agreement_rate(self, sample: Sample, draws: Floats) -> Estimate:
        # Many votes share a prompt, and a margin that counts only prompts would hide everything.
        return sample.rate(draws) if self.finding.votes is None else sample.share(draws)

    def about(self, run: JudgeRun, **keys: str) -> dict[str, str]:
        """The keys of a row on this question and run."""
        return {"question": self.question, **run.keys, **keys}

    def is_headline(self, run: JudgeRun, by: str) -> bool:
        """Whether the summary speaks of this run's row: a main condition, on all items."""
        return not by and run is self.main[run.judge]

    def skipped(self, run: JudgeRun, rated: Mask) -> Mask:
        """The rated items that have no score, except in splits that the judge was never given."""
        answered = np.isfinite(run.values)
        if (split := self.facets.get("split")) is not None and answered.any():
            rated = rated & split.isin(split[answered]).to_numpy()
        return np.asarray(rated & ~answered)

    def runs_by(self, facet: str) -> list[JudgeRun]:
        """The runs to split by this facet. The crossed one, being slow, gets only the main runs."""
        return list(self.main.values()) if facet == CROSSED else self.runs

    @property
    def pairs(self) -> list[tuple[str, str]]:
        return list(combinations(self.pools, 2))

    def is_low(self, values: Floats) -> Floats:
        """1 in the lowest quarter of the scale: 1 and 2 on a scale from 1 to 5."""
        return (values <= self.scale[0] + (self.scale[1] - self.scale[0]) / 4 + 1e-9).astype(float)

    def is_top(self, values: Floats) -> Floats:
        return (values >= self.scale[1] - 1e-9).astype(float)


def make_panel(
    question: str, agreement: QuestionAgreement, aligned: AlignedScores, items: pd.DataFrame
) -> Panel:
    encoded = encode(agreement.answers)
    ids, seed = encoded.item_ids, agreement.seed
    pools = {name: _pool(data, len(ids), seed) for name, data in encoded.pools.items()}
    rated = {name: pool for name, pool in pools.items() if pool.count.any()}
    runs = judge_runs(aligned, ids, agreement.answers.level == "nominal")
    return Panel(
        question,
        agreement,
        aligned.scale,
        ids,
        encoded.group,
        rated,
        runs,
        seed,
        items.reindex(ids),
    )


def has_many_pools(panels: Mapping[str, Panel]) -> bool:
    """Too many for a screen to show one by one."""
    return any(len(panel.pools) > 8 for panel in panels.values())


def judge_runs(aligned: AlignedScores, ids: pd.Index, nominal: bool) -> list[JudgeRun]:
    rows = aligned.judgments
    if not nominal:  # the two orders are then two samples
        rows = rows.assign(order=None)
    placed = rows.assign(at=ids.get_indexer(pd.Index(rows["item_id"])))
    return [
        _run(own, len(ids), aligned.unmapped)
        for _, own in placed.groupby(["judge", "condition"], sort=False)
    ]


def main_runs(runs: Sequence[JudgeRun]) -> dict[str, JudgeRun]:
    """Each judge's first neutral condition. Its best one would flatter it."""
    found: dict[str, JudgeRun] = {}
    for run in sorted(runs, key=lambda run: run.steering):
        found.setdefault(run.judge, run)
    return {run.judge: found[run.judge] for run in runs}


def mean_of_draws(statistics: Iterable[tuple[Floats, int]]) -> Floats:
    """The draws of the mean of the defined statistics, each given with its number of items.

    That is its weight, or a rater who left after three items would count like a full one.
    """
    defined = [(draws, items) for draws, items in statistics if np.isfinite(draws[0])]
    values = np.array([draws for draws, _ in defined]).reshape(-1, RESAMPLES + 1)
    weights = np.array([items for _, items in defined], float)[:, None] * np.isfinite(values)
    return quotient(np.nansum(values * weights, axis=0), weights.sum(axis=0))


def _pool(data: PoolData, size: int, seed: int) -> PoolMatrix:
    norms = data.summarised()
    mean, variance, count = np.full(size, np.nan), np.full(size, np.nan), np.zeros(size)
    mean[norms.items], variance[norms.items] = norms.mean, norms.variance
    count[norms.items] = norms.counts
    noise = noise_terms(data, size)
    if isinstance(data, Norms) or not len(data.item):
        return PoolMatrix(mean, count, variance, noise, None, np.zeros((0, size)), data)
    raters, row = np.unique(data.item if data.rater is None else data.rater, return_inverse=True)
    crossed = len(raters) <= MAX_RATERS and 2 * len(row) >= len(raters) * len(norms.items)
    kept: Mask = np.ones(len(row), bool)
    if data.rater is None or not crossed:
        # Each item's ratings are assigned at random to pseudo-raters.
        shuffled = np.lexsort((np.random.default_rng(seed).random(len(row)), data.item))
        row[shuffled] = np.arange(len(row)) - np.searchsorted(data.item, data.item)
        # A pseudo-rater whom only a few items fill would add time, and little else.
        kept = row < min(MAX_PSEUDO_RATERS, max(3, int(np.median(norms.counts))))
    matrix = np.full((row[kept].max() + 1, size), np.nan)
    matrix[row[kept], data.item[kept]] = data.value[kept]
    return PoolMatrix(mean, count, variance, noise, data, matrix, data)


def _run(rows: pd.DataFrame, size: int, unmapped: Mapping[str, str]) -> JudgeRun:
    read = (
        rows[["at", "sample", "value", "order"]]
        .dropna(subset="value")
        .sort_values(["at", "sample"])
    )
    at, value = read["at"].to_numpy(), read["value"].to_numpy()
    nth = np.arange(len(at)) - np.searchsorted(at, at)
    samples = np.full((2, size), np.nan)
    samples[nth[nth < 2], at[nth < 2]] = value[nth < 2]
    mean = quotient(totals(at, value, size), np.bincount(at, minlength=size))
    by_order, firsts = np.full((3, size), np.nan), read.drop_duplicates(["at", "order"])
    order = pd.Index(ORDERS).get_indexer(pd.Index(firsts["order"]))  # -1, the last row, if unknown
    by_order[order, firsts["at"]] = firsts["value"]
    first = rows.iloc[0]
    labels = ("judge", "condition", "origin", "language", "persona", "examples")
    about: dict[str, Any] = {k: None if pd.isna(first[k]) else str(first[k]) for k in labels}
    why = unmapped.get(about["judge"])
    return JudgeRun(
        **about, values=mean, single=samples[0], second=samples[1], unmapped=why, by_order=by_order
    )
