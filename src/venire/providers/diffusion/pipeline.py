"""Loads a diffusers pipeline and generates its images. Imported only to send."""

import json
import threading
from contextlib import nullcontext
from io import BytesIO
from pathlib import Path
from typing import Any

import diffusers
import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image

from venire._util.errors import InputError, StoppedError
from venire._util.images import decode
from venire.providers.diffusion import families, offload
from venire.providers.diffusion.checkpoint import SDXL, Checkpoint, own_code_error, read_checkpoint
from venire.providers.diffusion.download import fetch_description, fetch_weights
from venire.providers.diffusion.options import DiffusionOptions, check_supported, dimensions
from venire.providers.images import ImageRequest
from venire.providers.local import devices
from venire.providers.local.weights import INSTALL_LIBRARY, Weights, first_line
from venire.specs.base import Mistake
from venire.specs.generator import Generator

_TEXT_TO_IMAGE = {"prompt", "width", "height", "generator", "num_inference_steps", "output_type"}
_OTHER_TASKS = {"num_frames", "mask_image", "control_image", "controlnet_conditioning_scale"}


class LoadedPipeline:
    """A pipeline on its device. All that can be checked is checked before the long download."""

    def __init__(self, generator: Generator, options: DiffusionOptions, weights: Weights) -> None:
        self._name, self._options = weights.name, options
        checkpoint = read_checkpoint(weights.name, fetch_description(weights))
        self._class = _pipeline_class(weights.name, str(checkpoint.pipeline))
        self._sampling = _sampling(families.parameters(self._class), checkpoint, options)
        self._device = devices.choose_device(options.device, "generator.options.device")
        self._dtype = options.dtype or devices.choose_dtype(self._device)
        self._lock = threading.Lock()
        self._steps: int = self._sampling["num_inference_steps"]
        try:
            check_supported(generator, options, checkpoint, self._steps)
        except Mistake as mistake:
            where = ".".join(map(str, ("generator", *mistake.at)))
            raise InputError(mistake.what, where, mistake.fix) from None
        folder, revision = fetch_weights(weights)
        self.load(folder)
        self._origin = {
            "revision": revision,
            "licence": checkpoint.licence,
            "non_commercial": checkpoint.non_commercial,
        }

    def load(self, folder: Path) -> None:
        try:
            self._pipeline = self._class.from_pretrained(
                folder,
                dtype=getattr(torch, self._dtype),
                use_safetensors=True,
                trust_remote_code=False,
            )
        except Exception as error:  # each component's library has errors of its own
            if devices.out_of_memory(error):
                raise offload.memory_error("cpu") from None
            if "trust_remote_code" in str(error):
                raise own_code_error(self._name) from None
            fix = "It needs whole safetensors weights in the diffusers format. Fetch it again."
            fix = INSTALL_LIBRARY if isinstance(error, ImportError) else fix
            what = f"The model does not load: {first_line(error)}"
            raise InputError(what, str(folder), fix) from error
        self._pipeline.set_progress_bar_config(disable=True)
        self._size = self._options.size or families.native_size(self._pipeline)
        self._placement = offload.Placement(
            self._pipeline, self._device, self._options.offload, self._size**2
        )

    def close(self) -> None:
        del self._pipeline, self._placement
        devices.release_memory()

    def send(self, request: ImageRequest) -> bytes:
        pixels, provenance = self._generate(request)
        raw = BytesIO()
        raw.write(json.dumps(self._origin | provenance).encode() + b"\n")
        if pixels is not None:
            Image.fromarray((pixels * 255).round().astype("uint8")).save(raw, "PNG")
        return raw.getvalue()

    def _generate(self, request: ImageRequest) -> tuple[NDArray[np.float32] | None, dict[str, Any]]:
        """Pixels from 0 to 1, or None if the model's filter withheld them; and the provenance."""
        width, height = dimensions(request.aspect, self._size)
        arguments: families.Arguments = dict(
            self._sampling, prompt=request.prompt, width=width, height=height
        )
        provenance = self._provenance(request)
        if request.reference is not None:
            arguments["image"] = decode(request.reference)
            if request.mask is not None:
                arguments["mask_image"] = decode(request.mask).convert("L")
            if self._class.__name__ == SDXL:
                # Given the instruction, it would mix the old and the new subject.
                arguments["prompt"] = request.description or request.prompt
                provenance |= {"caption": arguments["prompt"], "strength": self._options.strength}
        with self._lock, torch.no_grad():
            try:
                output = self._placement.run(lambda: self._call(request, arguments))
            except (ValueError, RuntimeError) as error:
                fix = "Check `generator.options`, and build again; finished images are kept."
                what = f"The model failed: {first_line(error)}"
                raise StoppedError(what, self._name, fix) from error
            provenance["offload"] = self._placement.offload
            if families.is_truncated(self._pipeline, arguments["prompt"]):
                provenance["prompt_cut_short"] = True
        if any(getattr(output, "nsfw_content_detected", None) or ()):
            return None, provenance
        if not np.isfinite(output.images[0]).all():
            fix = "Set `options.dtype` to bfloat16 or float32."
            raise StoppedError(f"The model overflowed in {self._dtype}.", self._name, fix)
        return output.images[0], provenance

    def _call(self, request: ImageRequest, arguments: families.Arguments) -> Any:
        # The noise must depend on the seed alone, so that a pair matches even across machines.
        # Each GPU has its own sequence, so it is drawn on the CPU.
        generator = torch.Generator("cpu").manual_seed(request.seed)
        arguments = arguments | {"generator": generator, "output_type": "np"}
        # The mode sees every call to torch, which slows a small model.
        with nullcontext() if self._dtype == "float32" else _NoiseInFloat32():
            if request.reference is not None:
                return families.edit(self._pipeline, arguments, self._options.strength)
            if request.lead_prompt is not None:
                lead_steps = self._lead_steps(request)
                return families.switch(self._pipeline, arguments, request.lead_prompt, lead_steps)
            return self._pipeline(**arguments)

    def _lead_steps(self, request: ImageRequest) -> int:
        return request.lead_steps or max(1, self._steps // 5)

    def _provenance(self, request: ImageRequest) -> dict[str, Any]:
        provenance = {
            "pipeline": self._class.__name__,
            "seed": request.seed,
            "steps": self._steps,
            "guidance": self._sampling.get("guidance_scale"),
            "device": self._device.partition(":")[0],
            "dtype": self._dtype,
            "diffusers": diffusers.__version__,
            "torch": str(torch.__version__),
        }
        if request.lead_prompt is not None:
            provenance["shared_steps"] = self._lead_steps(request)
        return provenance


class _NoiseInFloat32(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
    """Some versions of PyTorch give one seed unrelated noise in bfloat16 and in float32."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if func is torch.randn and kwargs.get("dtype") in (torch.bfloat16, torch.float16):
            return func(*args, **kwargs | {"dtype": torch.float32}).to(kwargs["dtype"])
        return func(*args, **kwargs)


def _pipeline_class(model: str, name: str) -> Any:
    found = getattr(diffusers, name, None)
    if not isinstance(found, type):
        what = f"diffusers {diffusers.__version__} has no pipeline '{name}'."
        raise InputError(what, model, "Upgrade diffusers, or choose another model.")
    accepted = set(families.parameters(found))
    if not accepted >= _TEXT_TO_IMAGE or accepted & _OTHER_TASKS:
        fix = "Choose a text-to-image model."
        raise InputError(f"{name} does not draw an image from text alone.", model, fix)
    return found


def _sampling(
    defaults: dict[str, Any], checkpoint: Checkpoint, options: DiffusionOptions
) -> dict[str, Any]:
    """The arguments that every call shares: the spec's, else the model's, else the pipeline's."""
    choices = {
        "num_inference_steps": ("steps", options.steps, checkpoint.steps),
        "guidance_scale": ("guidance", options.guidance, checkpoint.guidance),
        "negative_prompt": ("negative_prompt", options.negative_prompt, None),
    }
    sampling = {}
    for argument, (key, own, usual) in choices.items():
        if argument in defaults:
            values = (own, usual, defaults[argument])
            sampling[argument] = next((value for value in values if value is not None), None)
        elif own is not None:
            what = f"{checkpoint.pipeline} has no such setting."
            raise InputError(what, f"generator.options.{key}", "Remove this key.")
    if not isinstance(sampling["num_inference_steps"], int):
        what = f"{checkpoint.pipeline} has no usual number of steps."
        raise InputError(what, "generator.options", "Set `steps`.")
    return sampling
