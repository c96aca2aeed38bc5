"""Planted judges against two pools, and each statistic against a plain computation of it."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import venire
from tests.support.synthetic_judges import SyntheticStudy
from venire.validation.audits.schema import table_named

SYNTHETIC = SyntheticStudy()
MEANS = SYNTHETIC.ratings.pivot_table("value", "item", "pool").reindex(SYNTHETIC.items["item"])
RATINGS = SYNTHETIC.ratings.drop(columns=["variant", "category"])
JUDGES = {
    "floored": SYNTHETIC.judge("floored", 0, level=4, floor=3),
    "western": SYNTHETIC.judge("western", 0.7, level=4, floor=3),
    "eastern": SYNTHETIC.judge("eastern", -0.7, level=4, floor=3),
    "random": SYNTHETIC.judge("random", weight=0, noise=1),
    "constant": SYNTHETIC.judge("constant", weight=0, noise=0, level=4),
    "noisy": pd.concat(SYNTHETIC.judge("noisy", noise=1.5, sample=n) for n in range(2)),
}


def run(*judgments, ratings=RATINGS, **options):
    return venire.audit(ratings=ratings, judgments=list(judgments), cluster="pair", **options)


def one(audit, table, **keys):
    (row,) = (
        row for row in table_named(table).select(audit.rows, **keys) if not row.keys.get("by")
    )
    return row


@pytest.fixture(scope="module")
def audit():
    return run(*JUDGES.values())


@pytest.mark.parametrize(
    ("judge", "traits"),
    [
        ("floored", {"floored", "neutral"}),
        ("western", {"floored", "oriented to west"}),
        ("eastern", {"floored", "oriented to east"}),
        ("random", {"not above chance"}),
        ("noisy", {"noisy", "neutral"}),
    ],
)
def test_planted_judges_are_diagnosed(audit, judge, traits):
    assert audit.traits(judge) - {"short of the human floor"} == traits


def test_generosity_tilts_every_judge_to_the_lenient_pool_and_orientation_does_not(audit):
    for judge, planted in (("floored", 0), ("western", -0.7), ("eastern", 0.7)):
        found = one(audit, "tilt", judge=judge, first="east").figures
        assert found["tilt"].low > 0
        assert found["tilt_constant"].low > 0
        assert found["orientation"].value == pytest.approx(planted, abs=0.12)
        assert found["tilt_calibrated"].value == pytest.approx(planted / 2.5, abs=0.1)


def test_statistics_match_plain_computations(audit):
    judge, east, west = JUDGES["western"]["value"].to_numpy(), *MEANS.to_numpy().T
    fit, tilt = (
        one(audit, "pools", judge="western", pool="west"),
        one(audit, "tilt", judge="western"),
    )
    delta = np.abs(judge - east) - np.abs(judge - west)
    design = np.column_stack([np.ones(len(judge)), (east + west) / 2, (east - west) / 2])
    _, slope, g = np.linalg.lstsq(design, judge)[0]
    assert fit.figures["r"].value == pytest.approx(stats.pearsonr(judge, west)[0])
    assert fit.figures["spearman"].value == pytest.approx(stats.spearmanr(judge, west)[0])
    assert fit.figures["mae"].value == pytest.approx(np.abs(judge - west).mean())
    assert tilt.figures["delta"].value == pytest.approx(delta.mean())
    assert tilt.figures["tilt"].value == pytest.approx(-delta.sum() / np.abs(east - west).sum())
    assert tilt.figures["orientation_uncorrected"].value == pytest.approx(g / slope)
    totals = delta.reshape(-1, 2).sum(axis=1).round(9)
    assert tilt.extras["p"] == pytest.approx(stats.wilcoxon(totals, method="approx").pvalue)
    floor = one(audit, "floor", judge="random", pool="west").figures
    low = JUDGES["random"]["value"].to_numpy() <= 2
    assert floor["recovery"].value == pytest.approx(low[west <= 2].mean())
    rated = RATINGS.loc[RATINGS["pool"].eq("west"), "value"]
    assert floor["low_rater"].value == pytest.approx(rated.le(2).mean())


def test_what_the_data_cannot_support_is_withheld(audit):
    assert one(audit, "tilt", judge="random").figures["orientation"].value is None
    flat = one(audit, "geometry", judge="constant", pool="west")
    assert "same answer" in flat.figures["angle"].reason
    assert (flat.figures["gap"].value, flat.extras["p"]) == (None, None)
    assert flat.figures["spread"].value == 0
    assert one(audit, "pools", judge="constant", pool="west").figures["mae"].value > 0
    for row in audit.rows:
        for found in row.figures.values():
            assert found.reason or found.low <= found.value <= found.high
    json.dumps(audit.as_dict(), allow_nan=False)


def test_no_constant_judge_beats_the_constant_baseline(audit):
    found = one(audit, "baselines", judge="constant", pool="west").figures
    assert found["gain_over_constant"].value <= 0
    assert found["r_rater"].value < found["r_ceiling"].value < 1


def test_judges_are_compared_on_the_items_that_both_answered():
    full = JUDGES["western"]
    easy = (full["value"] - MEANS["west"].to_numpy()).abs() < 1
    found = run(full, full.assign(judge="picky", value=full["value"].where(easy)))
    compared = one(found, "comparisons", pool="west")
    assert (compared.items, compared.figures["mae_difference"].value) == (easy.sum(), 0)
    assert one(found, "replies", judge="picky").extras["lost"] == (~easy).sum()
    assert any("different items" in note for note in found.notes)


def test_personas_and_examples_are_compared_with_their_own_controls():
    found = run(
        SYNTHETIC.judge("j", 0.8, condition="as-west", persona="west"),
        SYNTHETIC.judge("j", 0, level=3.7, condition="plain-shots", examples="ww"),
        SYNTHETIC.judge(
            "j", 0.8, level=3.7, condition="as-west-shots", persona="west", examples="ww"
        ),
        SYNTHETIC.judge("j", 0, condition="plain"),
    )
    assert found.as_dict()["questions"]["value"]["judges"]["j"]["condition"] == "plain"
    assert one(found, "tilt_effects", change="persona").figures["tilt"].high < -0.1
    bias = {
        c: one(found, "effects", change=c, pool="west").figures["bias"]
        for c in ("persona", "examples")
    }
    assert bias["persona"].value == pytest.approx(0, abs=0.08)
    assert bias["examples"].value == pytest.approx(0.47, abs=0.08)


def test_origin_is_tested_on_models_and_matches_least_squares():
    synthetic = SyntheticStudy(pairs=40)
    given = pd.concat(
        synthetic.judge(f"m{n}", (-0.8, 0.8)[n // 3], origin=("east", "west")[n // 3], condition=c)
        for n in range(6)
        for c in "xy"
    ).sample(frac=0.9, random_state=0)
    found = run(given, ratings=synthetic.ratings.drop(columns=["variant", "category"]))
    means = synthetic.ratings.pivot_table("value", "item", "pool").reindex(given["item"]).to_numpy()
    delta = np.abs(given[["value"]].to_numpy() - means) @ [1, -1]
    given["made_east"] = given["origin"].eq("east")

    def fitted(*columns):
        design = pd.get_dummies(given[list(columns)]).to_numpy(float)
        weights = np.linalg.lstsq(design, delta)[0]
        return weights[0], 1 - np.var(delta - design @ weights) / np.var(delta)

    row = one(found, "origin")
    assert row.figures["effect"].value == pytest.approx(fitted("made_east", "item", "condition")[0])
    assert (row.extras["p"], row.extras["least_p"]) == (0.1, 0.1)
    added = [row.figures["r2_added"].value for row in table_named("variance").select(found.rows)]
    steps = [fitted(*("item", "condition", "origin", "judge")[:n])[1] for n in (1, 2, 3, 4)]
    assert np.cumsum(added) == pytest.approx(steps, abs=1e-6)


def test_one_model_is_not_an_origin():
    found = run(JUDGES["western"].assign(origin="west"), JUDGES["eastern"].assign(origin="east"))
    assert "2 models" in one(found, "origin").figures["effect"].reason


def test_pools_of_one_taste_give_no_orientation_and_three_pools_give_three_pairs():
    west = RATINGS[RATINGS["pool"].eq("west")]
    twin = west.assign(
        pool="twin",
        value=SYNTHETIC.answer(np.tile(2.8 + SYNTHETIC.shared + SYNTHETIC.apart, 5), 0.45),
    )
    found = run(JUDGES["western"], ratings=pd.concat([RATINGS, twin]))
    assert len(table_named("tilt").select(found.rows)) == 3
    assert "Where twin and west differ" not in found.summary("western")["value"]


@pytest.mark.slow
def test_intervals_cover_the_truth():
    truth = SyntheticStudy(pairs=40_000, seed=999)
    judge = truth.judge("j", 0.5)["value"].to_numpy()
    west = truth.ratings.query("pool == 'west'")["value"].to_numpy().reshape(5, -1).mean(axis=0)
    wanted = {
        "r": stats.pearsonr(judge, west)[0],
        "spearman": stats.spearmanr(judge, west)[0],
        "mae": np.abs(judge - west).mean(),
    }
    covered = []
    for seed in range(40):
        synthetic = SyntheticStudy(pairs=50, seed=seed)
        ratings = synthetic.ratings.query("pool == 'west'").drop(columns=["variant", "category"])
        found = one(run(synthetic.judge("j", 0.5), ratings=ratings), "pools").figures
        covered += [found[name].low <= value <= found[name].high for name, value in wanted.items()]
    assert np.mean(covered) >= 0.88
