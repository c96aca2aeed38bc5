"""Gets a pipeline's files: first the few that describe it, and later its weights."""

import hashlib
from contextlib import suppress
from pathlib import Path

from venire._util.errors import InputError
from venire.providers.diffusion.checkpoint import CARD, INDEX, own_code_error
from venire.providers.local.file_hashes import model_file_hashes
from venire.providers.local.weights import LocalFolder, Weights, downloading


def on_disk(weights: Weights) -> Path | None:
    """A cached snapshot is named after its commit, and may hold no more than the description."""
    if isinstance(weights, LocalFolder):
        return weights.path
    from huggingface_hub import try_to_load_from_cache

    index = try_to_load_from_cache(weights.name, INDEX, revision=weights.revision)
    return Path(index).parent if isinstance(index, str) else None


def fetch_description(weights: Weights) -> Path:
    """Get the index and the card. A cached commit is kept, so that a study that is resumed does
    not change models halfway."""
    if isinstance(weights, LocalFolder):
        return weights.path
    from huggingface_hub import errors, hf_hub_download

    with downloading(weights, INDEX):
        snapshot = on_disk(weights)
        if snapshot is None:
            snapshot = Path(hf_hub_download(weights.name, INDEX, revision=weights.revision)).parent
        with suppress(errors.EntryNotFoundError):
            hf_hub_download(weights.name, CARD, revision=snapshot.name)
    return snapshot


def fetch_weights(weights: Weights) -> tuple[Path, str]:
    """The whole model, and its commit or else a hash of its weights and configs."""
    if isinstance(weights, LocalFolder):
        files = sorted([*weights.path.glob("*/*.safetensors"), *weights.path.glob("*/*.json")])
        digest = hashlib.sha256(bytes.fromhex("".join(model_file_hashes(files))))
        return weights.path, f"sha256:{digest.hexdigest()}"
    from diffusers import DiffusionPipeline

    commit = fetch_description(weights).name
    with downloading(weights, INDEX):
        try:
            snapshot = DiffusionPipeline.download(
                weights.name, revision=commit, use_safetensors=True, trust_remote_code=False
            )
        except (OSError, ValueError) as error:
            if "trust_remote_code" in str(error):
                raise own_code_error(weights.name) from None
            if "Could not find the necessary `safetensors`" in str(error):
                what = "This model has no safetensors weights."
                fix = "Choose a copy with safetensors: a pickle can run code when it is loaded."
                raise InputError(what, weights.name, fix) from None
            raise
    return Path(snapshot), commit
