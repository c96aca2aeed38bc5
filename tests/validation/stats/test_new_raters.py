"""Intervals for new raters, on alpha and on the corrected r."""

from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from benchmarks.error_rates import new_raters as simulations
from tests.support.simulated_ratings import LEVELS, as_norms, rated, table, true_scores
from venire.validation.agreement.pools import QuestionData, agreement, pool_agreement
from venire.validation.stats import leave_one_rater_out, pool_contrast
from venire.validation.stats.estimates import Estimate, for_new_raters
from venire.validation.stats.new_raters import Jackknife, with_new_raters

pytestmark = pytest.mark.filterwarnings("error")
SCORES = true_scores(200)
OTHER = 3 + 0.6 * (SCORES - 3) + 0.8 * (true_scores(200, seed=101) - 3)


def both(first, second, level="ordinal"):
    found = agreement(QuestionData(table(a=first, b=second), level, scale=(1, 5)))
    return found.pools["a"].alpha, found.between[0].r_corrected


def width(estimate):
    return estimate.high - estimate.low


def test_the_jackknife_of_a_mean_gives_students_interval():
    leniency = np.array([0.1, -0.4, 0.3, 0.8, -0.2])
    without = (leniency.sum() - leniency) / 4
    exact = Estimate(*[leniency.mean()] * 3)
    found = with_new_raters(exact, 100, [Jackknife(without, 4)]).new_raters
    assert (found.low, found.high) == pytest.approx(
        stats.ttest_1samp(leniency, 0).confidence_interval()
    )


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize(("raters", "missing"), [(3, 0), (5, 0.2), (60, 0.93)])
def test_it_holds_the_interval_over_items(level, raters, missing):
    pools = (rated(s, n, raters, 0.5, missing, 0.2) for n, s in enumerate((SCORES, OTHER)))
    for estimate in both(*pools, level):
        assert estimate.new_raters.low < estimate.low < estimate.high < estimate.new_raters.high


def test_it_widens_with_leniency_and_narrows_with_raters():
    def of(raters, leniency_sd):
        pools = rated(SCORES, 1, raters, leniency_sd=leniency_sd), rated(OTHER, 2)
        return width(both(*pools)[0].new_raters)

    assert of(5, 0) < 0.6 * of(5, 0.8)
    assert of(30, 0.8) < 0.6 * of(5, 0.8)


def test_two_raters_give_a_reason():
    for estimate in both(rated(SCORES, 1, raters=2, noise=0.4), rated(OTHER, 2)):
        assert estimate.low is not None
        assert for_new_raters(estimate) == Estimate(
            estimate.value, reason="no interval for new raters: it needs 3 raters in a pool"
        )


def test_a_rater_on_whom_every_pair_rests_gives_a_reason():
    answers = rated(SCORES, 1, raters=3, noise=0.4)
    answers[1, :100] = answers[2, 100:] = np.nan
    assert "without one of the raters" in both(answers, rated(OTHER, 2))[0].new_raters.reason


def test_raters_who_never_disagree_do_not_vouch_for_others():
    alpha = both(np.tile(rated(SCORES, 1, raters=1), (3, 1)), rated(OTHER, 2))[0]
    assert (alpha.value, alpha.new_raters.low) == (1, None)
    assert "never disagree" in alpha.new_raters.reason


def test_unknown_raters_and_norms_have_none():
    ratings = table(a=rated(SCORES, 1), b=rated(OTHER, 2))
    for data in (
        QuestionData(ratings.drop(columns="rater"), "ordinal"),
        QuestionData(pd.DataFrame(), "interval", as_norms(ratings)),
    ):
        found = agreement(data)
        for estimate in (found.pools["a"].alpha, found.between[0].r_corrected):
            assert "new_raters" not in asdict(estimate)
            assert "raters are unknown" in for_new_raters(estimate).reason


def test_the_shortcuts_of_a_large_study_change_little(monkeypatch):
    pools = rated(SCORES, 1, leniency_sd=0.5), rated(OTHER, 2, leniency_sd=0.5)
    alpha, corrected = both(*pools)
    monkeypatch.setattr(leave_one_rater_out, "JACKKNIFE_BUDGET", 0)
    monkeypatch.setattr(pool_contrast, "JACKKNIFE_SAMPLE", 4000)
    quick_alpha, sampled = both(*pools)
    assert width(quick_alpha.new_raters) == pytest.approx(width(alpha.new_raters), rel=0.05)
    assert width(sampled.new_raters) == pytest.approx(width(corrected.new_raters), rel=0.25)


@pytest.mark.slow
def test_it_covers_the_population_where_the_interval_over_items_does_not():
    study = simulations.STUDIES["5 raters, leniency SD 0.8"]
    over_items, new_raters = simulations.coverage(study, 80, panels=400)
    assert over_items[0] < 0.6
    assert new_raters.min() >= 0.9


def test_five_real_raters_cover_their_whole_pool(public_data):
    rows = pd.read_csv(public_data("music-emotion") / "data_ratings.all.csv")
    rows = rows.rename(columns={"excerpt": "item_id", "user": "rater", "joy": "value"})
    rows = rows[rows["language"].eq("spanish")].assign(pool="a")

    def alpha_of(ratings):
        return pool_agreement(QuestionData(ratings, "ordinal"), "a").alpha

    whole, rng, hits = alpha_of(rows).value, np.random.default_rng(0), []
    for _ in range(100):
        five = rng.choice(rows["rater"].unique(), 5, replace=False)
        found = alpha_of(rows[rows["rater"].isin(five)]).new_raters
        hits.append(found.low <= whole <= found.high)
    assert np.mean(hits) >= 0.92
