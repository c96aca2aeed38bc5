"""The audit's sentences: each is made when it is true, and withheld when the data cannot tell."""

import numpy as np
import pandas as pd
import pytest

import venire
from tests.support.cli import run_cli
from tests.support.synthetic_judges import SyntheticStudy
from venire.validation.stats.significance import holm

pytestmark = pytest.mark.slow

ITEMS = 400
REACHES = "reaches the human floor"
FAULTS = ("less well than", "constant rating", "avoids low", "is noisy", "runs against")


@pytest.fixture
def random():
    return np.random.default_rng(0)


def pool(name, truth, raters, noise, random):
    return pd.concat(
        judge(truth + random.normal(0, noise, len(truth))).assign(pool=name, rater=f"{name}{n}")
        for n in range(raters)
    ).drop(columns="judge")


def judge(scores, name="j"):
    return pd.DataFrame({"item": range(len(scores)), "judge": name, "value": scores})


def audit(ratings, *judgments):
    scales = {"scale": (-20, 20), "judge_scale": (-20, 20)}
    return venire.audit(ratings=pd.concat(ratings), judgments=list(judgments), **scales)


def said(found, name="j"):
    return " ".join(found.summary(name).values())


def test_a_neutral_judge_does_not_side_with_the_larger_pool(random):
    a, b = random.normal(size=(2, ITEMS))
    ratings = pool("many", a, 20, 1.2, random), pool("few", b, 3, 1.2, random)
    found = audit(ratings, judge((a + b) / 2), judge(b, "partial"))
    neutral = found.table("tilt").query("judge == 'j'").iloc[0]
    assert neutral["orientation_uncorrected_high"] < 0  # toward the second pool, "many"
    assert neutral["orientation"] == pytest.approx(0, abs=0.08)
    assert "it sides with many" not in said(found)
    assert "leans" not in said(found)
    assert "It tracks" not in said(found)
    assert "oriented to few" in found.traits("partial")


def test_orientation_takes_each_pools_noise_off_its_variance(random):
    a, b = random.normal(size=(2, ITEMS))
    ratings = [pool(name, x, 4, 0.8, random) for name, x in (("a", a), ("b", a + b))]
    scores = a + 0.3 * b
    found = audit([rows.drop(columns="rater") for rows in ratings], judge(scores))
    by_item = [rows.groupby("item")["value"] for rows in ratings]
    matrix = np.cov([*(one.mean() for one in by_item), scores])
    signal = matrix[:2, :2] - np.diag([one.var().mean() / 4 for one in by_item])
    first, second = np.linalg.solve(signal, matrix[:2, 2])
    expected = (first - second) / (first + second)
    assert found.table("tilt")["orientation"][0] == pytest.approx(expected, abs=0.002)


def test_it_says_when_a_judge_tracks_one_pool_better(random):
    a, own = random.normal(size=(2, ITEMS))
    ratings = pool("a", a, 8, 0.6, random), pool("b", 0.6 * a + 0.8 * own, 8, 0.6, random)
    found = audit(ratings, judge(a + random.normal(0, 1.5, ITEMS)))
    first, second = found.table("pools")["r"]
    assert (
        f"It tracks a significantly better than b (r = {first:.2f} against {second:.2f})"
        in said(found)
    )


def test_a_rater_who_runs_against_the_others_does_not_raise_the_baseline(random):
    truth = random.normal(size=ITEMS)
    ratings = pd.concat([pool("a", truth, 6, 0.5, random), pool("a", -truth, 1, 0.5, random)])
    ratings["rater"] = np.repeat(range(7), ITEMS)
    matrix = ratings["value"].to_numpy().reshape(7, -1)
    signed = [np.corrcoef(row, matrix.sum(axis=0) - row)[0, 1] for row in matrix]
    floor = audit([ratings], judge(truth)).table("geometry")["floor"][0]
    assert floor == pytest.approx(np.degrees(np.arccos(signed)).mean())


def test_raters_who_hardly_agree_set_no_baseline(random):
    truth = random.normal(size=ITEMS)
    found = audit([pool("a", truth, 3, 2.5, random)], judge(truth))
    assert REACHES not in found.traits("j")
    assert "agree too little on value to set a human baseline" in said(found)
    assert found.table("geometry")["floor"].isna().all()


def test_the_claim_quotes_both_matched_values_and_is_lost_by_skipping(random):
    truth = random.normal(size=ITEMS)
    good, poor = (truth + random.normal(0, noise, ITEMS) for noise in (0.4, 1.1))
    error = np.abs(poor - truth)
    picky = judge(poor, "picky")[error < np.quantile(error, 0.5)]
    found = audit([pool("a", truth, 5, 0.7, random)], judge(good), judge(poor, "poor"), picky)
    matched = found.table("baselines").query("judge == 'j'").iloc[0]
    assert REACHES in found.traits("j")
    assert f"it gets {matched['r_judge']:.2f} and a rater {matched['r_rater']:.2f}" in said(found)
    assert found.traits("poor") == {"short of the human floor"}
    assert found.traits("picky") == {"matches a rater where it answered"}
    assert "It skipped 200 of 400 rated items" in said(found, "picky")
    assert "as well as a rater" not in said(found, "picky")


def test_among_many_inert_personas_only_the_real_one_is_said_to_move_its_judge():
    study = SyntheticStudy(pairs=100, seed=1)
    judgments = [
        study.judge(f"j{n}", 0.8 * ((n, persona) == (0, "west")), persona=persona).assign(
            condition=persona or "plain"
        )
        for n in range(20)
        for persona in (None, "west", "east")
    ]
    ratings = study.ratings.drop(columns=["variant", "category"])
    found = venire.audit(ratings=ratings, judgments=pd.concat(judgments), cluster="pair")
    inert = found.table("tilt_effects").query("judge != 'j0'")
    assert (inert["tilt_low"] * inert["tilt_high"] > 0).any()  # by chance
    assert [n for n in range(20) if "it moves" in said(found, f"j{n}")] == [0]
    assert "Asked to speak for west, it moves toward west, away from east" in said(found, "j0")


def test_holm():
    assert holm(np.array([0.04, 0.01, 0.03, 0.6])) == pytest.approx([0.09, 0.04, 0.09, 0.6])


def faults_of_raters(ratings, raters, **options):
    """What the audit faults when these raters, and then each pool's mean, are the judge."""
    keys = ["item", "question"]
    means = ratings.groupby([*keys, "pool"], as_index=False)["value"].mean()
    audits = [(ratings, means.rename(columns={"pool": "judge"}))]
    for rater in raters:
        own = ratings["rater"].eq(rater)
        audits.append((ratings[~own], ratings.loc[own, [*keys, "value"]].assign(judge="j")))
    texts = []
    for others, judgments in audits:
        found = venire.audit(ratings=others, judgments=judgments, **options)
        texts += [said(found, name) for name in judgments["judge"].unique()]
    assert all("It follows the raters" in text for text in texts)
    return [fault for text in texts for fault in FAULTS if fault in text]


def test_no_simulated_rater_or_pool_mean_is_faulted():
    ratings = SyntheticStudy(pairs=100).ratings.query("pool == 'east'").assign(question="q")
    ratings = ratings.drop(columns=["variant", "category"])
    assert faults_of_raters(ratings, ratings["rater"].unique(), cluster="pair") == []


def test_no_real_rater_or_pool_mean_is_faulted(public_data):
    ratings = pd.read_csv(public_data("viescore") / "ratings.csv").assign(pool="all")
    assert faults_of_raters(ratings, ratings["rater"].unique(), cluster="source") == []


def test_a_weak_judge_is_not_said_to_match_real_raters_who_disagree(public_data):
    folder = public_data("pariksha")
    ratings = pd.read_csv(folder / "ratings.csv").query("language == 'odia'")
    found = venire.audit(
        ratings=ratings,
        judgments=folder / "judgments.csv",
        value=["acceptability", "task_quality", "no_hallucination"],
    )
    assert REACHES not in found.traits("gpt")
    assert all("agree too little" in text for text in found.summary("gpt").values())


def test_every_output_shows_both_intervals(tmp_path):
    study = SyntheticStudy(pairs=30)
    study.ratings.to_csv(tmp_path / "ratings.csv", index=False)
    study.judge("j").to_csv(tmp_path / "judge.csv", index=False)
    files = "--ratings", tmp_path / "ratings.csv", "--judgments", tmp_path / "judge.csv"
    out = run_cli("audit", *files, "--out", tmp_path).out
    row = pd.read_csv(tmp_path / "audit-tables" / "pools.csv").iloc[0]
    wider = f"[{row['mae_new_raters_low']:.3f}, {row['mae_new_raters_high']:.3f}]"
    assert row["mae_new_raters_low"] < row["mae_low"] < row["mae_high"] < row["mae_new_raters_high"]
    assert wider in out
    assert wider in (tmp_path / "audit.html").read_text()
