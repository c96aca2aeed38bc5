"""Images per second of a build with local diffusion, beside a bare loop over the same pipeline.

python benchmarks/diffusion_speed.py [--pairs 12] [--size 512]

The weights are random: tiny on a CPU, and of the default model's full size on a CUDA GPU, which
needs 24 GB and 16 GB of disk. Each side loads the model, and saves every image as a PNG. The target
is for a repeat build, which finds the model's hashes cached. The first build's rate is printed too.
"""

import argparse
import os
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

sys.path.insert(0, str(Path(__file__).parents[1]))
import tests.conftest  # noqa: F401  It keeps the libraries to loopback.

# isort: split
import diffusers
import torch

from tests.support.studies.generated import GeneratedStudy
from tests.support.tiny_pipelines import save_full_size_klein, save_pipeline
from venire.providers.local.devices import release_memory

TARGET = 0.95
ROUNDS = 3
STEPS = 4
ON_GPU = torch.cuda.is_available()


def build(model, folder, pairs, size):
    options = {"size": size, "steps": STEPS}
    study = GeneratedStudy(folder, pairs)
    study.pairs["generator"] = {"model": f"diffusers/{model}", "match": "noise", "attempts": 1}
    study.pairs["generator"]["options"] = options
    assert study.build().calls == 2 * pairs
    return study


def bare_loop(model, folder, drawn, size):
    """The same prompts and seeds, on the same device and in the same precision."""
    folder.mkdir()
    dtype, device = getattr(torch, drawn[0]["dtype"]), drawn[0]["device"]
    pipeline = diffusers.DiffusionPipeline.from_pretrained(model, dtype=dtype).to(device)
    pipeline.set_progress_bar_config(disable=True)
    for number, one in enumerate(drawn):
        output = pipeline(
            prompt=one["instruction"],
            width=size,
            height=size,
            num_inference_steps=one["steps"],
            guidance_scale=one["guidance"],
            generator=torch.Generator("cpu").manual_seed(one["seed"]),
        )
        output.images[0].save(folder / f"{number}.png")


def seconds(work, *arguments):
    release_memory()  # a reference cycle keeps the last model, which would crowd out the next
    start = time.perf_counter()
    result = work(*arguments)
    return time.perf_counter() - start, result


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=12)
    parser.add_argument("--size", type=int, default=1024 if ON_GPU else 512)
    options = parser.parse_args()
    ours, bare = [], []
    with TemporaryDirectory() as scratch:
        os.environ["VENIRE_CACHE"] = str(Path(scratch, "cache"))
        model = Path(scratch, "model")
        save_full_size_klein(model) if ON_GPU else save_pipeline("klein", model)
        for number in range(ROUNDS):  # the quickest of each counts, so neither pays for warming up
            folder = Path(scratch, str(number))
            took, study = seconds(build, model, folder, options.pairs, options.size)
            ours.append(took)
            drawn = [study.provenance(item) for item in study.column("image")]
            bare.append(seconds(bare_loop, model, folder / "bare", drawn, options.size)[0])
    print(torch.cuda.get_device_name() if ON_GPU else "CPU", f"at {options.size} pixels")
    for name, times in (("venire build", ours), ("bare loop", bare)):
        print(f"{name:12} {len(drawn) / min(times):.3f} images a second")
    print(f"The build adds {(min(ours) - min(bare)) / len(drawn) * 1000:.0f} ms an image")
    print(f"First build, with warming up and hashing the model: {min(bare) / ours[0]:.0%}")
    share = min(bare) / min(ours)
    print(f"{share:.0%} of the bare loop's rate (target {TARGET:.0%})")
    sys.exit(share < TARGET)


if __name__ == "__main__":
    main()
