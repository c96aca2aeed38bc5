"""Everything that runs the real SmolVLM-256M-Instruct or SigLIP, downloaded from the Hub."""

import os
import runpy
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest
from huggingface_hub import snapshot_download
from PIL import Image

import venire
from tests.support.chat_calls import ask_all
from tests.support.chat_contract import COLOUR_QUESTION, check_contract, solid_image
from tests.support.fake_servers.loopback import free_port
from tests.support.files import write_yaml
from tests.support.judging import judgments
from tests.support.paths import ROOT
from tests.support.releases import rewrite_json
from tests.support.studies.image_files import FileStudy
from tests.support.studies.outputs import OutputStudy
from tests.support.studies.scenes import change_triplets, scene_study
from venire._util.errors import InputError
from venire.inference.chat_client import ChatClient
from venire.providers.chat import ChatRequest, user
from venire.providers.local.weights import SAFE_FILES
from venire.specs.chat import ChatModel
from venire.workspace.store import open_workspace

pytestmark = pytest.mark.slow

SMOL = "HuggingFaceTB/SmolVLM-256M-Instruct"
MODEL = ChatModel(model=f"transformers/{SMOL}", tiles=False, device="cpu")
SIGLIP = "embedding/google/siglip-base-patch16-224"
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


def test_a_model_that_needs_another_library_says_to_install_it(tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "clip"}')
    japanese = '{"tokenizer_class": "BertJapaneseTokenizer", "word_tokenizer_type": "mecab"}'
    (tmp_path / "tokenizer_config.json").write_text(japanese)
    (tmp_path / "preprocessor_config.json").write_text("{}")
    (tmp_path / "vocab.txt").write_text("[UNK]")
    with open_workspace(tmp_path / "workspace") as workspace:
        chat = ChatClient(ChatModel(model=f"transformers/{tmp_path}"), workspace)
        with pytest.raises(InputError, match=r"(?s)fugashi.*Install the library"):
            ask_all(chat, [ChatRequest((user("Hello"),))])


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


@pytest.fixture
def served(tmp_path):
    """The address and the model of a real `transformers serve`, with tiling off."""
    folder, port = tmp_path / "smol", free_port()
    shutil.copytree(snapshot_download(SMOL, allow_patterns=[*SAFE_FILES]), folder)
    config = folder / "preprocessor_config.json"
    rewrite_json(config, lambda data: data.update(do_image_splitting=False))
    options = f"--host 127.0.0.1 --port {port} --device cpu --dtype float32".split()
    command = [Path(sys.executable).with_name("transformers"), "serve", folder, *options]
    with subprocess.Popen(command, env=os.environ | {"HF_HUB_OFFLINE": "1"}) as server:
        try:
            while server.poll() is None and not listens(port):
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}/v1", f"openai/{folder}"
        finally:
            server.kill()


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def colour_study(folder, **question):
    """Two red and two blue images, which two people have rated."""
    study = FileStudy(folder, 4, ["us"], pools={"us": {}}, questions={"colour": question})
    for number, colour in enumerate(["red", "blue", "#e01010", "#1010e0"]):
        Image.new("RGB", (64, 64), colour).save(study.file(f"g0{number}", "us"))
    study.build()
    answers = question.get("choices") or question["scale"]
    ratings = pd.DataFrame({"item": study.ids * 2, "rater": [*"aaaabbbb"], "value": answers * 4})
    study.annotate.import_ratings(ratings)
    return study


def test_a_real_openai_compatible_server_through_to_an_audit(served, tmp_path):
    study = colour_study(tmp_path / "study", choices=["red", "blue"], text=COLOUR_QUESTION)
    template = {
        "user": "{{ image }}{{ question }}",
        "max_tokens": 8,
        "parser": {"regex": "(?i)red|blue"},
    }
    own = {"template": write_yaml(tmp_path / "own.yaml", template), "thinking_tokens": 0}
    judged = venire.judge(study.spec, served[1], base_url=served[0], price="free", **own)
    assert (judged.plan.judge, judged.calls, judged.notes) == ("openai/smol+own", 4, ())
    assert venire.audit(study.spec).table("choices")["agreement"][0] == 1


def test_siglip_scores_images_against_labels_and_outputs_against_their_prompt(tmp_path):
    labels = {"en": {1: "a red square", 5: "a blue square"}}
    study = colour_study(tmp_path / "scale", scale=[1, 5], text="How blue?", labels=labels)
    scores = judgments(venire.judge(study.spec, SIGLIP, device="cpu"))["value"]
    assert list(scores > 3) == [False, True, False, True]
    assert venire.audit(study.spec).table("pools")["r"][0] > 0.9

    images = {"image_a": "../scale/images/g00_us.png", "image_b": "../scale/images/g01_us.png"}
    prompts = ("a red square", "a blue square" + ", plain" * 80)
    battles = OutputStudy(tmp_path / "votes", [{"prompt": one, **images} for one in prompts])
    battles.build()
    judged = venire.judge(battles.spec, SIGLIP, device="cpu")
    assert list(judgments(judged)["value"]) == [1, 1, 3, 3]
    assert judged.notes[0].endswith("too long for it, for 1.")


def test_an_embedding_model_says_what_it_lacks_before_it_loads(tmp_path):
    with pytest.raises(InputError, match="words for both ends"):
        venire.judge(colour_study(tmp_path / "a", scale=[1, 5], text="?").spec, SIGLIP)
    texts = OutputStudy(tmp_path / "b")
    texts.build()
    with pytest.raises(InputError, match="judges images"):
        venire.judge(texts.spec, SIGLIP)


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


def test_the_cue_check_on_photographs(public_data):
    dog, guitar = (public_data("photos") / f"{name}.png" for name in ("dog", "guitar"))
    assert venire.match(dog, guitar, subjects=["a dog", "a guitar"]).cue.passed
    assert not venire.match(dog, guitar, subjects=["a guitar", "a dog"]).cue.passed
    assert not venire.match(dog, dog, subjects=["a dog", "a wolf"]).cue.passed
