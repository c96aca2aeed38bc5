"""A checkpoint's pipeline, licence and defaults, read without torch or the network."""

import json
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import yaml

from venire._util.errors import InputError
from venire.specs.generator import Method

INDEX = "model_index.json"
CARD = "README.md"
KLEIN = "Flux2KleinPipeline"
SDXL = "StableDiffusionXLPipeline"

_NON_COMMERCIAL = re.compile(r"non-?commercial|(^|[-_ ])nc($|[-_ ])|research|academic", re.I)


@dataclass(frozen=True)
class Checkpoint:
    """Facts about a model. None stands for unknown, or for the pipeline's own default."""

    pipeline: str | None = None  # a class of diffusers
    licence: str | None = None
    steps: int | None = None
    guidance: float | None = None

    @property
    def methods(self) -> tuple[Method, ...]:
        """An unknown pipeline is let through, and checked before its weights are downloaded."""
        if self.pipeline in (KLEIN, SDXL, None):
            return ("edit", "neutral", "noise", "switch")
        return ("noise",)

    @property
    def non_commercial(self) -> bool:
        return bool(_NON_COMMERCIAL.search(self.licence or ""))


_FLUX_NC = "flux-non-commercial-license"
_KNOWN = {
    "black-forest-labs/flux.2-klein-4b": Checkpoint(KLEIN, "apache-2.0", 4, 1),
    "black-forest-labs/flux.2-klein-base-4b": Checkpoint(KLEIN, "apache-2.0", 50, 4),
    "black-forest-labs/flux.2-klein-9b": Checkpoint(KLEIN, _FLUX_NC, 4, 1),
    "black-forest-labs/flux.2-klein-base-9b": Checkpoint(KLEIN, _FLUX_NC, 50, 4),
    "black-forest-labs/flux.2-dev": Checkpoint("Flux2Pipeline", _FLUX_NC),
    "black-forest-labs/flux.1-dev": Checkpoint("FluxPipeline", _FLUX_NC),
    "black-forest-labs/flux.1-schnell": Checkpoint("FluxPipeline", "apache-2.0", 4, 0),
    "stabilityai/stable-diffusion-xl-base-1.0": Checkpoint(SDXL, "openrail++"),
    "stabilityai/sdxl-turbo": Checkpoint(SDXL, "sai-nc-community", 4, 0),
    "tongyi-mai/z-image-turbo": Checkpoint("ZImagePipeline", "apache-2.0", 8, 0),
    "qwen/qwen-image-2512": Checkpoint("QwenImagePipeline", "apache-2.0"),
    "qwen/qwen-image-2.1": Checkpoint("QwenImage21Pipeline", "non-commercial"),
    "qwen/qwen-image-2.1-turbo": Checkpoint(None, "non-commercial"),
}


def read_checkpoint(name: str, files: Path | None) -> Checkpoint:
    """Our list's entry for a Hub id, completed from the model's folder if it is on this disk."""
    known = _KNOWN.get(name.casefold(), Checkpoint())
    if files is None:
        return known
    index = _read_index(files / INDEX)
    if index["_class_name"] == KLEIN and index.get("is_distilled"):
        known = replace(known, steps=4, guidance=1)  # the pipeline would take 50 steps
    licence = known.licence if known.non_commercial else _licence(files / CARD) or known.licence
    return replace(known, pipeline=index["_class_name"], licence=licence)


def own_code_error(where: str) -> InputError:
    fix = "Choose a model whose pipeline is part of diffusers."
    return InputError("This model needs code of its own, which venire never runs.", where, fix)


def _read_index(path: Path) -> dict[str, Any]:
    try:
        index: dict[str, Any] = json.loads(path.read_bytes())
        pipeline = index["_class_name"]
    except (OSError, ValueError, KeyError, TypeError):
        fix = "Name a folder that a pipeline's `save_pretrained` wrote, or a model on the Hub."
        raise InputError(f"This folder has no readable {INDEX}.", str(path.parent), fix) from None
    if not isinstance(pipeline, str):
        raise own_code_error(str(path))
    return index


def _licence(card: Path) -> str | None:
    """From the card's header. The Hub calls every licence outside its list `other`."""
    try:
        before, header, _ = re.split(r"(?m)^---\s*$", card.read_text("utf-8-sig"), maxsplit=2)
        data = yaml.safe_load(header)
    except (OSError, ValueError, yaml.YAMLError):
        return None
    if before.strip() or not isinstance(data, dict):
        return None
    licence = data.get("license_name") or data.get("license")
    if isinstance(licence, list):
        licence = ", ".join(map(str, licence))
    return None if licence in (None, "", "other", "unknown") else str(licence)
