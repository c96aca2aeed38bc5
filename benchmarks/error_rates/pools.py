"""How often intervals cover the truth, and how often each verdict on two pools comes."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from venire.validation.stats.alpha import alpha, alpha_value
from venire.validation.stats.bootstrap import Resampler
from venire.validation.stats.estimates import Thresholds
from venire.validation.stats.pool_data import Ratings
from venire.validation.stats.simulate import simulate_ratings
from venire.validation.stats.verdict import compare

from .tables import print_table

ORDERS = ("divergent", "partly different", "alike", "unreliable")
LEVELS = ("shifted", "equivalent")
VERDICTS = (*ORDERS, *LEVELS, "similar")
POPULATION = 300_000


@dataclass(frozen=True)
class Raters:
    raters: int = 5
    noise: float = 0.7
    leniency_sd: float = 0.0
    offset: float = 0.0
    per_item: int | None = None  # each item goes to this many of the raters
    taste: float = 0.0  # SD of each rater's liking for one trait of the items
    known: bool = True

    def rate(self, scores, trait, scale, rng):
        rows = [
            simulate_ratings(
                scores + self.offset + rng.normal(0, self.taste) * trait,
                1,
                scale=scale,
                noise=self.noise,
                leniency_sd=self.leniency_sd,
                rng=rng,
            )
            for _ in range(self.raters)
        ]
        answers = np.concatenate(rows).astype(float)
        if self.per_item:
            answers[rng.random(answers.shape).argsort(axis=0) >= self.per_item] = np.nan
        ratings = Ratings.from_matrix(answers)
        return ratings if self.known else replace(ratings, rater=None)


@dataclass(frozen=True)
class Scenario:
    """True scores have an SD of 1 around the middle of the scale."""

    first: Raters = Raters()
    second: Raters | None = None  # by default like the first
    r: float = 1.0
    items: int = 300
    scale: tuple[int, int] = (1, 5)
    level: str = "ordinal"
    group_size: int = 1  # the items of a group have the same true scores

    @property
    def group(self):
        return np.arange(self.items) // self.group_size

    def true_scores(self, rng):
        """Each pool's true scores, and the trait of the items that raters have tastes for."""
        common, own, trait = rng.normal(size=(3, self.items))[:, self.group]
        other = self.r * common + np.sqrt(1 - self.r**2) * own
        middle = sum(self.scale) / 2
        return (middle + common, middle + other), trait

    def rate(self, scores, trait, rng):
        return (
            self.first.rate(scores[0], trait, self.scale, rng),
            (self.second or self.first).rate(scores[1], trait, self.scale, rng),
        )

    def draw(self, rng):
        return self.rate(*self.true_scores(rng), rng)

    def compare(self, pools):
        return compare(("a", "b"), pools, self.group, self.level, self.scale, Thresholds(), 0)


CROWD = Raters(raters=150, noise=1.0, leniency_sd=0.4, per_item=5)
COVERAGE = {
    "ordinal": Scenario(r=0.5),
    "interval": Scenario(r=0.5, level="interval"),
    "ratio": Scenario(r=0.5, level="ratio"),
    "nominal": Scenario(Raters(noise=0.5), r=0.8, level="nominal"),
    "ordinal, skewed": Scenario(Raters(offset=1.8), r=0.5),
    "ordinal, 3 of 30 raters per item": Scenario(Raters(raters=30, per_item=3), r=0.5),
    "ordinal, items in groups of 4": Scenario(r=0.5, group_size=4),
    "ordinal, 22 items": Scenario(r=0.5, items=22),
}
ONE_POPULATION = {
    "clean": Scenario(),
    "noisy": Scenario(Raters(noise=1.7)),
    "very noisy": Scenario(Raters(noise=3.5)),
    "lenient raters, SD 0.5": Scenario(Raters(leniency_sd=0.5)),
    "leniency SD 0.1 against 0.8": Scenario(Raters(leniency_sd=0.1), Raters(leniency_sd=0.8)),
    "5 experts against 150 sparse raters": Scenario(Raters(noise=0.5, leniency_sd=0.4), CROWD),
    "3 + 3 raters": Scenario(Raters(raters=3, leniency_sd=0.4)),
    "5 against 30 raters": Scenario(Raters(leniency_sd=0.4), Raters(raters=30, leniency_sd=0.4)),
    "22 items": Scenario(Raters(leniency_sd=0.4), items=22),
    "nominal": Scenario(Raters(noise=0.5, leniency_sd=0.2), level="nominal"),
    "strong personal tastes": Scenario(Raters(taste=0.8)),
    "strong personal tastes, 3 + 3 raters": Scenario(Raters(raters=3, taste=0.8)),
    "lenient raters, not identified": Scenario(Raters(leniency_sd=0.5, known=False)),
}
SAME_ORDER = {
    "harsher by 0.3": Scenario(Raters(leniency_sd=0.4), Raters(leniency_sd=0.4, offset=-0.3)),
    "harsher by 0.8": Scenario(Raters(leniency_sd=0.2), Raters(leniency_sd=0.2, offset=-0.8)),
    "7 answers in 10 at the ceiling": Scenario(second=Raters(offset=2.15)),
    "9 answers in 10 at the ceiling": Scenario(second=Raters(offset=3.05)),
    "9 in 10 at the ceiling, careful raters": Scenario(
        Raters(noise=0.3), Raters(noise=0.3, offset=2.85)
    ),
    "ceiling against floor": Scenario(Raters(offset=2.15), Raters(offset=-2.15)),
    "yes or no, 50% against 90% yes": Scenario(
        Raters(noise=0.4), Raters(noise=0.4, offset=1.4), scale=(0, 1), level="nominal"
    ),
}
OTHER_ORDER = {
    "r 0.5, reliability 0.9": Scenario(r=0.5),
    "r 0.5, reliability 0.65": Scenario(Raters(noise=1.51), r=0.5),
    "r 0.5, reliability 0.65, leniency SD 0.4": Scenario(Raters(noise=1.5, leniency_sd=0.4), r=0.5),
    "r 0, reliability 0.65": Scenario(Raters(noise=1.51), r=0.0),
    "r 0.5, 5 experts against 150 sparse raters": Scenario(Raters(noise=0.5), CROWD, r=0.5),
    "r 0.5, yes or no": Scenario(r=0.5, scale=(0, 1), level="nominal"),
    "r 0.5, reliability 0.55": Scenario(Raters(noise=1.86), r=0.5),
    "r 0.5, 22 items": Scenario(r=0.5, items=22),
    "r 0.8, on the threshold": Scenario(r=0.8),
    "r 0.8, yes or no": Scenario(r=0.8, scale=(0, 1), level="nominal"),
    "r 0.9": Scenario(r=0.9),
}


def verdict_rates(study, runs):
    rng = np.random.default_rng(1)
    found = [study.compare(study.draw(rng)) for _ in range(runs)]
    counts = Counter(word for two in found for word in (two.order, two.level))
    counts["similar"] = sum(two.verdict == "similar" for two in found)
    return {verdict: counts[verdict] / runs for verdict in VERDICTS}


def coverage(study, runs, population=POPULATION):
    """The share of runs whose intervals hold the population's alpha, r and corrected r."""
    rng = np.random.default_rng(2)
    # With leniency the population has new raters as well as new items, so it is drawn in batches.
    batch = replace(study, items=200, group_size=1)
    batches = [batch.draw(rng) for _ in range(population // batch.items)]
    pools = [joined([pair[side] for pair in batches], batch.items) for side in (0, 1)]
    whole = replace(batch, items=len(batches) * batch.items).compare(pools)
    truths = [alpha_value(pools[0], study.level), whole.r.value, whole.r_corrected.value]
    resampler, hits = Resampler.over(study.group, 0), np.zeros(3)
    for _ in range(runs):
        pools = study.draw(rng)
        found = study.compare([replace(pool, rater=None) for pool in pools])
        estimates = [alpha(pools[0], study.level, resampler), found.r, found.r_corrected]
        hits += [
            each.low is not None and each.low <= truth <= each.high
            for each, truth in zip(estimates, truths, strict=True)
        ]
    return hits / runs


def joined(batches, items):
    item = [ratings.item + index * items for index, ratings in enumerate(batches)]
    return Ratings(np.concatenate(item), np.concatenate([ratings.value for ratings in batches]))


def run(runs):
    covered = ((name, coverage(study, 2 * runs)) for name, study in COVERAGE.items())
    print_table("Coverage", ("alpha", "r", "corrected r"), covered)
    for title, studies in (
        ("One population", ONE_POPULATION),
        ("Same order, other level", SAME_ORDER),
        ("Another order", OTHER_ORDER),
    ):
        rates = ((name, verdict_rates(study, runs).values()) for name, study in studies.items())
        print_table(title, VERDICTS, rates)
    return True
