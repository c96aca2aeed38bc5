"""One question's raters and judges, as arrays over the same items. NaN is no answer."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from venire.validation.agreement.pools import encode
from venire.validation.agreement.questions import QuestionAgreement
from venire.validation.audits.rows import Sample, undefined
from venire.validation.audits.scales import Scale
from venire.validation.stats.data import Floats, Ints, Norms, Ratings, totals
from venire.validation.stats.estimates import Estimate
from venire.validation.stats.resampling import RESAMPLES, quotient

MOST_RATERS, DEALT_SEATS = 30, 12
CROSSED = "variant and category"
ONLY_NORMS = "this pool is known only by its norms, so there are no single raters to compare with"


@dataclass(frozen=True)
class PoolMatrix:
    mean: Floats
    count: Floats
    variance: Floats  # within each item
    ratings: Ratings | None
    seats: Floats  # a row for each rater, or for each of an item's ratings where raters vary

    def held_out(self, least: int) -> Iterator[tuple[Floats, Floats]]:
        """Each seat's ratings and the mean of the others, on items with `least` ratings."""
        others = np.where(self.count >= least, self.count - 1, np.nan)
        for seat in self.seats:
            yield seat, (self.mean * self.count - seat) / others

    def why_alone(self, least: int) -> str:
        """Why no rater can be held out."""
        few = f"it needs items with {least} ratings or more, and answers that vary"
        return ONLY_NORMS if self.ratings is None else few


@dataclass(frozen=True, eq=False)
class Run:
    """One judge under one condition."""

    judge: str
    condition: str
    origin: str | None
    language: str | None
    persona: str | None
    examples: str | None
    values: Floats  # the mean of each item's samples
    single: Floats  # its first sample, to set beside single raters
    second: Floats
    unmapped: str | None  # why errors cannot be computed

    @property
    def keys(self) -> dict[str, str]:
        return {"judge": self.judge, "condition": self.condition}

    @property
    def steering(self) -> tuple[bool, bool, bool]:
        """Sorts the plainest condition first."""
        named = self.condition.casefold().startswith(("neutral", "default"))
        return bool(self.examples), bool(self.persona), not named

    def on_scale(self, figures: Mapping[str, Estimate]) -> dict[str, Estimate]:
        """These figures, withheld unless the judge shares the raters' scale."""
        return dict.fromkeys(figures, undefined(self.unmapped)) if self.unmapped else dict(figures)


@dataclass(frozen=True)
class Panel:
    question: str
    finding: QuestionAgreement
    scale: Scale
    ids: pd.Index
    groups: Ints
    pools: dict[str, PoolMatrix]
    runs: list[Run]
    seed: int

    @cached_property
    def sample(self) -> Sample:
        return Sample.over(self.groups, self.seed)

    @property
    def nominal(self) -> bool:
        return self.finding.overall.level == "nominal"

    @cached_property
    def main(self) -> dict[str, Run]:
        """Each judge's first neutral condition. Its best one would flatter it."""
        found: dict[str, Run] = {}
        for run in sorted(self.runs, key=lambda run: run.steering):
            found.setdefault(run.judge, run)
        return {run.judge: found[run.judge] for run in self.runs}

    @cached_property
    def facets(self) -> dict[str, pd.Series]:
        found = {name: labels.reindex(self.ids) for name, labels in self.finding.facets.items()}
        if "variant" in found and "category" in found:
            found[CROSSED] = found["variant"] + ", " + found["category"]
        return found

    def runs_by(self, facet: str) -> list[Run]:
        """The finest split is for the main conditions alone: it would double the work."""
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
    question: str,
    finding: QuestionAgreement,
    scale: Scale,
    rows: pd.DataFrame,
    unmapped: Mapping[str, str],
) -> Panel:
    """`rows` are the question's judgments, and `unmapped` the judges on another scale."""
    encoded = encode(finding.answers)
    ids, seed = encoded.item_ids, finding.seed
    pools = {name: _pool(data, len(ids), seed) for name, data in encoded.pools.items()}
    rated = {name: pool for name, pool in pools.items() if pool.count.any()}
    placed = rows.assign(at=ids.get_indexer(pd.Index(rows["item_id"])))
    runs = [
        _run(own, len(ids), unmapped)
        for _, own in placed.groupby(["judge", "condition"], sort=False)
    ]
    return Panel(question, finding, scale, ids, encoded.group, rated, runs, seed)


def average(draws: Iterable[Floats]) -> Floats:
    """The draws of the mean of those statistics that are defined."""
    defined = np.array([own for own in draws if np.isfinite(own[0])]).reshape(-1, RESAMPLES + 1)
    return quotient(np.nansum(defined, axis=0), np.isfinite(defined).sum(axis=0))


def _pool(data: Ratings | Norms, size: int, seed: int) -> PoolMatrix:
    norms = data if isinstance(data, Norms) else data.summarised()
    mean, variance, count = np.full(size, np.nan), np.full(size, np.nan), np.zeros(size)
    mean[norms.items], variance[norms.items] = norms.mean, norms.variance
    count[norms.items] = norms.counts
    if isinstance(data, Norms) or not len(data.item):
        return PoolMatrix(mean, count, variance, None, np.zeros((0, size)))
    raters, seat = np.unique(data.item if data.rater is None else data.rater, return_inverse=True)
    steady = len(raters) <= MOST_RATERS and 2 * len(seat) >= len(raters) * len(norms.items)
    if data.rater is None or not steady:
        dealt = np.lexsort((np.random.default_rng(seed).random(len(seat)), data.item))
        seat[dealt] = np.arange(len(seat)) - np.searchsorted(data.item, data.item)
        # A seat that only a few items fill would weigh as much as a full one.
        kept = seat < min(DEALT_SEATS, max(3, int(np.median(norms.counts))))
    else:
        kept = np.ones(len(seat), bool)
    seats = np.full((seat[kept].max() + 1, size), np.nan)
    seats[seat[kept], data.item[kept]] = data.value[kept]
    return PoolMatrix(mean, count, variance, data, seats)


def _run(rows: pd.DataFrame, size: int, unmapped: Mapping[str, str]) -> Run:
    read = rows[["at", "sample", "value"]].dropna().sort_values(["at", "sample"])
    at, value = read["at"].to_numpy(), read["value"].to_numpy()
    turn = np.arange(len(at)) - np.searchsorted(at, at)
    samples = np.full((2, size), np.nan)
    samples[turn[turn < 2], at[turn < 2]] = value[turn < 2]
    mean = quotient(totals(at, value, size), np.bincount(at, minlength=size))
    first = rows.iloc[0]
    origin, language, persona, examples = (
        None if pd.isna(first[name]) else str(first[name])
        for name in ("origin", "language", "persona", "examples")
    )
    return Run(
        *(first["judge"], first["condition"], origin, language, persona, examples),
        values=mean,
        single=samples[0],
        second=samples[1],
        unmapped=unmapped.get(first["judge"]),
    )
