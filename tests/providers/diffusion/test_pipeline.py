"""Every method, through real pipelines with tiny random weights."""

import hashlib
import json
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from PIL import Image

from tests.support.tiny_pipelines import opened, provider_of, same, steps_of
from venire._util.errors import InputError, StoppedError
from venire._util.images import decode
from venire.builders.pairs.recipes import edit_instruction
from venire.providers.diffusion.download import fetch_weights
from venire.providers.images import ImageRequest
from venire.providers.local.weights import LocalFolder

pytestmark = pytest.mark.slow

TURKEY = ImageRequest("a roast turkey", "1:1", 7)
FISH = replace(TURKEY, prompt="a whole steamed fish with rice")


def altered(model, folder, file="model_index.json", **changes):
    copy = shutil.copytree(model, folder / "altered")
    (copy / file).write_text(json.dumps(json.loads((copy / file).read_text()) | changes))
    return copy


@pytest.mark.parametrize("family", ["klein", "sdxl", "sd"])
def test_one_seed_gives_two_prompts_the_same_noise(tiny_pipeline, family):
    with opened(tiny_pipeline(family)) as draw:
        turkey, fish = steps_of(draw, TURKEY), steps_of(draw, FISH)
        reseeded = steps_of(draw, replace(TURKEY, seed=8))
        assert draw(TURKEY).image == draw(TURKEY).image != draw(FISH).image
    assert same("latents", turkey, fish) == [True, False, False, False]
    assert same("latents", turkey, reseeded) == [False] * 4


@pytest.mark.parametrize(
    ("family", "options"),
    [
        ("klein", {}),
        ("sdxl", {}),
        ("sdxl", {"guidance": 0}),
        ("sdxl", {"negative_prompt": "a drawing"}),
    ],
)
def test_a_switch_shares_exactly_its_steps(tiny_pipeline, family, options):
    with opened(tiny_pipeline(family), "switch", **options) as draw:
        turkey, fish = steps_of(draw, TURKEY), steps_of(draw, FISH)
        for asked, shared in [(None, 1), (3, 3)]:
            switched = steps_of(draw, replace(FISH, lead_prompt=TURKEY.prompt, lead_steps=asked))
            assert same("latents", switched, turkey) == [step <= shared for step in range(4)]
            assert same("text", switched, turkey) == [step < shared for step in range(4)]
            assert same("text", switched, fish) == [step >= shared for step in range(4)]


def test_precision_does_not_change_the_noise(tiny_pipeline):
    starts = []
    for dtype in ("float32", "bfloat16"):
        with opened(tiny_pipeline("klein"), dtype=dtype, steps=1) as draw:
            starts.append(steps_of(draw, TURKEY)[0].latents)
    assert starts[0].bfloat16().equal(starts[1])


def test_a_second_order_sampler_shares_whole_steps(tiny_pipeline, tmp_path):
    heun = altered(
        tiny_pipeline("sdxl"), tmp_path, scheduler=["diffusers", "HeunDiscreteScheduler"]
    )
    with opened(heun, "switch") as draw:
        switched = steps_of(draw, replace(FISH, lead_prompt=TURKEY.prompt, lead_steps=2))
        assert same("text", switched, steps_of(draw, FISH)) == [False] * 4 + [True] * 3


@pytest.mark.parametrize("family", ["klein", "sdxl"])
def test_an_edit_sees_its_reference_and_keeps_its_size(tiny_pipeline, family):
    wide = replace(TURKEY, aspect="4:3")
    with opened(tiny_pipeline(family), "edit", size=96) as draw:
        one, other = draw(wide).image, draw(replace(wide, seed=8)).image
        edit = replace(wide, prompt=FISH.prompt, seed=9, reference=one)
        runs = steps_of(draw, edit), steps_of(draw, replace(edit, reference=other))
        assert decode(draw(edit).image).size == decode(one).size == (96, 80)
    assert not any(same("latents", *runs))


def test_sdxl_redraws_from_the_new_subject_alone(tiny_pipeline):
    instruction = edit_instruction(TURKEY.prompt, FISH.prompt)
    with opened(tiny_pipeline("sdxl"), "edit", strength=0.5) as draw:
        edit = replace(TURKEY, prompt=instruction, reference=draw(TURKEY).image)
        edit = replace(edit, description=FISH.prompt)
        assert same("text", steps_of(draw, edit), steps_of(draw, FISH)[:2]) == [True, True]
        assert draw(edit).provenance.items() >= {"caption": FISH.prompt, "strength": 0.5}.items()


def test_provenance_names_the_weights_and_no_path(tiny_pipeline, tmp_path):
    with opened(tiny_pipeline("klein"), steps=None) as draw:
        provenance = draw(TURKEY).provenance
    with opened(
        altered(tiny_pipeline("klein"), tmp_path, "vae/config.json", sample_size=8)
    ) as draw:
        assert draw(TURKEY).provenance["revision"] != provenance["revision"]
    assert provenance.items() >= {"seed": 7, "steps": 4, "guidance": 1, "device": "cpu"}.items()
    assert "/" not in json.dumps(provenance)


def test_a_folders_revision_hashes_its_weights_and_configs_in_the_order_of_their_paths(tmp_path):
    # The first file is the last to be hashed to its end.
    counted = {"unet/a.safetensors": bytes(2**24), "unet/b.json": b"{}", "vae/a.safetensors": b"1"}
    for name, data in (counted | {"README.md": b"A model.", "vae/a.bin": b"2"}).items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(data)
    expected = hashlib.sha256(b"".join(hashlib.sha256(data).digest() for data in counted.values()))
    assert fetch_weights(LocalFolder(tmp_path)) == (tmp_path, f"sha256:{expected.hexdigest()}")


def test_a_prompt_that_clip_cuts_short_is_marked(tiny_pipeline):
    with opened(tiny_pipeline("sdxl"), size=None) as draw:
        assert "prompt_cut_short" not in draw(TURKEY).provenance
        long = draw(replace(TURKEY, prompt="turkey " * 80))
    assert long.provenance["prompt_cut_short"]
    assert decode(long.image).size == (64, 64)  # the model's own size


def test_the_next_image_is_drawn_while_one_is_encoded(tiny_pipeline, monkeypatch):
    both_encoding, save = threading.Barrier(2, timeout=60), Image.Image.save

    def save_together(*args):
        both_encoding.wait()
        save(*args)

    with opened(tiny_pipeline("sdxl")) as draw, ThreadPoolExecutor(2) as threads:
        alone = [draw(TURKEY), draw(FISH)]
        monkeypatch.setattr(Image.Image, "save", save_together)
        assert list(threads.map(draw, [TURKEY, FISH])) == alone


def test_an_image_that_the_safety_filter_withholds_is_a_refusal(tiny_pipeline, monkeypatch):
    import diffusers

    def withhold(_pipeline, image, *_):
        return image * 0, [True]

    monkeypatch.setattr(diffusers.StableDiffusionPipeline, "run_safety_checker", withhold)
    with opened(tiny_pipeline("sd")) as draw:
        result = draw(TURKEY)
    assert (result.image, result.outcome) == (None, "refused")


def test_an_overflow_is_not_stored_as_a_black_image(tiny_pipeline, tmp_path):
    broken = altered(tiny_pipeline("sdxl"), tmp_path, "vae/config.json", scaling_factor=0)
    with opened(broken) as draw, pytest.raises(StoppedError, match="overflowed in float32"):
        draw(TURKEY)


def test_a_failed_allocation_stops_resumably(tiny_pipeline):
    import torch

    def ask_too_much(*_):
        torch.empty(2**60, dtype=torch.uint8)

    with opened(tiny_pipeline("sd")) as draw:
        with (
            torch.nn.modules.module.register_module_forward_pre_hook(ask_too_much),
            pytest.raises(StoppedError, match="ran out of memory on cpu"),
        ):
            draw(TURKEY)
        assert draw(TURKEY).image


@pytest.mark.usefixtures("tiny_pipeline")
@pytest.mark.parametrize(("gib", "offload"), [(24, "none"), (16, "model"), (8, "layers")])
def test_offload_starts_as_low_as_the_weights_allow(gib, offload):
    from venire.providers.diffusion.offload import least_offload

    assert least_offload([8 * 10**9, 8 * 10**9, 10**8], 1024**2, gib * 2**30) == offload


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({"_class_name": ["pipeline", "Mine"]}, {}, "code of its own"),
        ({"unet": ["mine", "Mine"]}, {}, "code of its own"),
        ({"_class_name": "FuturePipeline"}, {}, "has no pipeline 'FuturePipeline'"),
        ({"_class_name": "StableDiffusionInpaintPipeline"}, {}, "from text alone"),
        ({"_class_name": "Flux2KleinPipeline"}, {"negative_prompt": "x"}, "no such setting"),
        ({"vae": ["diffusers", "Missing"]}, {}, "does not load"),
        ({"scheduler": ["diffusers", "DPMSolverSDEScheduler"]}, {}, "(?s)torchsde.*Install the"),
        ({}, {"device": "cuda:99"}, "finds no device 'cuda:99'"),
    ],
)
def test_a_model_that_cannot_run_is_explained(tiny_pipeline, tmp_path, changes, options, message):
    model = altered(tiny_pipeline("sd"), tmp_path, **changes)
    for code in ("pipeline.py", "unet/mine.py"):
        (model / code).write_text("raise SystemExit('the code in the model was run')")
    with pytest.raises(InputError, match=message):
        provider_of(model, **options).open()


def test_pickled_weights_are_not_loaded(tiny_pipeline, tmp_path):
    import diffusers

    model = altered(tiny_pipeline("sd"), tmp_path)
    vae = diffusers.AutoencoderKL.from_pretrained(model / "vae")
    vae.save_pretrained(model / "vae", safe_serialization=False)
    (model / "vae" / "diffusion_pytorch_model.safetensors").unlink()
    with pytest.raises(InputError, match="safetensors"):
        provider_of(model).open()
