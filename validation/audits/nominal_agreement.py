"""Each judge's agreement with each pool on a nominal question: raw agreement and kappa."""

from collections.abc import Callable, Iterator

import numpy as np

from venire.validation.audits.panel import JudgeRun, Panel
from venire.validation.audits.schema import Row, declare_table
from venire.validation.stats.bootstrap import quotient
from venire.validation.stats.estimates import Estimate, undefined
from venire.validation.stats.pool_data import Floats, Ratings
from venire.validation.stats.sample import ALL_ITEMS, Sample, facet_samples
from venire.validation.stats.significance import p_from_interval

UNORDERED = undefined("the answers have no order: see `agreement` and `kappa`")

CHOICES = declare_table(
    "choices",
    keys="question judge condition pool by label",
    statistics="agreement agreement_rater agreement_constant kappa majority r mae agreement_gap",
    tests="gap",
)


def audit_choices(panel: Panel) -> Iterator[Row]:
    rate = panel.agreement_rate
    for name, pool in panel.pools.items():
        if pool.ratings is None:
            continue
        answers, votes = _votes(pool.ratings, len(panel.ids))
        chosen = {run: run.shares(answers) for run in panel.runs}
        for keys, at, sample in facet_samples(panel.groups, panel.facets, panel.seed):
            for run in panel.runs:
                both = sample.having(run.single[at], pool.mean[at])
                if both.size or keys == ALL_ITEMS:
                    stats = _matches(both, chosen[run][:, at], votes[:, at], rate)
                    groups = both.where(pool.count[at] > 1).groups
                    p = p_from_interval(stats["agreement_gap"], 0, groups)
                    tests = {"gap": p if panel.is_headline(run, keys["by"]) else None}
                    about = panel.about(run, pool=name, **keys)
                    yield CHOICES.row(about, both.size, stats, tests=tests)


def agreement_terms(panel: Panel, pool: str) -> dict[JudgeRun, Floats]:
    """For each main run and item, the share of the pool's answers that equal the judge's."""
    ratings = panel.pools[pool].ratings
    assert ratings is not None  # norms are of ordered answers
    answers, votes = _votes(ratings, len(panel.ids))
    shares = quotient(votes, votes.sum(axis=0))
    return {run: (run.shares(answers) * shares).sum(axis=0) for run in panel.main.values()}


def _votes(ratings: Ratings, items: int) -> tuple[Floats, Floats]:
    """The distinct answers, and how often each item got each."""
    answers, given = ratings.coded
    votes = np.zeros((len(answers), items))
    np.add.at(votes, (given, ratings.item), 1)
    return answers, votes


def _matches(
    sample: Sample, chosen: Floats, votes: Floats, rate: Callable[[Sample, Floats], Estimate]
) -> dict[str, Estimate]:
    """`chosen` (the judge's shares) and `votes` (counts) are arrays of answers by items."""
    count = votes.sum(axis=0)
    shares = quotient(votes, count)
    agreement, overall = sample.mean((chosen * shares).sum(axis=0)), sample.means(*shares)
    chance = (sample.means(*chosen) * overall).sum(axis=0)
    leading = votes == votes.max(axis=0)
    decided, several = sample.where(leading.sum(axis=0) == 1), sample.where(count > 1)
    among = quotient((votes * (votes - 1)).sum(axis=0), count * (count - 1))
    return {
        "agreement": rate(sample, agreement),
        "agreement_rater": rate(several, several.mean(among)),
        "agreement_constant": rate(sample, overall.max(axis=0)),
        "kappa": sample.estimate(quotient(agreement - chance, 1 - chance), -1, 1),
        "majority": rate(decided, decided.mean((chosen * leading).sum(axis=0))),
        "r": UNORDERED,
        "mae": UNORDERED,
        "agreement_gap": several.estimate(several.mean((chosen * shares).sum(axis=0) - among)),
    }
