"""Angles, ranks, versions and anchors, each against a plain computation."""

import numpy as np
import pandas as pd
import pytest
from scipy import linalg, stats

import venire
from venire.validation.audits.permutation_null import group_permutations
from venire.validation.audits.schema import table_named
from venire.validation.stats.significance import benjamini_hochberg

pytestmark = pytest.mark.slow

RANDOM = np.random.default_rng(1)
TRUTH = RANDOM.normal(size=(400, 3)) * [1, 1, 0.02]
RATERS = TRUTH + RANDOM.normal(size=(3, 400, 3)) * [0.7, 0.7, 0.02]
MEAN = RATERS.mean(axis=0)
QUIRK = RANDOM.normal(size=(400, 3)) * [1, 1, 0.02]


def long(matrix, **columns):
    rows = pd.DataFrame(matrix, columns=["a", "b", "c"]).reset_index(names="item")
    return rows.melt("item", var_name="question").assign(**columns)


RATINGS = pd.concat(long(own, rater=f"r{n}") for n, own in enumerate(RATERS))
JUDGES = {
    "peer": TRUTH + RANDOM.normal(size=(400, 3)) * [0.6, 0.6, 0.02],
    "quirky": 0.4 * TRUTH + QUIRK,
    "stretched": 2 * (0.4 * TRUTH + QUIRK) + 1,
    "turned": 1.2 * TRUTH + QUIRK,
    "reversed": -TRUTH,
}


def run(*names, ratings=RATINGS, **options):
    judgments = pd.concat(long(JUDGES[name], judge=name) for name in names)
    scales = {"scale": (-9, 9), "judge_scale": (-9, 9)}
    return venire.audit(ratings=ratings, judgments=judgments, **scales, **options)


def values(audit, table, **keys):
    row = table_named(table).select(audit.rows, **keys)[0]
    return {name: found.value for name, found in row.figures.items()} | dict(row.extras)


def angle(x, y):
    return np.degrees(np.arccos(abs(np.corrcoef(x, y)[0, 1])))


@pytest.fixture(scope="module")
def audit():
    return run(*JUDGES, versions=("quirky", "turned"))


def test_the_judge_and_the_held_out_rater_meet_the_same_reference(audit):
    found, raters = values(audit, "geometry", judge="quirky", question="a"), RATERS[:, :, 0]
    judge, rests = JUDGES["quirky"][:, 0], (raters.sum(axis=0) - raters) / 2
    assert found["angle"] == pytest.approx(angle(judge, MEAN[:, 0]))
    assert found["angle_matched"] == pytest.approx(np.mean([angle(judge, r) for r in rests]))
    assert found["floor"] == pytest.approx(np.mean(list(map(angle, raters, rests))))
    assert found["spread"] == pytest.approx(judge.std() / raters.std(axis=1).mean())
    assert 87 < found["angle_chance"] < 89


def test_verdicts(audit):
    found = {
        r.keys["judge"]: r.extras["verdict"]
        for r in table_named("geometry").select(audit.rows, question="a")
    }
    assert found["peer"] == "reaches the human floor"
    assert found["quirky"] == "short of the human floor"
    assert found["reversed"] == "reversed"


def test_rescaling_changes_errors_and_no_angle(audit):
    plain, scaled = (values(audit, "geometry", judge=name) for name in ("quirky", "stretched"))
    assert scaled["angle"] == pytest.approx(plain["angle"])
    assert scaled["spread"] == pytest.approx(2 * plain["spread"])
    few, many = (values(audit, "anchors", judge="stretched", anchors=n) for n in ("5", "160"))
    best = MEAN[:, 0].std() * np.sin(np.radians(plain["angle"]))
    assert many["rmse_rescaled"] == pytest.approx(best, rel=0.03)
    assert many["rmse"] > few["rmse_rescaled"] > many["rmse_rescaled"]


def test_judges_can_agree_with_each_other_and_not_with_people():
    found = values(run("quirky", "stretched"), "consensus", question="a")
    raters = RATERS[:, :, 0]
    assert found["r_judges"] == pytest.approx(1)
    assert found["r_raters"] == pytest.approx(np.corrcoef(raters)[np.triu_indices(3, 1)].mean())
    each = np.corrcoef(JUDGES["quirky"][:, 0], raters)[0, 1:]
    assert found["r_judge_rater"] == pytest.approx(each.mean())


def test_stacked_angle_is_the_largest_principal_angle_of_the_leading_directions(audit):
    found = values(audit, "stacked", judge="quirky")
    centred = [matrix - matrix.mean(axis=0) for matrix in (JUDGES["quirky"], MEAN)]
    leading = [np.linalg.svd(matrix, full_matrices=False)[0][:, :2] for matrix in centred]
    assert (found["rank"], found["rank_raters"]) == (2, 2)
    assert found["angle"] == pytest.approx(np.degrees(linalg.subspace_angles(*leading).max()))
    assert found["r"] == pytest.approx(np.corrcoef(*map(np.ravel, centred))[0, 1])
    assert found["floor"] < found["angle_matched"] < found["angle_chance"]
    assert found["p"] == pytest.approx(1 / 301)


def test_a_change_splits_into_stretch_rotation_and_residual(audit):
    old, new, human = (
        (m - m.mean(axis=0)).ravel() for m in (JUDGES["quirky"], JUDGES["turned"], MEAN)
    )
    axes = np.linalg.qr(np.column_stack([old, human]))[0]
    shares = ((new - old) @ axes) ** 2 / np.sum((new - old) ** 2)
    found = values(audit, "versions")
    assert [found["stretch"], found["rotation"]] == pytest.approx(shares)
    assert found["residual"] == pytest.approx(1 - shares.sum())
    assert found["toward"] > 0
    shrunk = values(
        run("quirky", "stretched", versions=("stretched", "quirky@default")), "versions"
    )
    assert [shrunk[n] for n in ("stretch", "along", "r_change")] == pytest.approx([1, -1, 0])


def test_two_raters_give_no_floor():
    found = run("peer", ratings=RATINGS[RATINGS["rater"].ne("r2")])
    assert "3 ratings" in table_named("geometry").select(found.rows)[0].figures["floor"].reason
    assert values(found, "consensus")["r_raters"] > 0.5


def test_a_rater_who_left_early_hardly_moves_the_human_baseline():
    stayed = RATINGS.query("question == 'a'")
    left = stayed.query("rater == 'r0' and item < 4").assign(rater="left")
    left["value"] *= -3
    judgments = long(JUDGES["quirky"], judge="quirky").query("question == 'a'")
    before, after = (
        venire.audit(ratings=ratings, judgments=judgments, scale=(-9, 9), judge_scale=(-9, 9))
        for ratings in (stayed, pd.concat([stayed, left]))
    )
    for table, names in {
        "baselines": ("r_rater", "r_judge", "mae_rater", "mae_judge"),
        "geometry": ("floor", "angle_matched", "spread"),
        "consensus": ("r_raters", "r_judge_rater"),
    }.items():
        for name in names:
            assert values(after, table)[name] == pytest.approx(
                values(before, table)[name], rel=0.06
            )


def test_a_third_rating_of_the_disputed_items_gives_no_floor():
    ratings = RATINGS.query("question == 'a'")
    disputed = np.flatnonzero(abs(RATERS[0, :, 0] - RATERS[1, :, 0]) > 1.2)
    ratings = ratings[ratings["rater"].ne("r2") | ratings["item"].isin(disputed)]
    found = run("quirky", ratings=ratings)
    gap = table_named("geometry").select(found.rows)[0].figures["gap"]
    assert f"only {len(disputed)} of the 400 items" in gap.reason
    assert "less closely than they follow each other" in found.summary("quirky")["a"]


def test_with_two_raters_the_summary_agrees_with_the_leaderboard():
    two = RATINGS.query("question == 'a' and rater != 'r2'")
    exact = long(TRUTH, judge="exact").query("question == 'a'")
    quirky = long(JUDGES["quirky"], judge="quirky").query("question == 'a'")
    judgments = pd.concat([exact, quirky, exact[20:].assign(judge="skips")])
    found = venire.audit(ratings=two, judgments=judgments, scale=(-9, 9), judge_scale=(-9, 9))
    said = found.table("alt_test").set_index("judge")["conclusion"]
    for judge, summary, conclusion in [
        ("exact", "more closely than they follow each other", "closer to the raters"),
        ("quirky", "less closely than they follow each other", "further from the raters"),
        ("skips", "is not settled", "not shown to reach"),
    ]:
        assert summary in found.summary(judge)["a"]
        assert conclusion in said[judge]


def test_a_sparse_crowd_has_the_same_human_baseline(audit):
    crowd = RATINGS.assign(rater=RATINGS["rater"] + "/" + (RATINGS["item"] // 4).astype(str))
    floors = [values(found, "geometry")["floor"] for found in (audit, run("peer", ratings=crowd))]
    assert floors[0] == pytest.approx(floors[1], abs=0.5)


def test_shuffles_move_groups_whole():
    groups = np.array([5, 1, 5, 2, 1, 9, 2, 7])
    orders = np.concatenate(list(group_permutations(groups, 50, 0)))
    for order in orders:
        assert sorted(order) == list(range(8))
        assert len(set(zip(groups, groups[order], strict=True))) == 5
    assert set(groups[orders[:, 0]]) == {1, 2, 5}


def test_q_is_benjamini_and_hochberg():
    p = np.array([0.04, 0.001, np.nan, 0.03, 0.5])
    assert np.delete(benjamini_hochberg(p), 2) == pytest.approx(
        stats.false_discovery_control(np.delete(p, 2))
    )
