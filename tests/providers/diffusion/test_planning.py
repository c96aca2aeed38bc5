"""What is known of a diffusion model before torch, the network or the weights are needed."""

import json
import subprocess
import sys

import pytest

from tests.support.tiny_pipelines import provider_of
from venire._util.errors import InputError
from venire.providers.diffusion.options import dimensions
from venire.specs.base import Mistake

KLEIN = "black-forest-labs/FLUX.2-klein-4B"
SDXL = "stabilityai/stable-diffusion-xl-base-1.0"


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "cache"))


@pytest.mark.parametrize(
    ("model", "methods", "non_commercial"),
    [
        (KLEIN, 4, False),
        (SDXL, 4, False),
        ("black-forest-labs/flux.2-KLEIN-9b", 4, True),
        ("black-forest-labs/FLUX.2-dev", 1, True),
        ("Tongyi-MAI/Z-Image-Turbo", 1, False),
    ],
)
def test_known_models(model, methods, non_commercial):
    info = provider_of(model).describe()
    assert (len(info.methods), info.non_commercial) == (methods, non_commercial)


def test_an_unknown_model_says_what_is_unknown():
    info = provider_of("someone/new").describe()
    assert info.licence is None
    assert "licence is unknown" in " ".join(info.notes)


@pytest.mark.parametrize(
    ("card", "licence", "non_commercial"),
    [
        ("---\nlicense: mit\n---\nNot for non-commercial use only.", "mit", False),
        ("---\r\nlicense: cc-by-nc-sa-4.0\r\n---\r\n", "cc-by-nc-sa-4.0", True),
        ("---\nlicense: other\nlicense_name: our-research\n---\n", "our-research", True),
        ("---\nlicense: [mit, cc-by-nc-4.0]\n---\n", "mit, cc-by-nc-4.0", True),
        ("---\nlicense: ncsa\n---\n", "ncsa", False),
        ("---\nlicense: other\n---\n", None, False),
        ("---\nlicense: [\n---\n", None, False),
        ("No header", None, False),
    ],
)
def test_a_folder_is_described_from_its_card(tmp_path, card, licence, non_commercial):
    model = tmp_path / "models" / "mine"
    model.mkdir(parents=True)
    (model / "model_index.json").write_text(json.dumps({"_class_name": "SanaPipeline"}))
    (model / "README.md").write_bytes(card.encode())
    info = provider_of("models/mine", folder=tmp_path).describe()
    assert (info.name, info.methods) == ("diffusers/mine", ("noise",))
    assert (info.licence, info.non_commercial) == (licence, non_commercial)


@pytest.mark.parametrize(
    ("model", "match", "options", "place"),
    [
        ("Tongyi-MAI/Z-Image-Turbo", "edit", {}, ("match",)),
        (KLEIN, "switch", {"shared_steps": 4, "steps": None}, ("shared_steps",)),
        (KLEIN, "switch", {"steps": 1}, ("shared_steps",)),
        (KLEIN, "edit", {"strength": 0.5}, ("options", "strength")),
        (SDXL, "edit", {"strength": 0.1}, ("options", "strength")),
        (KLEIN, "edit", {"stepz": 4}, ("options", "stepz")),
        (KLEIN, "edit", {"device": "gpu"}, ("options", "device")),
        ("./missing", "edit", {}, ("model",)),
        (".", "edit", {"revision": "main"}, ("options", "revision")),
    ],
)
def test_a_mistake_names_its_key(model, match, options, place):
    with pytest.raises(Mistake) as caught:
        provider_of(model, match, **options).describe()
    assert caught.value.at == place


def test_a_folder_without_a_pipeline(tmp_path):
    with pytest.raises(InputError, match="no readable model_index"):
        provider_of(tmp_path).describe()


def test_other_hardware_redraws_nothing():
    moved = provider_of(KLEIN, device="cuda:1", offload="layers", dtype="float32")
    assert moved.settings() == provider_of(KLEIN).settings() == {"size": 64, "steps": 4}


@pytest.mark.parametrize("aspect", ["1:1", "4:3", "3:2", "9:16", "21:9"])
def test_dimensions_fit_the_pipelines(aspect):
    width, height = dimensions(aspect, 1024)
    across, down = map(int, aspect.split(":"))
    assert width % 16 == height % 16 == 0
    assert 0.95 * 1024**2 < width * height <= 1024**2
    assert width / height == pytest.approx(across / down, rel=0.02)


@pytest.mark.slow
def test_planning_needs_neither_torch_nor_the_network(tmp_path):
    script = """
import sys
from pathlib import Path
from venire.builders.pairs.builder import estimate_cost
from venire.workspace.store import open_workspace
from venire.specs.loader import load_spec
from venire.specs.copy_template import copy_template

def refuse(event, _):
    if event in ("socket.connect", "socket.getaddrinfo"):
        raise SystemExit("planning reached for the network")

sys.addaudithook(refuse)
file = load_spec(copy_template("local-diffusion", Path(sys.argv[1])))
with open_workspace(file.workspace) as workspace:
    cost = estimate_cost(file, file.spec.pairs.concepts, workspace)
print(cost.calls, cost.usd_at_worst, {"torch", "diffusers", "transformers"} & set(sys.modules))
"""
    done = subprocess.run([sys.executable, "-c", script, tmp_path], capture_output=True, text=True)
    assert done.stdout.strip() == "72 0.0 set()", done.stderr
