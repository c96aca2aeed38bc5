"""How each family of pipelines edits an image and changes prompts halfway."""

import inspect
import logging
from typing import Any

import diffusers
import torch

from venire.providers.diffusion.checkpoint import KLEIN, SDXL

Arguments = dict[str, Any]

# SDXL's own cast of its VAE sets off this warning about no modules, twice in each edit.
logging.getLogger("diffusers.models.modeling_utils").addFilter(
    lambda record: "kept in float32: []" not in record.getMessage()
)


def parameters(pipeline: Any) -> dict[str, Any]:
    """What a pipeline or its class can be called with, and the defaults."""
    signature = inspect.signature(pipeline.__call__)
    return {name: parameter.default for name, parameter in signature.parameters.items()}


def native_size(pipeline: Any) -> int:
    unet = getattr(pipeline, "unet", None)
    latent = getattr(pipeline, "default_sample_size", unet and unet.config.get("sample_size"))
    scale = getattr(pipeline, "vae_scale_factor", None)
    return latent * scale if isinstance(latent, int) and isinstance(scale, int) else 1024


def edit(pipeline: Any, arguments: Arguments, strength: float) -> Any:
    """FLUX.2 follows an instruction about the image. SDXL adds noise to it and draws it again."""
    klein, masked = type(pipeline).__name__ == KLEIN, "mask_image" in arguments
    if klein and not masked:
        return pipeline(**arguments)
    size = arguments["width"], arguments["height"]
    images = {key: arguments[key] for key in ("image", "mask_image") if key in arguments}
    arguments = arguments | {key: image.resize(size) for key, image in images.items()}
    if klein:
        # It sees the whole reference at every step, so the region may start from pure noise.
        kind, setting, strength = "Flux2KleinInpaintPipeline", "is_distilled", 1.0
    else:
        kind = f"StableDiffusionXL{'Inpaint' if masked else 'Img2Img'}Pipeline"
        setting = "force_zeros_for_empty_prompt"
    # `from_pipe` would cast the shared weights to float32.
    redraw = getattr(diffusers, kind)(**pipeline.components, **{setting: pipeline.config[setting]})
    redraw.set_progress_bar_config(disable=True)
    accepted = parameters(redraw)
    output = redraw(
        **{key: arguments[key] for key in arguments if key in accepted}, strength=strength
    )
    pipeline.maybe_free_model_hooks()  # the offload hooks belong to the first pipeline
    return output


def switch(pipeline: Any, arguments: Arguments, lead_prompt: str, lead_steps: int) -> Any:
    """Follow `lead_prompt` for the first steps, and the image's own prompt from then on."""
    own = _conditioning(pipeline, arguments)
    # A second-order sampler calls back twice in each step.
    last = lead_steps * pipeline.scheduler.order - 1

    def after_step(_pipeline: Any, index: int, _time: Any, _tensors: Arguments) -> Arguments:
        return dict(own) if index == last else {}

    return pipeline(**arguments | {"prompt": lead_prompt}, callback_on_step_end=after_step)


def is_truncated(pipeline: Any, prompt: str) -> bool:
    """Whether the end of a prompt lies beyond the 77 tokens that CLIP reads."""
    if type(pipeline).__name__ not in (SDXL, "StableDiffusionPipeline"):
        return False
    tokens = pipeline.tokenizer(prompt, verbose=False).input_ids
    return bool(len(tokens) > pipeline.tokenizer.model_max_length)


def _conditioning(pipeline: Any, arguments: Arguments) -> Arguments:
    """The embeddings of the image's own prompt, as FLUX.2-klein or SDXL takes them at a step."""
    if type(pipeline).__name__ == KLEIN:
        return {"prompt_embeds": pipeline.encode_prompt(arguments["prompt"])[0]}
    guided = arguments["guidance_scale"] > 1 and pipeline.unet.config.time_cond_proj_dim is None
    tokens, negative_tokens, pooled, negative_pooled = pipeline.encode_prompt(
        arguments["prompt"],
        do_classifier_free_guidance=guided,
        negative_prompt=arguments.get("negative_prompt"),
    )
    if guided:
        tokens, pooled = torch.cat([negative_tokens, tokens]), torch.cat([negative_pooled, pooled])
    return {"prompt_embeds": tokens, "add_text_embeds": pooled}
