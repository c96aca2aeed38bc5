"""Loads an image-text model such as SigLIP or CLIP, and gives its cosine similarities."""

import json
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModel, AutoProcessor, logging

from venire._util.errors import InputError
from venire._util.images import decode
from venire.providers.chat.messages import ChatRequest, ImageRef
from venire.providers.local import devices
from venire.providers.transformers.model import load_error
from venire.specs.chat import ChatModel

_CACHED_IMAGES, _CACHED_TEXTS = 8, 1024
_OTHER_MODEL = "Choose one like google/siglip-base-patch16-224, with safetensors weights."


class EmbeddingModel:
    def __init__(self, folder: Path, model: ChatModel, revision: str | None) -> None:
        self._revision, self._device = revision, devices.choose_device(model.device, "device")
        no_remote_code: dict[str, Any] = {"trust_remote_code": False, "local_files_only": True}
        verbosity = logging.get_verbosity()
        logging.set_verbosity_error()  # SigLIP's config names token ids that nothing uses
        try:
            self._processor = AutoProcessor.from_pretrained(folder, **no_remote_code)
            self._model = AutoModel.from_pretrained(
                folder, dtype="float32", use_safetensors=True, **no_remote_code
            ).to(self._device)
        except (OSError, ValueError, ImportError, RuntimeError, MemoryError) as error:
            raise load_error(error, model, _OTHER_MODEL) from None
        finally:
            logging.set_verbosity(verbosity)
        if not all(hasattr(self._model, name) for name in ("get_text_features", "logit_scale")):
            what = "This model does not embed both images and texts."
            raise InputError(what, model.model_name, _OTHER_MODEL)
        self._max_tokens = self._model.config.text_config.max_position_embeddings
        # One image is asked about several times in a row, and the labels recur throughout.
        self._image = lru_cache(_CACHED_IMAGES)(self._embed_image)
        self._text = lru_cache(_CACHED_TEXTS)(self._embed_text)

    def close(self) -> None:
        del self._model
        devices.release_memory()

    def send(self, task: tuple[ChatRequest, Mapping[ImageRef, bytes]]) -> bytes:
        request, images = task
        texts = [part for part in request.parts if isinstance(part, str)]
        with torch.inference_mode():
            rows = [self._image(images[p]) for p in request.parts if isinstance(p, ImageRef)]
            cosines = torch.cat(rows) @ torch.cat([*map(self._text, texts)]).T
            scale = float(self._model.logit_scale.exp())
        lengths = [len(self._processor.tokenizer.tokenize(text)) + 1 for text in texts]
        cut = max(lengths) > self._max_tokens
        text = json.dumps({"cosines": cosines.tolist(), "scale": scale, "text_cut": cut})
        known = {"tokens": [sum(lengths), 0], "revision": self._revision, "device": self._device}
        return json.dumps({"text": text, "cut_off": False, **known}).encode()

    def _embed_image(self, data: bytes) -> Any:
        inputs = self._processor(images=[decode(data)], return_tensors="pt").to(self._device)
        return _unit(self._model.get_image_features(**inputs))

    def _embed_text(self, text: str) -> Any:
        # SigLIP was trained on texts that are padded to its full length, and fails on others.
        padded = {"padding": "max_length", "max_length": self._max_tokens, "truncation": True}
        inputs = self._processor(text=[text], return_tensors="pt", **padded).to(self._device)
        return _unit(self._model.get_text_features(**inputs))


def _unit(output: Any) -> Any:
    return torch.nn.functional.normalize(output.pooler_output, dim=-1)
