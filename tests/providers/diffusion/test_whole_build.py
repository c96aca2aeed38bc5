"""The local-diffusion template, built through each method with tiny pipelines."""

import json

import pytest

from tests.support.studies.folder import StudyFolder
from tests.support.tiny_pipelines import denoiser_calls, diffusion_study
from venire._util.errors import InputError, StoppedError

pytestmark = pytest.mark.slow


def provenances(folder):
    items = StudyFolder(folder).stored_table("items")
    return dict(zip(items["item_id"], map(json.loads, items["provenance"]), strict=True))


@pytest.mark.parametrize(
    ("family", "match", "calls", "edited"),
    [
        *[(family, "edit", 4, 2) for family in ("klein", "sdxl")],
        *[(family, "neutral", 6, 4) for family in ("klein", "sdxl")],
        *[(family, "noise", 4, 0) for family in ("klein", "sdxl", "sd")],
        *[(family, "switch", 4, 0) for family in ("klein", "sdxl")],
    ],
)
def test_a_whole_build(tiny_pipeline, tmp_path, monkeypatch, family, match, calls, edited):
    from venire.providers.diffusion.pipeline import LoadedPipeline

    loads, load = [], LoadedPipeline.load
    monkeypatch.setattr(LoadedPipeline, "load", lambda *args: loads.append(load(*args)))
    benchmark = diffusion_study(tmp_path, tiny_pipeline(family), match)
    with denoiser_calls() as steps:
        built = benchmark.build()
    assert (built.items, built.calls, built.spent_usd) == (4, calls, 0)
    assert (benchmark.build().calls, len(loads)) == (0, 1)

    made = provenances(tmp_path)
    assert sum("edited_from" in one for one in made.values()) == edited
    assert all(one["revision"] and "seed" in one for one in made.values())
    assert str(tiny_pipeline(family).parent) not in json.dumps(made)
    if not edited:
        # How many different latents enter each step: one for each pair while they are shared.
        states = [{repr(call.latents.tolist()) for call in steps[step::4]} for step in range(4)]
        assert list(map(len, states)) == ([2, 2, 4, 4] if match == "switch" else [2, 4, 4, 4])


def test_a_build_that_ran_out_of_memory_goes_on_from_there(tiny_pipeline, tmp_path):
    import torch

    benchmark = diffusion_study(tmp_path, tiny_pipeline("sd"), "noise")
    with denoiser_calls() as steps:

        def fail_after_three_images(module, _):
            if len(steps) == 12 and type(module).__name__ == "UNet2DConditionModel":
                torch.empty(2**60, dtype=torch.uint8)

        with (
            torch.nn.modules.module.register_module_forward_pre_hook(fail_after_three_images),
            pytest.raises(StoppedError, match="ran out of memory"),
        ):
            benchmark.build()
    built = benchmark.build()
    assert (built.items, built.calls) == (4, 1)


def test_plan_refuses_a_method_that_the_pipeline_lacks(tiny_pipeline, tmp_path):
    with pytest.raises(InputError, match="cannot match by 'switch'") as caught:
        diffusion_study(tmp_path, tiny_pipeline("sd"), "switch").plan()
    assert "venire.yaml, line" in caught.value.where
