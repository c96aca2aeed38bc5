"""Which judge follows a pool best: scores, paired comparisons and rank intervals."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from graphlib import CycleError, TopologicalSorter
from itertools import combinations, pairwise

import numpy as np

from venire.validation.audits.multiplicity import significant
from venire.validation.audits.nominal_agreement import UNORDERED, agreement_terms
from venire.validation.audits.panel import JudgeRun, Panel
from venire.validation.audits.schema import Row, declare_table
from venire.validation.stats.estimates import Estimate, above, below
from venire.validation.stats.pool_data import Floats
from venire.validation.stats.significance import p_from_interval

METRICS = {"r": "r with the raters' mean", "agreement": "agreement with a rater"}

LEADERBOARD = declare_table(
    "leaderboard",
    keys="question judge condition pool",
    statistics="score",
    extras="metric rank_low rank_high",
)
COMPARISONS = declare_table(
    "comparisons",
    keys="question judge other pool",
    statistics="r_difference mae_difference difference",
    tests="difference",
)


def audit_leaderboard(panel: Panel) -> Iterator[Row]:
    for pool in panel.pools:
        yield from _of_pool(panel, pool)


def _of_pool(panel: Panel, pool: str) -> Iterator[Row]:
    """The score is r with the pool's mean, or for answers without an order the raw agreement."""
    mean, runs = panel.pools[pool].mean, panel.main.values()
    terms = agreement_terms(panel, pool) if panel.nominal else {}

    @cache  # judges mostly answer the same items, so each is resampled once and not for each pair
    def draws(run: JudgeRun, items: bytes) -> Floats:
        sample = panel.sample.where(np.frombuffer(items, bool))
        if panel.nominal:
            return sample.means(terms[run])
        return np.stack(
            [sample.correlation(run.values, mean), sample.mean(np.abs(run.values - mean))]
        )

    for run in runs:
        own = panel.sample.having(run.values, mean)
        drawn = draws(run, own.used.tobytes())[0]
        score = panel.agreement_rate(own, drawn) if panel.nominal else own.estimate(drawn)
        extras = {
            "metric": "agreement" if panel.nominal else "r",
            "rank_low": None,
            "rank_high": None,
        }
        yield LEADERBOARD.row(panel.about(run, pool=pool), own.size, {"score": score}, extras)
    for first, second in combinations(runs, 2):
        shared = panel.sample.having(first.values, second.values, mean)
        gaps = draws(first, shared.used.tobytes()) - draws(second, shared.used.tobytes())
        lead = shared.estimate(gaps[0])
        stats = {"r_difference": UNORDERED, "mae_difference": UNORDERED, "difference": lead}
        if not panel.nominal:
            errors = first.on_scale(second.on_scale({"mae_difference": shared.estimate(gaps[1])}))
            stats |= {"r_difference": lead, **errors}
        about = {
            "question": panel.question,
            "judge": first.judge,
            "other": second.judge,
            "pool": pool,
        }
        p = p_from_interval(lead, 0, shared.groups)
        yield COMPARISONS.row(about, shared.size, stats, tests={"difference": p})


def with_ranks(rows: Sequence[Row]) -> list[Row]:
    """A judge's rank is open but for those who significantly beat it, or whom it beats."""
    scored = Counter[object]()
    beaten_by = defaultdict[object, dict[str, set[str]]](lambda: defaultdict(set))
    for row in LEADERBOARD.select(rows):
        scored[_board(row)] += row.figures["score"].value is not None
    for row in COMPARISONS.select(rows):
        if significant(row, "difference"):
            ahead, behind = row.keys["judge"], row.keys["other"]
            if (row.figures["difference"].value or 0) < 0:
                ahead, behind = behind, ahead
            beaten_by[_board(row)][behind].add(ahead)
    for graph in beaten_by.values():
        try:
            TopologicalSorter(graph).prepare()
        except CycleError:  # on different items, judges can beat each other in a circle
            graph.clear()

    def ranked(row: Row) -> Row:
        if row.table != LEADERBOARD.name or row.figures["score"].value is None:
            return row
        graph, judge = beaten_by[_board(row)], row.keys["judge"]
        wins = sum(judge in better for better in graph.values())
        ranks = {"rank_low": 1 + len(graph.get(judge, ())), "rank_high": scored[_board(row)] - wins}
        return replace(row, extras={**row.extras, **ranks})

    return list(map(ranked, rows))


def _board(row: Row) -> tuple[str, str]:
    return row.keys["question"], row.keys["pool"]


@dataclass(frozen=True)
class Standing:
    """One judge on a leaderboard. Without a score it has no rank."""

    judge: str
    score: Estimate
    rank_low: int | None
    rank_high: int | None
    items: int

    @property
    def rank(self) -> str:
        ends = dict.fromkeys(filter(None, (self.rank_low, self.rank_high)))
        return " to ".join(map(str, ends)) or "-"


@dataclass(frozen=True)
class Leaderboard:
    """The judges of one question against one pool, best first.

    Attributes:
        metric: `r` or `agreement`.
        sentences: Each compares a judge with the next, on the items that both answered.
    """

    question: str
    pool: str
    metric: str
    standings: tuple[Standing, ...]
    sentences: tuple[str, ...]


def leaderboards(rows: Sequence[Row]) -> list[Leaderboard]:
    boards, pairs = defaultdict(list), {}
    for row in LEADERBOARD.select(rows):
        boards[_board(row)].append(row)
    for row in COMPARISONS.select(rows):
        pairs[_board(row), frozenset((row.keys["judge"], row.keys["other"]))] = row
    found = []
    for board, own in boards.items():
        standings = sorted(map(_standing, own), key=_place)
        names = pairwise(one.judge for one in standings if one.rank_low)
        sentences = (_in_words(pairs[board, frozenset(two)], *two, own) for two in names)
        found.append(
            Leaderboard(*board, str(own[0].extras["metric"]), tuple(standings), tuple(sentences))
        )
    return found


def _place(one: Standing) -> tuple[bool, bool, int, float]:
    """Ranks come before scores, which may rest on different items, or on very few."""
    middle = (one.rank_low or 0) + (one.rank_high or 0)
    return not one.rank_low, one.score.low is None, middle, -(one.score.value or 0)


def _standing(row: Row) -> Standing:
    low, high = (int(row.extras[end] or 0) or None for end in ("rank_low", "rank_high"))
    return Standing(row.keys["judge"], row.figures["score"], low, high, row.items)


def _in_words(row: Row, first: str, second: str, board: Sequence[Row]) -> str:
    lead = row.figures["difference"]
    if lead.value is None or lead.low is None or lead.high is None:
        return f"{first} and {second} cannot be compared: {lead.reason}."
    if significant(row, "difference"):  # on their shared items, the order may be the other
        first, second = (
            row.keys[key] for key in ("judge", "other")[:: 1 if lead.value > 0 else -1]
        )
    if first != row.keys["judge"]:
        lead = Estimate(-lead.value, -lead.high, -lead.low)
    apart = any(one.items != row.items for one in board if one.keys["judge"] in (first, second))
    on = f", on the {row.items:,} items that both answered" * apart
    if significant(row, "difference"):
        return f"{first} beats {second} by {lead:.2f}{on}."
    many = " once all comparisons are allowed for" * (above(lead, 0) or below(lead, 0))
    return f"{first} and {second} cannot be told apart{many}: the difference is {lead:.2f}{on}."
