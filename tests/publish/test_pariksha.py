"""Real responses and votes: PARIKSHA (Watts et al., 2024) and GenAI-Bench."""

import json

import pandas as pd
import pytest

import venire
from tests.support.studies.folder import StudyFolder

pytestmark = pytest.mark.slow

RUBRIC = {"acceptability": 2, "task_quality": 2, "no_hallucination": 1}


@pytest.fixture(scope="module")
def data(public_data):
    return public_data("pariksha")


@pytest.fixture(scope="module")
def expected(data):
    return json.loads((data / "expected.json").read_bytes())


def released(folder, **keys):
    study = StudyFolder(folder, pools={"karya": {}}, **keys)
    study.build()
    release = study.release().path
    assert venire.verify(release).passed
    return release


def test_battles_from_a_spec_to_an_audit(data, expected, tmp_path):
    release = released(
        tmp_path,
        items={"file": str(data / "hindi-battles.parquet")},
        questions={"better": {"compare": ["a", "b", "tie"], "text": "Which is better?"}},
        ratings={"file": str(data / "hindi-votes.csv")},
    )
    expected = expected["battles"]
    sizes = [len(venire.Benchmark(release).table(name)) for name in ("items", "ratings")]
    assert sizes == [expected["items"], expected["votes"]]
    found = venire.audit(release, judgments=data / "hindi-judge-votes.csv")
    position, length = (found.table(name).iloc[0] for name in ("position", "length"))
    assert position["items"] == expected["items_judged_in_both_orders"]
    consistency = pytest.approx(expected["judge_position_consistency"], abs=1e-4)
    assert position["position_consistency"] == consistency
    longer = expected["share_of_decided_votes_for_the_longer_response_by_characters"]
    shares = list(length[["prefers_longer", "prefers_longer_raters"]])
    # The reference takes b for the longer in the one pair of equal length. We leave that pair out.
    assert shares == pytest.approx([longer["judge"], longer["raters"]], abs=6e-4)


def test_rubric_scores_from_a_spec_to_an_audit(data, tmp_path):
    release = released(
        tmp_path,
        items={"file": str(data / "hindi-responses.jsonl")},
        questions={name: {"scale": [0, top], "text": name} for name, top in RUBRIC.items()},
        ratings={"file": str(data / "ratings.csv"), "columns": {"where": "language=hindi"}},
        gates=[{"check": "coverage", "min_ratings": 1}],
    )
    found = venire.audit(release, judgments=data / "judgments.csv")
    means = pd.read_csv(data / "ratings.csv").query("language == 'hindi'").groupby("item")
    given = pd.read_csv(data / "judgments.csv").pivot_table("value", "item", "question")
    for row in found.table("pools").query("by == ''").itertuples():
        assert row.r == pytest.approx(given[row.question].corr(means[row.question].mean()))
    assert set(found.table("rankings")["question"]) == set(RUBRIC)


def test_the_geometry_papers_human_baseline(data, expected):
    files = {"ratings": data / "ratings.csv", "judgments": data / "judgments.csv"}
    found = venire.audit(**files, value=[*RUBRIC])
    angles, raters = (found.table(name).set_index("question") for name in ("geometry", "consensus"))
    for name in RUBRIC:
        known, angle, r = expected[name], angles.loc[name], raters.loc[name]
        assert angle["r"] == pytest.approx(known["r_judge_with_item_mean"], abs=1e-4)
        # The reference seats an item's raters by their ids, and we seat them at random.
        assert angle["floor"] == pytest.approx(known["human_floor_degrees"], abs=1.5)
        assert r["r_raters_low"] < known["r_rater_rater"] < r["r_raters_high"]


def test_genai_bench_gives_the_published_accuracies(public_data):
    data = public_data("genai-bench")
    found = venire.audit(ratings=data / "votes.csv", judgments=data / "judgments.parquet")
    accuracy = found.table("choices").set_index("judge")["agreement"].to_dict()
    assert accuracy == pytest.approx({"gpt4o": 0.5354, "gemini-1.5-pro": 0.5593}, abs=1e-4)
