"""Diffusion on a CUDA GPU. Two tests also wait for a variable: see docs/diffusion.md."""

import os
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pytest

from tests.support.tiny_pipelines import opened, same, save_full_size_klein, steps_of
from venire._util.errors import StoppedError
from venire._util.images import decode
from venire.providers.images import ImageRequest

torch = pytest.importorskip("torch")
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU"),
]

GIB = 2**30
TURKEY = ImageRequest("A photograph of a roast turkey on a wooden table.", "1:1", 7)
FISH = replace(TURKEY, prompt="A photograph of a steamed fish on a wooden table.")
AUTOMATIC = {"device": None, "size": None, "steps": None}


@contextmanager
def memory_cap(gib):
    """Limits this process's allocator, and no other user of the GPU."""
    torch.cuda.empty_cache()
    torch.cuda.set_per_process_memory_fraction(min(1, gib * GIB / torch.cuda.mem_get_info()[1]))
    try:
        yield
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)


def every_method(draw):
    first = draw(TURKEY)
    edit = replace(FISH, seed=8, reference=first.image)
    return [first, draw(FISH), draw(edit), draw(replace(FISH, lead_prompt=TURKEY.prompt))]


@pytest.mark.parametrize("family", ["klein", "sdxl", "sd"])
def test_the_gpu_is_chosen_and_shares_noise_in_bfloat16(tiny_pipeline, family):
    with opened(tiny_pipeline(family), device=None) as draw:
        turkey, fish = steps_of(draw, TURKEY), steps_of(draw, FISH)
        provenance = draw(TURKEY).provenance
    with opened(tiny_pipeline(family), device="cpu") as draw:
        on_cpu = steps_of(draw, TURKEY)
    assert (turkey[0].latents.device.type, turkey[0].latents.dtype) == ("cuda", torch.bfloat16)
    assert provenance.items() >= {"device": "cuda", "dtype": "bfloat16", "offload": "none"}.items()
    assert same("latents", turkey, fish)[0]
    assert not same("latents", turkey, fish)[-1]
    assert torch.allclose(turkey[0].latents.float().cpu(), on_cpu[0].latents, rtol=0.03, atol=0.01)


@pytest.mark.parametrize("family", ["klein", "sdxl"])
def test_a_switch_shares_exactly_its_steps(tiny_pipeline, family):
    with opened(tiny_pipeline(family), "switch", device=None) as draw:
        turkey, fish = steps_of(draw, TURKEY), steps_of(draw, FISH)
        switched = steps_of(draw, replace(FISH, lead_prompt=TURKEY.prompt, lead_steps=2))
    assert same("latents", switched, turkey) == [True, True, True, False]
    assert same("text", switched, fish) == [False, False, True, True]


@pytest.mark.parametrize("family", ["klein", "sdxl"])
@pytest.mark.parametrize("offload", ["model", "layers"])
def test_offload_frees_the_gpu_and_changes_no_image(tiny_pipeline, family, offload):
    with opened(tiny_pipeline(family), device=None) as draw:
        expected = every_method(draw)
        resident = torch.cuda.memory_allocated()
    with opened(tiny_pipeline(family), device=None, offload=offload) as draw:
        results = every_method(draw)
        assert torch.cuda.memory_allocated() < resident
    assert len({result.image for result in results}) == 4
    assert [one.image for one in results] == [one.image for one in expected]
    assert {result.provenance["offload"] for result in results} == {offload}


def test_running_out_of_memory_stops_resumably(tiny_pipeline):
    large = {"device": None, "size": 1024}
    with (
        memory_cap(0.01),
        opened(tiny_pipeline("klein"), **large) as draw,
        pytest.raises(StoppedError, match="ran out of memory on cuda"),
    ):
        draw(TURKEY)
    with opened(tiny_pipeline("klein"), **large) as draw:
        assert decode(draw(TURKEY).image).size == (1024, 1024)


@pytest.fixture(scope="module")
def full_size(tmp_path_factory):
    if not os.environ.get("VENIRE_TEST_FULL_SIZE"):
        pytest.skip("set VENIRE_TEST_FULL_SIZE=1: needs a 24 GB GPU and 16 GB of disk")
    return save_full_size_klein(tmp_path_factory.mktemp("full-size"))


@pytest.mark.parametrize(
    ("gib_at_load", "gib", "offload"),
    [(23, 23, "none"), (15, 15, "model"), (7, 7, "layers"), (23, 7, "layers")],
    ids=["roomy", "short", "very-short", "taken-after-loading"],
)
def test_offload_engages_by_itself_at_full_size(full_size, gib_at_load, gib, offload):
    with memory_cap(gib_at_load), opened(full_size, **AUTOMATIC) as draw, memory_cap(gib):
        torch.cuda.reset_peak_memory_stats()
        results = every_method(draw)
        print(f"cap {gib} GiB: peak {torch.cuda.max_memory_allocated() / GIB:.1f} GiB")
    assert [result.provenance["offload"] for result in results] == [offload] * 4
    assert {decode(result.image).size for result in results} == {(1024, 1024)}


@pytest.mark.skipif(
    not os.environ.get("VENIRE_TEST_WEIGHTS"), reason="set VENIRE_TEST_WEIGHTS=1: downloads 30 GB"
)
@pytest.mark.parametrize(
    "model", ["black-forest-labs/FLUX.2-klein-4B", "stabilityai/stable-diffusion-xl-base-1.0"]
)
def test_real_weights_draw_matched_pairs(model):
    with opened(model, **AUTOMATIC) as draw:
        turkey, *matched = every_method(draw)
        unrelated = draw(replace(FISH, seed=9))

    def distance(result):
        a, b = (np.asarray(decode(one.image).resize((32, 32)), float) for one in (turkey, result))
        return np.abs(a - b).mean()

    assert all(0 < distance(result) < distance(unrelated) for result in matched)
    assert len(turkey.provenance["revision"]) == 40
    assert not turkey.provenance["non_commercial"]
