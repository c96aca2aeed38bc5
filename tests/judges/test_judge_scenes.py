import io
import runpy
from collections import Counter

import pyarrow.parquet as pq
import pytest
from datasets import Dataset
from PIL import Image

import venire
from tests.support.cli import run_cli
from tests.support.judging import judge, judgments, perfect_judge
from tests.support.studies.scenes import change_triplets, scene_study
from venire._util.errors import InputError
from venire._util.hashing import digest
from venire.judges.rewards import trl_reward
from venire.tables import make_table


@pytest.fixture
def drawn(tmp_path, fake_chat):
    study = scene_study(tmp_path / "drawn")
    fake_chat.respond = perfect_judge(study)
    return study


def verdicts(rows):
    return rows.groupby(["view", "text"])["value"].mean().to_dict()


def test_a_perfect_judge_gives_the_ideal_verdicts(drawn, fake_chat):
    ideal = {
        ("image", "clean"): 1,
        ("image", "corrupted"): 0,
        ("image_flip", "corrupted"): 1,
        ("image_null", "corrupted"): 0,
    }
    assert verdicts(judgments(judge(drawn, fake_chat, task="grounding"))) == ideal
    assert len(fake_chat.requests) == 8
    assert {len(request.turns) for request in fake_chat.requests} == {1}
    more = judge(drawn, fake_chat, task="grounding", blank=True, clean_edits=True)
    assert more.calls == 8
    assert verdicts(judgments(more)) == ideal | {
        ("image_flip", "clean"): 0,
        ("image_null", "clean"): 1,
        ("blank", "clean"): 0,
        ("blank", "corrupted"): 0,
    }
    colours = [
        Image.open(io.BytesIO(request.images[0])).getcolors(1) for request in fake_chat.requests
    ]
    assert sum(found is not None for found in colours) == 4


@pytest.mark.parametrize("orders", [2, 6])
def test_scores_go_to_their_responses_in_balanced_orders(drawn, fake_chat, orders):
    rows = judgments(judge(drawn, fake_chat, task="ranking", orders=orders))
    ranked = rows[rows["task"].eq("ranking")]
    assert len(ranked) == 2 * orders * 3
    scores = set(zip(ranked["text"], ranked["value"], strict=True))
    assert scores == {("correct", 9), ("misperceived", 5), ("misreasoned", 2)}
    for _, shown in ranked.groupby("item_id")["order"]:
        lists = [order.split(",") for order in set(shown)]
        assert len(lists) == orders
        assert all(order[::-1] in lists for order in lists)


@pytest.mark.parametrize("listed", [True, False])
def test_the_fact_is_asked_with_no_response_in_sight(drawn, fake_chat, listed):
    if not listed:
        change_triplets(drawn, lambda rows: make_table("triplets", rows.assign(fact_choices=None)))
    rows = judgments(judge(drawn, fake_chat, task="ranking"))
    assert list(rows.query("task == 'fact'")["value"]) == [1, 1]
    facts = [request for request in fake_chat.requests if "Response" not in request.text]
    assert [(len(request.turns), " | " in request.text) for request in facts] == [(1, listed)] * 2

    def wrong(request, right=fake_chat.respond):
        answers = request.text.split(": ")[-1].split(" | ") if listed else ["98765"]
        return next(answer for answer in answers if answer != right(request))

    fake_chat.respond = wrong
    rows = judgments(judge(drawn, fake_chat, task="ranking", temperature=1, attempts=1))
    assert list(rows.query("task == 'fact'")["value"]) == [0, 0]
    assert set(rows.query("task == 'ranking'")["outcome"]) == {"unreadable"}


def test_a_tie_is_recorded_as_given(drawn, fake_chat):
    fake_chat.respond = lambda request: "<answer>7</answer>" * 3
    rows = judgments(judge(drawn, fake_chat, task="ranking", attempts=1))
    assert set(rows.query("task == 'ranking'")["value"]) == {7}


@pytest.fixture
def split(tmp_path):
    triplets = {"scenes": [{"kind": "gauge", "count": 8}]}
    splits = {"train": 0.75, "test": 0.25}
    return scene_study(tmp_path / "split", probes=None, triplets=triplets, splits=splits)


def test_a_perfect_judge_earns_the_full_reward_on_the_export(split, tmp_path, fake_chat):
    fake_chat.respond = perfect_judge(split)
    judge(split, fake_chat, split="train", orders=6)
    replies = {
        (digest(request.images[0]), request.text): fake_chat.respond(request)
        for request in fake_chat.requests
    }
    result = run_cli("export-training", split.spec, tmp_path / "set", "--json")
    assert result.json["rows"] == {"test": 2, "train": 6}
    rows = pq.read_table(result.json["files"]["train"]).to_pylist()
    assert len({row["target"] for row in rows}) == 6
    asked = [(digest(row["images"][0]["bytes"]), row["prompt"][0]["content"]) for row in rows]
    completions = [f"<think>.</think>{replies[one]}" for one in asked]
    assert trl_reward(completions, [row["target"] for row in rows]) == [1] * 6
    loaded = Dataset.from_parquet(result.json["files"]["train"], cache_dir=tmp_path / "cache")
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
    triplets = split.table("triplets")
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
