"""Copied raters and mirrored pools are blocked, and raters who merely agree are not."""

import numpy as np
import pandas as pd
import pytest

from tests.support.simulated_ratings import rated, true_scores
from tests.support.studies.in_memory import RELIABLE, answers, blocking, study_of
from venire.validation.stats.simulate import simulate_choices

ITEMS = 300
SCORES = true_scores(ITEMS)
US, CN = rated(SCORES, 1, noise=0.5), rated(true_scores(ITEMS, seed=5), 2, noise=0.5)
YES_NO = {"choices": ["no", "yes"]}
SOMETIMES = np.arange(ITEMS) % 25 == 0


def yes_no(accuracy, yes=0.5, raters=5, seed=0):
    truth = np.random.default_rng(0).random(ITEMS) < yes
    rng = np.random.default_rng(seed + 1)
    return 1 + simulate_choices(truth, raters, choices=2, accuracy=accuracy, rng=rng)


def copied(*parts, **keys):
    gate = blocking(study_of(*parts, **keys)).get("copied_raters")
    return gate.offenders if gate else ()


@pytest.mark.parametrize(
    ("copy", "words"),
    [
        (US[0], "the same answer 300 times of 300"),
        (np.where(SOMETIMES, US[0] % 5 + 1, US[0]), "the same answer 288 times of 300"),
        ((US[0] + 1).clip(1, 5), "but for a constant 300 times"),
        (6 - US[0], "mirrored answers 300 times"),
        (np.where(np.arange(ITEMS) % 3, np.nan, US[0]), "100 times of 100"),
    ],
)
@pytest.mark.parametrize("pool", ["us", "cn"])
def test_a_copy_is_named_with_its_original(copy, words, pool):
    pools = {"us": US, "cn": CN}
    study = study_of(answers(**pools | {pool: [*pools[pool], copy]}))
    gate = blocking(study)["copied_raters"]
    assert set(gate.offenders) == {"us-01", f"{pool}-06"}
    assert words in gate.summary


def test_excluding_the_copy_clears_the_gate():
    assert not copied(answers(us=[*US, US[0]]), exclude={"raters": {"us-06": "A second id."}})


def test_a_whole_pool_of_one_person():
    assert copied(answers(us=US[[0] * 5])) == tuple(f"us-0{n}" for n in range(1, 6))
    assert copied(answers(us=US[[0] * 5, :24]))
    assert copied(answers(us=yes_no(0.9)[[0] * 5]), question=YES_NO) == ("us",)


def test_a_crowd_in_which_each_batch_is_one_person():
    crowd = np.kron(np.eye(30), np.ones((3, 10))) * US[0]
    assert copied(answers(us=np.where(crowd, crowd, np.nan))) == ("us",)


def test_a_copy_on_a_slider_with_a_little_jitter():
    rng = np.random.default_rng(0)
    pool = (20 * SCORES - 10 + rng.normal(0, 6, (4, ITEMS))).clip(0, 100)
    copy = (pool[0] + 7 + rng.uniform(-1, 1, ITEMS)).clip(0, 100)
    slider = {"scale": [0, 100], "step": 0}
    assert copied(answers(us=[*pool, copy]), question=slider) == ("us-01", "us-05")


def test_shared_mistakes_give_away_a_copy_on_a_yes_no_question():
    assert copied(answers(us=yes_no(0.85)[[0, 0, 1, 2, 3]]), question=YES_NO) == ("us-01", "us-02")


@pytest.mark.parametrize(
    "pool",
    [
        yes_no(1)[:, :150],
        yes_no(0.99),
        yes_no(0.98, yes=0.97),
        np.vstack([yes_no(0.99, raters=2), yes_no(0.8, raters=3, seed=1)]),
        np.vstack([np.ones((2, ITEMS)), yes_no(0.8, raters=3)]),
    ],
    ids=["unanimous", "easy", "skewed", "two experts", "two who always say no"],
)
def test_honest_raters_on_a_yes_no_question(pool):
    assert not copied(answers(us=pool), question=YES_NO)


@pytest.mark.parametrize(
    "pool",
    [rated(SCORES, 1, noise=0.2), rated(SCORES + 3, 1, noise=0.3), US[[0] * 3, :12], US[:1]],
    ids=["easy", "at the ceiling", "unanimous on a few items", "alone"],
)
def test_honest_raters_on_a_scale(pool):
    assert not copied(answers(us=pool))


def test_a_unanimous_control_is_suspect_only_if_a_claim_rests_on_it():
    parts = answers(us=US).assign(question="taste"), answers(us=US[[0] * 5])
    assert not copied(*parts)
    assert copied(*parts, gates=[RELIABLE])


def test_one_copy_is_found_among_the_chance_matches_of_a_crowd():
    crowd = rated(SCORES, 3, raters=600, noise=0.5, missing=0.8)
    assert copied(answers(us=[*crowd, crowd[6]])) == ("us-07", "us-601")


@pytest.mark.parametrize(
    ("other", "blocked"),
    [
        (6 - US[::-1], ["copied_raters", "mirrored_pools"]),
        (6 - rated(SCORES, 9), ["mirrored_pools"]),
        (6 - rated(SCORES, 9, raters=1, noise=0.4), ["mirrored_pools"]),
        (rated(3 - 0.5 * (SCORES - 3) + 0.87 * (true_scores(ITEMS, 4) - 3), 9), []),
        (CN, []),
    ],
    ids=["a copy", "miscoded", "one miscoded rater", "opposed", "unrelated"],
)
def test_mirrored_pools(other, blocked):
    study = study_of(answers(us=US, cn=other))
    assert list(blocking(study)) == blocked


def test_a_yes_no_question_can_be_mirrored():
    study = study_of(answers(us=yes_no(0.9), cn=3 - yes_no(0.9, seed=1)), question=YES_NO)
    assert blocking(study)["mirrored_pools"].offenders == ("q/us/cn",)


def test_real_raters_pass_and_a_copy_of_one_does_not(public_data):
    wide = pd.read_csv(public_data("music-emotion") / "data_ratings.all.csv")
    ratings = wide.melt(["user", "language", "excerpt"], list(wide.columns[2:13]), "question")
    ratings = ratings.assign(
        item_id=ratings["excerpt"] + "-a", pool=ratings["language"], round="main", role="normal"
    ).assign(rater=ratings["user"].astype("str"))
    twice = ratings[ratings["rater"].eq("7")].assign(rater="copy")
    found = blocking(study_of(ratings, twice))
    assert {name: gate.offenders for name, gate in found.items()} == {
        "copied_raters": ("7", "copy")
    }
