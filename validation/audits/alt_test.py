"""The alternative annotator test: could the judge take a rater's place?

Calderon, Reichart and Dror (ACL 2025). Each rater is left out in turn. On each item, they and the
judge are compared by how well they fit the other raters' answers.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np

from venire.validation.audits.panel import ONLY_NORMS, JudgeRun, Panel
from venire.validation.audits.schema import Extras, Row, declare_table
from venire.validation.stats.pool_data import Floats, Mask, Ratings, renumber, totals

MIN_ITEMS = 30  # of a rater who is tested
_FDR, _MOST_POINTS, _MOST_CONSTANTS = 0.05, 101, 21

ALT_TEST = declare_table(
    "alt_test",
    keys="question judge condition pool",
    statistics="",
    extras="passed winning_rate advantage raters untested_raters epsilon constant "
    "constant_passed constant_winning_rate constant_advantage reason conclusion",
)


@dataclass(frozen=True, order=True)
class _Outcome:
    winning_rate: float  # the share of raters whom the judge could replace
    advantage: float  # how often it fits the others at least as well as the rater
    raters: int
    untested_raters: int

    @property
    def passed(self) -> bool:
        return self.winning_rate >= 0.5


def audit_alt_test(panel: Panel) -> Iterator[Row]:
    for pool in panel.pools:
        yield from _of_pool(panel, pool)


def _of_pool(panel: Panel, pool: str) -> Iterator[Row]:
    given = panel.pools[pool].ratings
    ratings = given and given.pairable()

    @cache
    def best_constant(items: bytes) -> tuple[_Outcome | None, float]:
        """On skewed answers a constant passes too, and then a pass says little."""
        assert ratings
        answers, asked = ratings.coded[0], np.frombuffer(items, bool)
        if len(answers) > _MOST_CONSTANTS:
            deciles = np.quantile(ratings.value, np.linspace(0.1, 0.9, 9), method="nearest")
            answers = deciles.astype(float)
        tried = (
            (_test(panel, ratings, np.where(asked, one, np.nan)[None]), one) for one in answers
        )
        return max(tried, key=lambda pair: pair[0] or _Outcome(0, 0, 0, 0))

    for run in panel.main.values():
        extras: dict[str, str | float | None] = dict.fromkeys(ALT_TEST.extras)
        extras["epsilon"] = panel.epsilon
        answered = np.isfinite(run.single)
        reason, items = _why_untestable(ratings, run), 0
        if ratings and not reason:
            items = int(answered[ratings.items].sum())
            scores = run.by_order if panel.nominal else _rounded(run.single, ratings.coded[0])[None]
            constant, answer = best_constant(answered.tobytes())
            own = _test(panel, ratings, scores)
            if own and constant:
                extras |= vars(own) | {
                    "passed": own.passed,
                    "constant": panel.finding.answer_names.get(answer, f"{answer:g}"),
                    "constant_passed": constant.passed,
                    "constant_winning_rate": constant.winning_rate,
                    "constant_advantage": constant.advantage,
                }
            else:
                reason = f"no rater has {MIN_ITEMS} items that the judge and another rater answered"
        yield ALT_TEST.row(panel.about(run, pool=pool), items, {}, extras | {"reason": reason})


def raters_tested(found: Extras) -> str:
    tested, untested = (int(found[key] or 0) for key in ("raters", "untested_raters"))
    return f"{tested:,} of {tested + untested:,}"


def _why_untestable(ratings: Ratings | None, run: JudgeRun) -> str | None:
    if ratings is None:
        return ONLY_NORMS
    if ratings.rater is None:
        return "the ratings do not say who gave them"
    return run.unmapped if len(ratings.item) else "no item has two ratings"


def _rounded(scores: Floats, answers: Floats) -> Floats:
    """To the raters' steps, half up. On a finer scale a judge would seldom tie with a rater."""
    step = np.diff(answers).min(initial=np.inf)
    points = (answers - answers[0]) / step
    if (
        not np.isfinite(step)
        or points[-1] > _MOST_POINTS
        or not np.allclose(points, points.round())
    ):
        return scores
    return np.asarray(answers[0] + np.floor((scores - answers[0]) / step + 0.5 + 1e-9) * step)


def _test(panel: Panel, ratings: Ratings, scores: Floats) -> _Outcome | None:
    """`scores` has a row for each order in which the judge saw the items. Each weighs the same."""
    from scipy.special import stdtr
    from scipy.stats import false_discovery_control

    assert ratings.rater is not None
    judged = scores[:, ratings.item]
    orders, rater = np.isfinite(judged).sum(axis=0), renumber(ratings.rater)[1]
    fit = _count_equal if panel.nominal else _nearness
    lead = (np.array([fit(ratings, one) for one in judged]) - fit(ratings, ratings.value)).round(9)
    lead[np.isnan(judged)] = np.nan
    judge_wins, rater_wins = (
        won.sum(axis=0) / np.maximum(orders, 1) for won in (lead >= 0, lead <= 0)
    )
    count = totals(rater, (orders > 0).astype(float))
    if not (tested := count >= MIN_ITEMS).any():
        return None
    gap, count = rater_wins - judge_wins, count[tested]
    mean, squares, wins = (totals(rater, one)[tested] / count for one in (gap, gap**2, judge_wins))
    error = np.sqrt(np.maximum(squares - mean**2, 1e-18) / (count - 1))
    p = stdtr(count - 1, (mean - panel.epsilon) / error)
    rejected: Mask = false_discovery_control(p, method="by") <= _FDR
    return _Outcome(float(rejected.mean()), float(wins.mean()), len(count), int((~tested).sum()))


def _count_equal(ratings: Ratings, answers: Floats) -> Floats:
    """For each rating, how many of the item's other ratings equal this answer."""
    known, codes = ratings.coded
    place = np.minimum(np.searchsorted(known, answers), len(known) - 1)
    cells, counts = np.unique(ratings.row * len(known) + codes, return_counts=True)
    at = np.minimum(
        np.searchsorted(cells, wanted := ratings.row * len(known) + place), len(cells) - 1
    )
    equal = counts[at] * ((cells[at] == wanted) & (known[place] == answers))
    return np.asarray(equal - (answers == ratings.value), float)


def _nearness(ratings: Ratings, answers: Floats) -> Floats:
    """To the other ratings' mean, which orders answers as the root mean square distance does."""
    sums, counts = ratings.per_item(ratings.value)[ratings.row], ratings.counts[ratings.row]
    others = (sums - ratings.value) / (counts - 1)
    return np.asarray(-np.abs(answers - others))
