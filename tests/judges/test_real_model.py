"""Everything that runs the real SmolVLM-256M-Instruct. It is downloaded from the Hub."""

import runpy

import pytest

import venire
from tests.support.chat_calls import ask_all
from tests.support.chat_contract import COLOUR_QUESTION, check_contract, solid_image
from tests.support.judging import judgments
from tests.support.paths import ROOT
from tests.support.studies.scenes import change_triplets, scene_study
from venire._util.errors import InputError
from venire.inference.chat_client import ChatClient
from venire.providers.chat import ChatRequest, user
from venire.specs.chat import ChatModel
from venire.workspace.store import open_workspace

pytestmark = pytest.mark.slow

SMOL = "HuggingFaceTB/SmolVLM-256M-Instruct"
MODEL = ChatModel(model=f"transformers/{SMOL}", tiles=False, device="cpu")
RECIPE = ROOT / "recipes" / "grpo.py"


def test_contract(tmp_path):
    assert check_contract(MODEL, tmp_path) == 0


def test_a_constrained_answer_follows_the_image(tmp_path):
    with open_workspace(tmp_path) as workspace, ChatClient(MODEL, workspace) as chat:
        red, blue = solid_image(workspace, "red"), solid_image(workspace, "blue")
        colours = ("Green", "Blue", "Red")
        asked = [
            ChatRequest((user(image, COLOUR_QUESTION),), choices=colours, sample=n)
            for n, image in enumerate((red, blue, red))
        ]
        numbers = ChatRequest((user(red, "<image> Rate it, 1 to 10."),), choices=("1", "10"))
        first, second, again, number = ask_all(chat, [*asked, numbers]).replies
    assert (first.text, second.text) == ("Red", "Blue")
    assert 1 / 3 < first.probability <= 1
    assert again == first  # from the kept encoding of the image
    assert number.text in ("1", "10")


def test_a_folder_cannot_bring_code_of_its_own(tmp_path):
    folder, mark = tmp_path / "model", tmp_path / "ran"
    folder.mkdir()
    (folder / "own.py").write_text(f"open({str(mark)!r}, 'w')")
    classes = '{"AutoConfig": "own.Config", "AutoProcessor": "own.Processor"}'
    (folder / "config.json").write_text(f'{{"model_type": "own", "auto_map": {classes}}}')
    with open_workspace(tmp_path / "workspace") as workspace:
        chat = ChatClient(ChatModel(model=f"transformers/{folder}"), workspace)
        with pytest.raises(InputError, match="cannot be loaded"):
            ask_all(chat, [ChatRequest((user("Hello"),))])
    assert not mark.exists()


def test_it_judges_a_probe_and_a_triplet(tmp_path):
    study = scene_study(tmp_path)
    judged = venire.judge(study.spec, MODEL.model, tiles=False, device="cpu", limit=1)
    rows = judgments(judged)
    assert rows["task"].value_counts().to_dict() == {"ranking": 6, "grounding": 4, "fact": 1}
    assert (set(rows["outcome"]), set(rows["decoding"])) == ({"ok"}, {"constrained"})
    assert rows["revision"].str.fullmatch("[0-9a-f]{40}").all()
    assert sorted(rows.query("task == 'ranking'")["value"]) == [1, 1, 2, 2, 3, 3]
    # A probability that moves shows that each call had its own image and words.
    assert rows.query("task == 'grounding'")["probability"].nunique() == 4


def test_grpo_changes_the_weights_only_when_rewards_differ(tmp_path, monkeypatch):
    import torch

    monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", tmp_path / "cache")
    study = scene_study(tmp_path / "study", splits={"train": 1})
    # Short texts and small images keep the steps cheap.
    short = {"question": "Value?", "correct": "4", "misperceived": "5", "misreasoned": "6"}
    change_triplets(study, lambda rows: rows.assign(**short))
    data = venire.export_training(study.spec, tmp_path / "set", orders=6).files["train"]
    script = runpy.run_path(str(RECIPE))
    flags = f"""--model {SMOL} --no_tiles --freeze_vision --format_steps 8 --use_cpu --bf16 false
        --activation_checkpointing false --beta 0 --learning_rate 1e-5 --max_steps 1
        --gradient_accumulation_steps 1 --logging_steps 1 --save_strategy no"""

    def settings(group, length):
        sizes = f"--num_generations {group} --per_device_train_batch_size {group}"
        paths = ["--data", str(data), "--output_dir", str(tmp_path / "out")]
        words = f"{flags} {sizes} --max_completion_length {length}".split()
        return script["read_flags"]([*words, *paths])

    def step(recipe, config):
        """The spread of the group's rewards, and whether any weight moved."""
        before = [weight.detach().clone() for weight in model.parameters()]
        trainer = script["grpo_trainer"](model, processor, recipe, config)
        trainer.train()
        moved = not all(map(torch.equal, before, model.parameters()))
        return trainer.state.log_history[0]["reward_std"], moved

    model, processor = script["load"](settings(2, 4)[0])
    processor.image_processor.max_image_size, processor.image_seq_len = {"longest_edge": 128}, 4
    assert step(*settings(2, 4)) == (0, False)
    script["teach_format"](model, processor, *settings(8, 40))
    spread, moved = step(*settings(8, 40))
    assert spread > 0
    assert moved
