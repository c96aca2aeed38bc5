import io
import runpy
from collections import Counter

import pyarrow.parquet as pq
import pytest
from datasets import Dataset
from PIL import Image

import venire
from tests.support.judged_studies import (
    change_triplets,
    judge,
    judgments,
    perfect_judge,
    scene_study,
)
from tests.support.studies import run, study_of
from venire._util.errors import InputError
from venire._util.hashing import digest
from venire.judges.rewards import trl_reward
from venire.tables import make_table


@pytest.fixture
def drawn(tmp_path, mind):
    study = scene_study(tmp_path / "drawn")
    mind.think = perfect_judge(study)
    return study


def verdicts(rows):
    return rows.groupby(["view", "text"])["value"].mean().to_dict()


def test_a_perfect_judge_gives_the_ideal_verdicts(drawn, mind):
    ideal = {
        ("image", "clean"): 1,
        ("image", "corrupted"): 0,
        ("image_flip", "corrupted"): 1,
        ("image_null", "corrupted"): 0,
    }
    assert verdicts(judgments(judge(drawn, mind, task="grounding"))) == ideal
    assert len(mind.heard) == 8
    assert {len(heard.turns) for heard in mind.heard} == {1}
    more = judge(drawn, mind, task="grounding", blank=True, clean_edits=True)
    assert more.calls == 8
    assert verdicts(judgments(more)) == ideal | {
        ("image_flip", "clean"): 0,
        ("image_null", "clean"): 1,
        ("blank", "clean"): 0,
        ("blank", "corrupted"): 0,
    }
    colours = [Image.open(io.BytesIO(heard.images[0])).getcolors(1) for heard in mind.heard]
    assert sum(found is not None for found in colours) == 4


@pytest.mark.parametrize("orders", [2, 6])
def test_scores_go_to_their_responses_in_balanced_orders(drawn, mind, orders):
    rows = judgments(judge(drawn, mind, task="ranking", orders=orders))
    ranked = rows[rows["task"].eq("ranking")]
    assert len(ranked) == 2 * orders * 3
    scores = set(zip(ranked["text"], ranked["value"], strict=True))
    assert scores == {("correct", 9), ("misperceived", 5), ("misreasoned", 2)}
    for _, shown in ranked.groupby("item_id")["order"]:
        lists = [order.split(",") for order in set(shown)]
        assert len(lists) == orders
        assert all(order[::-1] in lists for order in lists)


@pytest.mark.parametrize("listed", [True, False])
def test_the_fact_is_asked_with_no_response_in_sight(drawn, mind, listed):
    if not listed:
        change_triplets(drawn, lambda rows: make_table("triplets", rows.assign(fact_choices=None)))
    rows = judgments(judge(drawn, mind, task="ranking"))
    assert list(rows.query("task == 'fact'")["value"]) == [1, 1]
    facts = [heard for heard in mind.heard if "Response" not in heard.text]
    assert [(len(heard.turns), " | " in heard.text) for heard in facts] == [(1, listed)] * 2

    def wrong(heard, right=mind.think):
        answers = heard.text.split(": ")[-1].split(" | ") if listed else ["98765"]
        return next(answer for answer in answers if answer != right(heard))

    mind.think = wrong
    rows = judgments(judge(drawn, mind, task="ranking", temperature=1, attempts=1))
    assert list(rows.query("task == 'fact'")["value"]) == [0, 0]
    assert set(rows.query("task == 'ranking'")["outcome"]) == {"unreadable"}


def test_a_tie_is_recorded_as_given(drawn, mind):
    mind.think = lambda heard: "<answer>7</answer>" * 3
    rows = judgments(judge(drawn, mind, task="ranking", attempts=1))
    assert set(rows.query("task == 'ranking'")["value"]) == {7}


@pytest.fixture
def split(tmp_path):
    triplets = {"scenes": [{"kind": "gauge", "count": 8}]}
    splits = {"train": 0.75, "test": 0.25}
    return scene_study(tmp_path / "split", probes=None, triplets=triplets, splits=splits)


def test_a_perfect_judge_earns_the_full_reward_on_the_export(split, tmp_path, mind):
    mind.think = perfect_judge(split)
    judge(split, mind, split="train", orders=6)
    replies = {(digest(heard.images[0]), heard.text): mind.think(heard) for heard in mind.heard}
    ran = run("export-training", split.spec, tmp_path / "set", "--json")
    assert ran.json["rows"] == {"test": 2, "train": 6}
    rows = pq.read_table(ran.json["files"]["train"]).to_pylist()
    assert len({row["target"] for row in rows}) == 6
    asked = [(digest(row["images"][0]["bytes"]), row["prompt"][0]["content"]) for row in rows]
    completions = [f"<think>.</think>{replies[one]}" for one in asked]
    assert trl_reward(completions, [row["target"] for row in rows]) == [1] * 6
    loaded = Dataset.from_parquet(ran.json["files"]["train"], cache_dir=tmp_path / "cache")
    assert isinstance(loaded[0]["images"][0], Image.Image)


def test_the_layout_for_verl(split, tmp_path):
    change_triplets(split, lambda rows: rows.assign(question="<image>\n" + rows["question"]))
    written = venire.export_training(split.spec, tmp_path / "set", trainer="verl", orders=6)
    rows = pq.read_table(written.files["train"]).to_pylist()
    assert set(Counter(row["reward_model"]["ground_truth"] for row in rows).values()) == {6}
    assert all(row["prompt"][0]["content"].count("<image>") == len(row["images"]) for row in rows)
    # verl loads the reward from a file, and calls it with these keywords.
    score = runpy.run_path(str(written.reward))["compute_score"]
    text = "<think>.</think><answer>9</answer><answer>5</answer><answer>1</answer>"
    rewards = [
        score(
            data_source=row["data_source"],
            solution_str=text,
            ground_truth=row["reward_model"]["ground_truth"],
            extra_info=row["extra_info"],
        )
        for row in rows
    ]
    assert sum(rewards) / len(rewards) == pytest.approx(0.5)


def test_training_rows_share_no_image_with_the_test_split(split, tmp_path):
    triplets = study_of(split).tables["triplets"]
    train, test = (triplets[triplets["split"].eq(name)].iloc[0] for name in ("train", "test"))
    change_triplets(split, lambda rows: rows.replace({"image": {train["image"]: test["image"]}}))
    written = venire.export_training(split.spec, tmp_path / "set")
    assert (written.left_out, written.rows["train"]) == ((train["triplet_id"],), 5)
    assert venire.export_training(split.spec, tmp_path / "set") == written


def test_an_export_warns_of_a_lone_test_split_and_spares_other_files(drawn, study, tmp_path):
    assert "only a test split" in venire.export_training(drawn.spec, tmp_path / "set").notes[0]
    (tmp_path / "set" / "train.parquet").touch()
    with pytest.raises(InputError, match="holds other files"):
        venire.export_training(drawn.spec, tmp_path / "set")
    study.build()
    with pytest.raises(InputError, match="no triplets"):
        venire.export_training(study.spec, tmp_path / "other")
