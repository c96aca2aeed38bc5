"""Real diffusers pipelines with a few random weights, built from configs with no network.

They show that prompts, noise and references reach the right place, and nothing about image quality.
Use one as `model: diffusers/<folder>` with `options: OPTIONS`.
"""

from contextlib import closing, contextmanager
from pathlib import Path
from types import SimpleNamespace

import venire
from tests.support.studies.folder import StudyFolder
from venire.providers.diffusion.images import DiffusionImages
from venire.specs.generator import Generator

OPTIONS = {"size": 64, "steps": 4, "device": "cpu"}


def save_pipeline(family: str, folder: Path) -> Path:
    """Write the pipeline of a family (`klein`, `sdxl` or `sd`) into a folder, and return that."""
    import torch

    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        {"klein": klein, "sdxl": sdxl, "sd": stable_diffusion}[family]().save_pretrained(folder)
    return folder


def save_full_size_klein(folder: Path) -> Path:
    """Random weights in the shape of FLUX.2-klein-4B: 4 billion for text, 4 billion for images."""
    import torch

    text = {"vocab_size": 151936, "hidden_size": 2560, "intermediate_size": 9728}
    text |= {"num_hidden_layers": 36, "num_attention_heads": 32, "num_key_value_heads": 8}
    text |= {"head_dim": 128, "tie_word_embeddings": True, "initializer_range": 0.02}
    image = {"in_channels": 128, "num_layers": 5, "num_single_layers": 20}
    image |= {"attention_head_dim": 128, "num_attention_heads": 24, "joint_attention_dim": 7680}
    image |= {"axes_dims_rope": (32, 32, 32, 32)}
    vae = {"block_out_channels": (128, 256, 512, 512), "layers_per_block": 2}
    vae |= {"norm_num_groups": 32, "latent_channels": 32}
    torch.set_default_dtype(torch.bfloat16)
    try:
        with torch.device("cuda"):
            klein(text, image, vae).save_pretrained(folder)
    finally:
        torch.set_default_dtype(torch.float32)
    return folder


def diffusion_study(folder, model, match, concepts=2):
    """The local-diffusion template with its first few concepts."""
    venire.init("local-diffusion", folder)
    study = StudyFolder(folder)
    generator = {"model": f"diffusers/{model}", "match": match, "attempts": 1, "options": OPTIONS}
    study.data["pairs"]["generator"] = generator
    del study.data["pairs"]["cue_check"]  # random weights draw no subject
    listed = folder / "concepts.csv"
    listed.write_bytes(b"".join(listed.read_bytes().splitlines(keepends=True)[: concepts + 1]))
    return study.save()


def provider_of(model, match="noise", folder=Path(), shared_steps=None, **options):
    options = {key: value for key, value in (OPTIONS | options).items() if value is not None}
    generator = Generator(
        model=f"diffusers/{model}", match=match, shared_steps=shared_steps, options=options
    )
    return DiffusionImages(generator, folder)


@contextmanager
def opened(model, match="noise", **options):
    """Gives a function from a request to its drawing."""
    with closing(provider_of(model, match, **options)) as provider:
        provider.open()
        yield lambda request: provider.read(provider.send(request))


@contextmanager
def denoiser_calls():
    """Gives a list that gains what the denoiser is given at each step."""
    import torch

    calls = []

    def record(module, args, kwargs, _output):
        if type(module).__name__ in ("Flux2Transformer2DModel", "UNet2DConditionModel"):
            latents = args[0] if args else kwargs["hidden_states"]
            pooled = (kwargs.get("added_cond_kwargs") or {}).get("text_embeds", latents[:0])
            text = torch.cat([kwargs["encoder_hidden_states"].flatten(), pooled.flatten()])
            calls.append(SimpleNamespace(latents=latents.clone(), text=text))

    with torch.nn.modules.module.register_module_forward_hook(record, with_kwargs=True):
        yield calls


def steps_of(draw, request):
    with denoiser_calls() as calls:
        draw(request)
    return calls


def same(part, one, other):
    """For each step of two runs, whether their `latents` or `text` were identical."""
    return [getattr(a, part).equal(getattr(b, part)) for a, b in zip(one, other, strict=True)]


def klein(text=None, transformer=None, vae=None):
    """Each argument replaces keys of that part's config."""
    import diffusers
    import transformers

    tokenizer = transformers.Qwen2Tokenizer(vocab=_vocabulary(["<|endoftext|>"]), merges=[])
    tokenizer.chat_template = "{{ messages[0].content }}"
    tiny_text = {
        "vocab_size": len(tokenizer),
        "hidden_size": 16,
        "intermediate_size": 16,
        "num_hidden_layers": 28,  # the pipeline reads layers 9, 18 and 27
        "num_attention_heads": 1,
        "num_key_value_heads": 1,
        "head_dim": 8,
        "initializer_range": 0.5,  # so that a prompt moves pixels by more than one 8-bit level
    }
    tiny_transformer = {
        "in_channels": 16,
        "num_layers": 1,
        "num_single_layers": 1,
        "attention_head_dim": 16,
        "num_attention_heads": 2,
        "joint_attention_dim": 48,
        "axes_dims_rope": (4, 4, 4, 4),
        "guidance_embeds": False,
    }
    return diffusers.Flux2KleinPipeline(
        scheduler=diffusers.FlowMatchEulerDiscreteScheduler(use_dynamic_shifting=True),
        vae=diffusers.AutoencoderKLFlux2(**_VAE | (vae or {})),
        text_encoder=transformers.Qwen3ForCausalLM(
            transformers.Qwen3Config(**tiny_text | (text or {}))
        ),
        tokenizer=tokenizer,
        transformer=diffusers.Flux2Transformer2DModel(**tiny_transformer | (transformer or {})),
        is_distilled=True,
    )


def sdxl():
    import diffusers
    import transformers

    tokenizer, text = _clip()
    return diffusers.StableDiffusionXLPipeline(
        vae=diffusers.AutoencoderKL(**_VAE),
        text_encoder=transformers.CLIPTextModel(text),
        text_encoder_2=transformers.CLIPTextModelWithProjection(text),
        tokenizer=tokenizer,
        tokenizer_2=tokenizer,
        unet=diffusers.UNet2DConditionModel(
            **_UNET,
            cross_attention_dim=32,
            addition_embed_type="text_time",
            addition_time_embed_dim=8,
            projection_class_embeddings_input_dim=6 * 8 + 16,
        ),
        scheduler=diffusers.EulerDiscreteScheduler(**_SCHEDULE),
    )


def stable_diffusion():
    """A family for which venire has no code of its own."""
    import diffusers
    import transformers

    tokenizer, text = _clip()
    return diffusers.StableDiffusionPipeline(
        vae=diffusers.AutoencoderKL(**_VAE),
        text_encoder=transformers.CLIPTextModel(text),
        tokenizer=tokenizer,
        unet=diffusers.UNet2DConditionModel(**_UNET, cross_attention_dim=16),
        scheduler=diffusers.EulerAncestralDiscreteScheduler(**_SCHEDULE),
        safety_checker=None,
        feature_extractor=None,
        requires_safety_checker=False,
    )


_VAE = {
    "down_block_types": ("DownEncoderBlock2D",) * 4,
    "up_block_types": ("UpDecoderBlock2D",) * 4,
    "block_out_channels": (8, 8, 8, 8),
    "layers_per_block": 1,
    "norm_num_groups": 2,
    "latent_channels": 4,
}
_UNET = {
    "sample_size": 8,
    "down_block_types": ("DownBlock2D", "CrossAttnDownBlock2D"),
    "up_block_types": ("CrossAttnUpBlock2D", "UpBlock2D"),
    "block_out_channels": (8, 16),
    "layers_per_block": 1,
    "norm_num_groups": 2,
    "attention_head_dim": 2,
}
_SCHEDULE = {
    "beta_start": 0.00085,
    "beta_end": 0.012,
    "beta_schedule": "scaled_linear",
    "steps_offset": 1,
}


def _vocabulary(more):
    from tokenizers.pre_tokenizers import ByteLevel

    return {token: n for n, token in enumerate([*sorted(ByteLevel.alphabet()), *more])}


def _clip():
    import transformers

    word_ends = [f"{symbol}</w>" for symbol in _vocabulary([])]
    vocabulary = _vocabulary([*word_ends, "<|startoftext|>", "<|endoftext|>"])
    # A token is one letter here, so this length holds about as many words as CLIP's 77.
    tokenizer = transformers.CLIPTokenizer(vocab=vocabulary, merges=[], model_max_length=320)
    return tokenizer, transformers.CLIPTextConfig(
        vocab_size=len(vocabulary),
        hidden_size=16,
        intermediate_size=16,
        projection_dim=16,
        num_hidden_layers=2,
        num_attention_heads=2,
        max_position_embeddings=320,
        bos_token_id=tokenizer.bos_token_id,
        eos_token_id=tokenizer.eos_token_id,
        pad_token_id=tokenizer.pad_token_id,
    )
