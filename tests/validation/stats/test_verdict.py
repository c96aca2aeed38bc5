from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from benchmarks.error_rates import pools as simulations
from tests.support.simulated_ratings import as_norms, rated, table, true_scores
from venire.validation.agreement.pools import QuestionData, agreement, compare_pools
from venire.validation.stats.estimates import Thresholds
from venire.validation.stats.simulate import simulate_choices

pytestmark = pytest.mark.filterwarnings("error")
SCORES, OTHER = true_scores(200), true_scores(200, seed=101)


def compared(first, second, level="ordinal", scale=(1, 5), **options):
    answers = QuestionData(table(a=first, b=second), level, scale=scale)
    return compare_pools(answers, "a", "b", **options)


@pytest.mark.parametrize(
    ("second", "verdict", "words"),
    [
        (rated(SCORES, 2), "similar", "alike"),
        (rated(OTHER, 2), "divergent", "differently"),
        (rated(SCORES - 0.8, 2), "shifted", "Pool 'a' rates 0.7"),
        (rated(SCORES + 2.8, 2, noise=0.4), "shifted", "a ceiling"),
        (rated(SCORES, 2, noise=9), "unreliable", "pool 'b' has reliability"),
        (np.full((5, 200), 5), "unreliable", "the same mean"),
        (
            rated(3 + 0.8 * (SCORES - 3) + 0.6 * (OTHER - 3), 2),
            "inconclusive",
            "partly differently",
        ),
        (rated(SCORES, 2, raters=1), "inconclusive", "rated no item twice"),
        (rated(SCORES[:2], 2), "inconclusive", "not 2"),
    ],
)
def test_each_verdict_says_why(second, verdict, words):
    found = compared(rated(SCORES, 1), second)
    assert found.verdict == verdict
    assert words in found.why
    if verdict == "unreliable":
        assert found.r_corrected.value is None


def test_one_lenient_rater_does_not_make_a_pool_shifted():
    second = rated(SCORES, 2)
    second[0] = rated(SCORES + 2.5, 3)[0]
    found = compared(rated(SCORES, 1), second)
    assert found.shift.value < -0.2
    assert found.verdict == "inconclusive"


def test_one_contrary_rater_does_not_make_a_pool_divergent():
    second = rated(SCORES, 2, raters=5)
    second[:2] = rated(OTHER, 3, raters=2, noise=0.2)
    first = rated(SCORES, 1, raters=5)
    first[:1] = rated(OTHER, 4, raters=1, noise=0.2)
    found = compared(first, second, thresholds=Thresholds(max_r=1.01))
    assert found.p > 0.025
    assert found.verdict != "divergent"


def test_thresholds_are_settings():
    first, second = rated(SCORES, 1), rated(SCORES - 0.8, 2)
    assert compared(first, second, thresholds=Thresholds(min_shift=0.5)).verdict == "similar"
    strict = Thresholds(min_reliability=0.99)
    assert compared(first, second, thresholds=strict).verdict == "unreliable"


def test_p_equals_that_of_trying_every_split_by_hand():
    first, second = (rated(SCORES[:70], seed, 2 + seed, missing=0.2) for seed in (1, 2))
    shared = ((~np.isnan(first)).sum(axis=0) > 1) & ((~np.isnan(second)).sum(axis=0) > 1)
    found = compared(first, second)
    everyone = pd.DataFrame(np.vstack([first - found.shift.value, second])[:, shared])

    def statistic(chosen):
        one, other = everyone.iloc[list(chosen)], everyone.drop(list(chosen))
        gap = (one.mean() - other.mean()).dropna()
        weight = (one.count() * other.count() / everyone.count())[gap.index]
        return (weight * (gap - np.average(gap, weights=weight)) ** 2).sum() / (len(gap) - 1)

    values = np.array([statistic(chosen) for chosen in combinations(range(7), 3)])
    assert found.p == pytest.approx((values >= values[0]).mean())
    assert 0.1 < found.p < 1
    assert found.items == shared.sum()


def test_five_and_five_raters_have_126_splits():
    assert compared(rated(SCORES, 1), rated(OTHER, 2)).p == pytest.approx(1 / 126)


def test_with_lenient_raters_the_shift_is_welchs_test_on_their_means():
    truth = np.random.default_rng(0).normal(size=50)
    first, second = truth + np.c_[[0, 1, 3, 4]], truth + np.c_[[2, 3, 3, 4]]
    welch = stats.ttest_ind(first.mean(axis=1), second.mean(axis=1), equal_var=False)
    shift = compared(first, second, "interval", None).shift
    assert (shift.low, shift.high) == pytest.approx(welch.confidence_interval())


def test_unknown_raters_and_norms_are_judged_by_intervals():
    ratings = table(a=rated(SCORES, 1), b=rated(OTHER, 2))
    for answers in (
        QuestionData(ratings.drop(columns="rater"), "ordinal"),
        QuestionData(
            ratings.query("pool == 'a'"), "ordinal", as_norms(ratings.query("pool == 'b'"))
        ),
    ):
        found = compare_pools(answers, "a", "b")
        assert (found.verdict, found.p) == ("divergent", None)
        assert "intervals decide" in found.notes[0]


def test_nominal_answers_are_compared_by_shares_whatever_their_codes():
    rng = np.random.default_rng(0)
    truth = rng.integers(4, size=200)
    first, same, other = (
        simulate_choices(each, 5, choices=4, accuracy=0.8, rng=rng)
        for each in (truth, truth, rng.permutation(truth))
    )
    alike, apart = compared(first, same, "nominal"), compared(first, other, "nominal")
    assert (alike.verdict, apart.verdict) == ("similar", "divergent")
    assert "no order" in apart.shift.reason
    unsure = compared(first, np.where(rng.random(same.shape) < 0.2, 9, same), "nominal")
    assert unsure.verdict == "inconclusive"
    assert "percentage points" in unsure.why
    codes = np.array([7, 100, 2, 3])
    assert compared(codes[first], codes[other], "nominal").r.value == pytest.approx(apart.r.value)


def test_two_nominal_answers_count_as_zero_and_one():
    first, second = rated(SCORES, 1) > 3, rated(SCORES + 1, 2) > 3
    found = compared(10 + 20 * first, 10 + 20 * second, "nominal", None)
    assert found.shift.value == pytest.approx(first.mean() - second.mean())
    assert found.verdict == "shifted"


@pytest.mark.parametrize(
    ("question", "wanted", "verdict"),
    [
        ("val", [0.5876, 0.4868, 0.9929, 0.9898, 0.9362, 0.9444, 0.1788], "similar"),
        ("aro", [0.1963, 0.1125, 0.9592, 0.9343, 0.2824, 0.2983, -0.3148], "divergent"),
    ],
)
def test_bass_from_its_norms(public_data, question, wanted, verdict):
    rows = pd.read_csv(public_data("bass") / "BASS_data.csv")
    norms = pd.concat(
        pd.DataFrame(
            {"item_id": rows["file_name"], "pool": pool}
            | {part: rows[f"{question}_{part}_{pool}"] for part in ("mean", "sd", "n")}
        )
        for pool in ("us", "ch")
    )
    found = agreement(QuestionData(pd.DataFrame(), "interval", norms, scale=(1, 9)))
    (us, china), (both,) = found.pools.values(), found.between
    estimates = [us.alpha, china.alpha, us.consensus, china.consensus]
    estimates += [both.r, both.r_corrected, both.shift]
    assert [round(estimate.value, 4) for estimate in estimates] == wanted
    assert both.verdict == verdict


@pytest.mark.parametrize(
    "name", ["noisy", "leniency SD 0.1 against 0.8", "5 experts against 150 sparse raters"]
)
def test_pools_from_one_population_are_rarely_told_apart(name):
    rates = simulations.verdict_rates(simulations.ONE_POPULATION[name], 60)
    assert rates["divergent"] + rates["shifted"] <= 0.05


@pytest.mark.parametrize("name", simulations.SAME_ORDER)
def test_a_harsher_pool_or_a_ceiling_is_not_divergent(name):
    assert simulations.verdict_rates(simulations.SAME_ORDER[name], 20)["divergent"] == 0


def test_a_real_difference_is_found():
    study = simulations.OTHER_ORDER["r 0.5, reliability 0.65"]
    assert simulations.verdict_rates(study, 100)["divergent"] >= 0.95


@pytest.mark.slow
def test_intervals_cover_the_truth():
    rates = simulations.coverage(simulations.COVERAGE["ordinal"], 400, population=100_000)
    assert all(0.92 <= rate <= 0.98 for rate in rates)
