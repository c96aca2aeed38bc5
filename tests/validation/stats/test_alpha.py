import json
import tracemalloc

import evalica
import numpy as np
import pandas as pd
import pytest

from tests.support.simulated_ratings import LEVELS, as_norms, rated, table, true_scores
from venire.validation.agreement.breakdown import rater_effects, split_by
from venire.validation.agreement.pools import QuestionData, agreement, pool_agreement
from venire.validation.stats.alpha import alpha_value
from venire.validation.stats.distances import distance_sums, ratio_distance
from venire.validation.stats.pool_data import Ratings

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def described(matrix, level, **options):
    return pool_agreement(QuestionData(table(a=matrix), level, **options), "a")


def expected(folder):
    return json.loads((folder / "expected.json").read_text())


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("kind", ["complete", "gaps", "zeros", "continuous"])
def test_alpha_equals_evalicas(level, kind):
    matrix = rated(true_scores(80), 1, missing=0 if kind == "complete" else 0.4)
    if kind == "zeros":
        matrix -= 1
    if kind == "continuous":
        matrix = np.exp(matrix + np.random.default_rng(0).normal(size=matrix.shape))
    theirs = evalica.alpha(pd.DataFrame(matrix), distance=level).alpha
    assert described(matrix, level).alpha.value == pytest.approx(theirs, abs=1e-9)
    assert alpha_value(Ratings.from_matrix(matrix), level) == pytest.approx(theirs, abs=1e-9)


@pytest.mark.parametrize("level", LEVELS)
def test_interval_is_that_of_recomputing_alpha_on_every_resample(level):
    matrix = rated(true_scores(200) + 1, 2, raters=3, missing=0.1)
    draws = np.random.default_rng(0).integers(200, size=(1000, 200))
    slow = [alpha_value(Ratings.from_matrix(matrix[:, items]), level) for items in draws]
    found = described(matrix, level).alpha
    assert [found.low, found.high] == pytest.approx(np.quantile(slow, [0.025, 0.975]), abs=0.015)


def test_ratio_distances_by_integral_match_all_pairs():
    rng = np.random.default_rng(0)
    points = np.append(0, np.sort(np.exp(rng.normal(0, 6, 700))))
    owner, code = rng.integers(2, size=1500), np.arange(1500) % len(points)
    pairs = ratio_distance(points[code][:, None], points[code]) * (owner[:, None] == owner)
    assert distance_sums(owner, code, points, "ratio") == pytest.approx(pairs.sum(axis=1), rel=1e-9)


def test_norms_give_the_interval_alpha_of_their_ratings():
    ratings = table(a=rated(true_scores(), 3, missing=0.4))
    direct = pool_agreement(QuestionData(ratings.drop(columns="rater"), "interval"), "a")
    summed = pool_agreement(QuestionData(ratings[:0], "ordinal", as_norms(ratings)), "a")
    assert summed.alpha.value == pytest.approx(direct.alpha.value)
    assert summed.consensus.value == pytest.approx(direct.consensus.value)
    assert (summed.level, summed.single_rated) == ("interval", direct.single_rated)


def test_values_far_from_zero_lose_no_precision():
    matrix = rated(true_scores(), 4)
    near, far = described(matrix, "interval"), described(matrix + 1e9, "interval")
    assert far.alpha.value == pytest.approx(near.alpha.value, abs=1e-9)
    assert far.consensus.value == pytest.approx(near.consensus.value, abs=1e-6)


def test_gwets_ac2_on_a_table_worked_by_hand():
    # Shares 3/8, 3/8, 2/8. Neighbours weigh 2/3 (ordinal) or 3/4 (quadratic), the ends 0.
    matrix = [[1, 2, 3, 1], [1, 2, 2, 3]]
    spread = 1 - (9 + 4 + 9) / 64
    for level, near in (("ordinal", 2 / 3), ("interval", 3 / 4)):
        chance = (3 + 4 * near) / 6 * spread
        found = described(matrix, level)
        assert found.ac.value == pytest.approx(((2 + near) / 4 - chance) / (1 - chance))
        assert found.agreement.value == 0.5


def test_a_skewed_scale_explains_itself():
    matrix = np.where(np.random.default_rng(0).random((3, 200)) < 0.04, 4, 5)
    found = described(matrix, "ordinal", scale=(1, 5))
    assert found.alpha.value < 0.2 < 0.9 < found.agreement.value < found.ac.value
    assert "one answer makes up 9" in found.notes[0]


def test_a_reversed_rater_is_suggested():
    matrix = rated(true_scores(), 5, raters=2)
    matrix[1] = 6 - matrix[1]
    assert "reversed the scale" in described(matrix, "ordinal").notes[0]


def test_ratio_level_refuses_negative_answers():
    assert "negative" in described(rated(true_scores(), 1) - 3, "ratio").alpha.reason


def test_many_nominal_answers_are_merged_only_while_they_are_rare():
    truth = np.arange(1000)
    rare = described([np.where(truth < 970, truth % 190, truth)] * 2, "nominal")
    assert rare.consensus.value == 1
    assert "In the items' answer shares, the 21 rarest answers count as one." in rare.notes
    common = described([truth, truth[::-1]], "nominal")
    assert common.alpha.value == pytest.approx(0, abs=0.01)
    assert "1,000 different answers" in common.consensus.reason


@pytest.mark.parametrize("level", LEVELS)
def test_continuous_answers_and_crowds_need_little_memory(level):
    rng = np.random.default_rng(0)
    item = np.repeat(np.arange(5000), 4)
    rater = (item * 7 + np.tile(np.arange(4), 5000)) % 9973
    values = np.exp(rng.normal(size=5000)[item] + rng.normal(size=len(item)))
    columns = {"item_id": item, "rater": rater, "pool": np.tile([*"aabb"], 5000), "value": values}
    answers = QuestionData(pd.DataFrame(columns), level)
    tracemalloc.start()
    found, effects = agreement(answers), rater_effects(answers)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    # Raters by items would take 400 MB, and answers by answers 800 MB.
    assert peak < 150e6
    assert found.pools["a"].alpha.low is not None
    assert effects["alpha_without"].notna().all()


def test_textbook_tables(public_data):
    folder = public_data("reference-values")
    known = expected(folder)
    matrix = pd.read_csv(folder / "cac.raw4raters.csv", index_col=0).T
    for level, value in known["cac.raw4raters"]["alpha"].items():
        assert described(matrix, level).alpha.value == pytest.approx(value, abs=5e-5)
    assert described(matrix, "nominal").ac.value == pytest.approx(known["cac.raw4raters"]["ac1"])

    counts = pd.read_csv(folder / "distrib.6raters.csv", index_col=0).to_numpy()
    found = described(np.transpose([np.repeat(np.arange(5), row) for row in counts]), "nominal")
    assert found.alpha.value == pytest.approx(known["distrib.6raters"]["alpha_nominal"])
    assert found.ac.value == pytest.approx(known["distrib.6raters"]["ac1"])


def test_consensus_is_the_intraclass_correlation_of_the_mean(public_data):
    known = expected(public_data("reference-values"))["shrout_fleiss_1979"]
    icc = dict(zip(known["order"].split(), known["computed"], strict=True))
    ratings = table(a=np.transpose(known["targets_by_judges"]))
    for name, rows in (("ICC3k", ratings), ("ICC1k", ratings.drop(columns="rater"))):
        found = pool_agreement(QuestionData(rows, "interval"), "a")
        assert found.consensus.value == pytest.approx(icc[name], abs=5e-5)


def test_music_emotion(public_data):
    folder = public_data("music-emotion")
    rows = pd.read_csv(folder / "data_ratings.all.csv")
    rows = rows.rename(columns={"excerpt": "item_id", "user": "rater", "language": "pool"})
    for emotion, known in expected(folder)["emotions"].items():
        ratings = rows.assign(value=rows[emotion])
        found = agreement(QuestionData(ratings, "ordinal"))
        together = ratings.assign(pool="all", rater=rows["pool"] + rows["rater"].astype(str))
        pools = found.pools | agreement(QuestionData(together, "ordinal")).pools
        alphas = {name: pool.alpha.value for name, pool in pools.items()}
        assert alphas == pytest.approx(known["alpha_ordinal"], abs=5e-5)
        r = {"|".join(sorted(each.pools)): each.r.value for each in found.between}
        assert r == pytest.approx(known["pearson_pool_means"], abs=5e-5)


def test_viescore_by_editor(public_data):
    folder = public_data("viescore")
    known = expected(folder)
    rows = pd.read_csv(folder / "ratings.csv").rename(columns={"item": "item_id"})
    for question, ratings in rows.assign(pool="all").groupby("question"):
        answers = QuestionData(ratings, "ordinal")
        whole = pool_agreement(answers, "all").alpha.value
        assert whole == pytest.approx(known["alpha_ordinal"][question], abs=5e-5)
        parts = split_by(answers, ratings.set_index("item_id")["editor"])
        assert len(parts) == 9
        for editor, part in parts.items():
            value = known["alpha_by_editor"][f"{editor}/{question}"]["computed"]
            assert part.pools["all"].alpha.value == pytest.approx(value, abs=5e-5)
