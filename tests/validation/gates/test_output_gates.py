"""Gates, agreement and rankings on votes."""

import math

import pandas as pd
import pytest
from PIL import Image

import venire
from tests.support.studies.outputs import (
    QUALITY,
    STRENGTH,
    OutputStudy,
    battles,
    length_lead,
    outputs,
    qualities,
    quality_lead,
)

pytestmark = pytest.mark.slow

POSITION, LENGTH = "position_bias/better/us", "length_bias/better/us"


def test_faithful_votes_pass_although_the_better_output_is_mostly_a(tmp_path):
    study = OutputStudy(tmp_path).voted()
    assert study.table("ratings")["choice"].eq("a").mean() > 0.7
    gates = study.gates()
    assert {POSITION, LENGTH, "duplicate_prompts", "identical_outputs"} <= gates.keys()
    assert not any(gate.blocks for gate in gates.values())


@pytest.mark.parametrize("side", [1, -1])
def test_votes_that_follow_a_position_fail_and_their_raters_are_flagged(tmp_path, side):
    study = OutputStudy(tmp_path).voted(lambda _, order: side * (3 if order == "a,b" else -3))
    assert POSITION in study.blocking()
    report = (tmp_path / "reports" / "report.html").read_text("utf-8")
    assert report.count(f"Chose the output shown {'first' if side > 0 else 'second'} in") == 4


def test_an_uneven_share_of_the_orders_is_no_position_bias(tmp_path):
    study = OutputStudy(tmp_path, battles(30))
    study.build()
    votes = study.votes(raters=8)
    study.annotate.import_ratings(votes.assign(order=(["a,b"] * 7 + ["b,a"]) * 90))
    assert study.gates()[POSITION].value.value == pytest.approx(0.5, abs=0.06)


def test_without_both_orders_the_position_gate_claims_nothing(tmp_path):
    study = OutputStudy(tmp_path)
    study.build()
    study.annotate.import_ratings(study.votes().drop(columns="order"))
    assert POSITION not in study.gates()
    assert "position bias is unknown" in (study.release().path / "README.md").read_text("utf-8")
    assert study.edit(gates=[{"check": "position_bias"}]).blocking()[POSITION].status == "not_run"


@pytest.mark.parametrize("sign", [1, -1])
def test_votes_that_follow_the_length_fail(tmp_path, sign):
    study = OutputStudy(tmp_path).voted(lambda row, _: sign * length_lead(row) / 3)
    assert set(study.blocking()) == {LENGTH}
    assert not study.edit(gates=[{"check": "length_bias", "max": 1}]).blocking()


def test_one_prompt_in_two_splits_fails_in_any_case_and_spacing(tmp_path):
    rows = [row | {"group": row["id"], "split": "test"} for row in battles(2)]
    rows[0] |= {"prompt": "ＱUESTION  0?", "split": "train"}
    found = OutputStudy(tmp_path, rows).voted().blocking()["duplicate_prompts"]
    assert list(found.offenders) == ["q000-mn", "q000-zm", "q000-zn"]


def test_identical_texts_and_identical_pixels_fail(tmp_path):
    rows = battles(2)
    rows[0] |= {"response_a": "Quality 5.000.  \nSo.", "response_b": "Quality 5.000.\nSo."}
    texts = OutputStudy(tmp_path / "texts", rows).voted()
    assert list(texts.blocking()["identical_outputs"].offenders) == [rows[0]["id"]]
    images = OutputStudy(tmp_path / "images", battles(2)).with_images()
    row = images.rows[1]
    Image.open(images.folder / row["image_a"]).save(
        images.folder / row["image_b"], compress_level=0
    )
    images.build()
    images.annotate.simulate()
    assert list(images.blocking()["identical_outputs"].offenders) == [row["id"]]


def test_a_tie_lies_between_a_and_b_and_neither_does_not(tmp_path):
    questions = {"better": {"compare": ["neither", "b", "a", "tie"], "text": "Which?"}}
    study = OutputStudy(tmp_path, questions=questions)
    study.build()
    votes = study.votes()
    votes.loc[::9, "value"] = "neither"
    study.annotate.import_ratings(votes)
    found = study.validate().questions["better"].overall.pools["us"]
    coded = votes.assign(value=votes["value"].map({"a": 0, "tie": 1, "b": 2})).dropna()
    plain = venire.agree(coded.drop(columns="order")).questions["better"].overall.pools["us"]
    assert found.alpha.value == pytest.approx(plain.alpha.value)
    assert "16 votes for neither (11%)" in " ".join(found.notes)


def two_pools(tmp_path, other_lead):
    pools, gates = {"us": {}, "cn": {}}, [{"check": "divergence", "question": "better"}]
    study = OutputStudy(tmp_path, battles(30), pools=pools, gates=gates).voted()
    return study.voted(other_lead, pool="cn").validate()


def test_pools_with_opposite_tastes_diverge_and_rank_the_models_in_reverse(tmp_path):
    found = two_pools(tmp_path, lambda row, _: -quality_lead(row))
    assert {g.status for g in found.gates if g.gate.startswith("divergence")} == {"pass"}
    ranking = found.rankings["better"]
    assert [one.model for one in ranking.pools["us"]] == list(STRENGTH)
    assert [one.model for one in ranking.pools["cn"]] == list(STRENGTH)[::-1]
    assert ("zephyr-9b", "nimbus-1b") in ranking.between[0].contrast.reversed
    assert "us puts" in found.report.read_text("utf-8")


def test_pools_with_one_taste_differ_on_no_model(tmp_path):
    found = two_pools(tmp_path, quality_lead)
    assert not found.passed
    contrast = found.rankings["better"].between[0].contrast
    assert (contrast.kendall.value, contrast.reversed) == (1, ())


def test_two_models_are_as_far_apart_as_the_log_odds_of_their_votes(tmp_path):
    study = OutputStudy(tmp_path, battles(40)[::3])
    study.build()
    study.annotate.import_ratings(study.votes().assign(value=["a", "a", "tie", "b"] * 40))
    first, second = study.validate().rankings["better"].pools["us"]
    gap = first.score.value - second.score.value
    assert gap == pytest.approx(math.log(100.5 / 60.5), abs=1e-4)  # with the one virtual tie


def test_scored_models_are_ranked_by_their_mean(tmp_path):
    study = OutputStudy(tmp_path, outputs(20), questions=QUALITY)
    study.build()
    scores = pd.DataFrame(study.rows).rename(columns={"id": "item"})
    scores["value"] = [round(qualities(text)[0]) for text in scores["response"]]
    study.annotate.import_ratings(scores[["item", "value"]].assign(rater="ann"))
    means = scores.groupby("model")["value"].mean()
    for one in study.validate().rankings["quality"].pools["us"]:
        assert one.score.low < one.score.value == pytest.approx(means[one.model])
        assert one.rank_low <= one.rank == 1 + (means > means[one.model]).sum() <= one.rank_high


def test_one_vote_in_the_other_order_shows_no_position_bias(tmp_path):
    study = OutputStudy(tmp_path)
    study.build()
    study.annotate.import_ratings(study.votes().assign(order=["b,a"] + ["a,b"] * 143))
    assert POSITION not in study.gates()
