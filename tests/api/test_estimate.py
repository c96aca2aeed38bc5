"""`venire estimate`: a pool's mean from few ratings and many judgments."""

import numpy as np
import pandas as pd
import pytest

import venire
from tests.support.cli import run_cli
from venire import InputError
from venire.validation.stats.ppi import ppi_mean

RANDOM = np.random.default_rng(7)
TRUTH = RANDOM.normal(3, 1, 1100)
ITEMS = pd.DataFrame({"item": [f"i{n}" for n in range(1100)], "model": ["x", "y"] * 550})
JUDGMENTS = ITEMS.assign(judge="j", value=0.9 * TRUTH + 0.8 + RANDOM.normal(0, 0.6, 1100))
RATINGS = ITEMS[["item"]].assign(rater="ann", value=TRUTH)


def estimate(ratings, judgments=JUDGMENTS, **options):
    return venire.estimate(ratings=ratings, judgments=judgments, level="interval", **options)


def test_it_agrees_with_ppi_python():
    """Version 0.2.3 gives these at alpha 0.05. Its interval is normal, where ours is Student's."""
    (row,) = estimate(RATINGS[:100]).rows
    assert row.mean.value == pytest.approx(2.89365239, abs=1e-7)
    assert (row.mean.low, row.mean.high) == pytest.approx((2.78534844, 3.00195635), abs=0.003)
    assert (row.rated, row.unrated, round(row.effective_items)) == (100, 1000, 248)


@pytest.mark.parametrize("drawn", ["items", "clusters"])
@pytest.mark.parametrize("question", ["semantic", "quality"])
def test_intervals_cover_on_viescore_with_100_rated_items(public_data, question, drawn):
    ratings, judgments = (
        pd.read_csv(public_data("viescore") / f"{name}.csv").query(f"question == '{question}'")
        for name in ("ratings", "judgments")
    )
    judge = judgments.query("judge == 'gpt4o'").set_index("item")["value"] / 10
    items = ratings.groupby("item").agg({"value": "mean", "source": "first"}).loc[judge.index]
    human, random, covered = items["value"].to_numpy(), np.random.default_rng(0), []
    groups = pd.factorize(items["source"] if drawn == "clusters" else items.index)[0]
    for _ in range(1000):
        count = groups.max() + 1
        rated = np.isin(groups, random.choice(count, round(100 * count / len(human)), False))
        found = ppi_mean(np.where(rated, human, np.nan), judge.to_numpy(), groups, True).mean
        covered.append(found.low <= human.mean() <= found.high)
    assert np.mean(covered) >= 0.93


def test_a_judge_that_knows_nothing_is_worth_nothing():
    noise = JUDGMENTS.assign(value=np.random.default_rng(1).normal(size=1100))
    (row,) = estimate(RATINGS[:100], noise).rows
    assert row.effective_items == pytest.approx(100, abs=4)
    assert row.mean.value == pytest.approx(TRUTH[:100].mean(), abs=0.02)


def test_it_warns_of_rated_items_that_are_no_random_sample():
    assert not estimate(RATINGS[:100], by="model").warnings
    (warning,) = estimate(RATINGS[JUDGMENTS["value"] > 4.5]).warnings
    assert "the mean score of j" in warning
    (warning,) = estimate(RATINGS[:200:2], by="model").warnings
    assert "the model x" in warning


def test_each_label_gets_a_mean_within_the_scale(tmp_path):
    ratings = RATINGS[:40].assign(value=[1, 1] * 18 + [0, 1] * 2)
    ratings.to_csv(tmp_path / "ratings.csv", index=False)
    JUDGMENTS.to_csv(tmp_path / "judge.csv", index=False)
    files = ("--ratings", tmp_path / "ratings.csv", "--judgments", tmp_path / "judge.csv")
    found = run_cli("estimate", *files, "--by", "model", "--json").json
    (question,) = found["questions"].values()
    by_model = question["judges"]["j"]["pools"]["all"]["by"]["model"]
    assert (by_model["x"]["rated"], by_model["x"]["unrated"]) == (20, 530)
    assert (by_model["x"]["mean"]["high"], by_model["y"]["mean"]["high"]) == (1, None)
    assert "random sample" in " ".join(run_cli("estimate", *files).out.split())


def test_what_cannot_be_estimated_is_refused():
    with pytest.raises(InputError, match="No item has both"):
        estimate(RATINGS[:100], JUDGMENTS[100:])
    words = [table.assign(value=np.where(TRUTH > 3, "yes", "no")) for table in (RATINGS, JUDGMENTS)]
    with pytest.raises(InputError, match="--order"):
        venire.estimate(ratings=words[0][:100], judgments=words[1])
    with pytest.raises(InputError, match="have no topic"):
        estimate(RATINGS[:100], by="topic")


@pytest.mark.parametrize("rated", [30, 100])
def test_intervals_cover_when_the_judge_seldom_errs(rated):
    random, covered = np.random.default_rng(0), []
    for _ in range(1000):
        passed = random.random(2000) < 0.7
        lenient = (passed | (random.random(2000) < 0.1)) * 1.0
        human = np.where(np.arange(2000) < rated, passed, np.nan)
        found = ppi_mean(human, lenient, np.arange(2000), True).mean
        covered.append(found.low <= 0.7 <= found.high)
    assert np.mean(covered) >= 0.93


def test_it_warns_of_a_judge_that_skips_the_poor_items():
    (warning,) = estimate(RATINGS[:100], JUDGMENTS[TRUTH > 2.5]).warnings
    assert "only for the items that it scored" in warning
