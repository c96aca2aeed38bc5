"""`venire export-training`."""

import runpy
from collections import Counter

import pyarrow.parquet as pq
import pytest
from datasets import Dataset
from PIL import Image

import venire
from tests.support.cli import run_cli
from tests.support.judging import judge, perfect_judge
from tests.support.studies.scenes import change_triplets, scene_study
from venire._util.errors import InputError
from venire._util.hashing import digest
from venire.judges.rewards import trl_reward

pytestmark = pytest.mark.slow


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
