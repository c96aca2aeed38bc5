"""Loads a vision-language model and generates its answers. Imported only to send."""

import json
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import asdict
from functools import wraps
from pathlib import Path
from threading import Lock
from typing import Any

import torch
from transformers import AutoModelForImageTextToText, AutoProcessor, logging

from venire._util.errors import InputError, StoppedError
from venire._util.hashing import digest, fingerprint, seed_from
from venire._util.images import decode
from venire.providers.chat.messages import ChatRequest, ImageRef
from venire.providers.errors import RejectedError
from venire.providers.local import devices
from venire.providers.local.weights import INSTALL_LIBRARY, first_line
from venire.specs.chat import ChatModel

_CACHED_IMAGES = 8
_OTHER_MODEL = (
    "Choose a vision model with safetensors weights that needs no code of its own. Or serve it "
    "with vLLM, and use `openai/<name>`."
)
_TORCHVISION = (
    "Its processor needs torchvision, in the build that matches your torch. In your clone of "
    'venire, run: pip install -c constraints.txt ".[torchvision]"'
)


@contextmanager
def bars_on_terminals_only() -> Iterator[None]:
    hide = logging.is_progress_bar_enabled() and not sys.stderr.isatty()
    if hide:
        logging.disable_progress_bar()
    try:
        yield
    finally:
        if hide:
            logging.enable_progress_bar()


def load_error(error: Exception, model: ChatModel, fix: str) -> InputError:
    if "torchvision" in str(error).lower():
        fix = _TORCHVISION
    elif isinstance(error, ImportError):
        fix = INSTALL_LIBRARY
    return InputError(f"The model cannot be loaded: {first_line(error)}", model.model_name, fix)


class VisionLanguageModel:
    def __init__(self, folder: Path, model: ChatModel, revision: str | None) -> None:
        self._settings, self._revision = model, revision
        self._lock = Lock()  # the seed is the whole process's
        self._device = devices.choose_device(model.device, "device")
        self._dtype = devices.choose_dtype(self._device)
        no_remote_code = {"trust_remote_code": False, "local_files_only": True}
        tiles = {} if model.tiles is None else {"do_image_splitting": model.tiles}
        try:
            self._processor = AutoProcessor.from_pretrained(folder, **no_remote_code, **tiles)
            self._model = AutoModelForImageTextToText.from_pretrained(
                folder, dtype=self._dtype, use_safetensors=True, **no_remote_code
            ).to(self._device)
        except (OSError, ValueError, ImportError, RuntimeError, MemoryError) as error:
            if devices.out_of_memory(error):
                raise self._memory_error() from None
            raise load_error(error, model, _OTHER_MODEL) from None
        if not getattr(self._processor, "chat_template", None):
            fix = "Choose the model's instruction-tuned version."
            raise InputError("This model has no chat template for images.", model.model_name, fix)
        _cache_image_features(self._model.base_model)

    def close(self) -> None:
        del self._model
        devices.release_memory()

    def send(self, task: tuple[ChatRequest, Mapping[ImageRef, bytes]]) -> bytes:
        with self._lock:
            answer = self._generate(*task)
        return json.dumps(answer | {"revision": self._revision}).encode()

    def _generate(self, request: ChatRequest, images: Mapping[ImageRef, bytes]) -> dict[str, Any]:
        inputs = self._inputs(request, images)
        prompt_length = inputs["input_ids"].shape[1]
        context = getattr(self._model.config.get_text_config(), "max_position_embeddings", None)
        if context and prompt_length >= context:
            what = f"The input has {prompt_length:,} tokens, and the model takes {context:,}."
            raise RejectedError(what, "too_large")
        limit = self._settings.output_tokens(request.max_tokens)
        options: dict[str, Any] = {"do_sample": False, "max_new_tokens": limit, "num_beams": 1}
        if request.temperature:
            options |= {"do_sample": True, "temperature": float(request.temperature)}
        tokenizer = self._processor.tokenizer
        stops = self._model.generation_config.eos_token_id or tokenizer.eos_token_id
        stops = stops if isinstance(stops, list) else [stops]
        decoder = None
        if request.choices:
            decoder = _ConstrainedDecoder(request.choices, tokenizer, stops, prompt_length)
            options |= decoder.options()
        torch.manual_seed(
            seed_from({key: one for key, one in asdict(request).items() if key != "fields"})
        )
        try:
            with torch.inference_mode():
                generated = self._model.generate(**inputs, **options)[0, prompt_length:].tolist()
        except (RuntimeError, MemoryError) as error:
            if devices.out_of_memory(error):
                raise self._memory_error() from None
            raise
        tokens = [prompt_length, len(generated)]
        answer = {"tokens": tokens, "device": self._device, "dtype": self._dtype}
        if decoder:
            return answer | decoder.result(generated) | {"cut_off": False}
        text = self._processor.decode(generated, skip_special_tokens=True).strip()
        cut_off = len(generated) == limit and generated[-1] not in stops
        return answer | {"text": text, "cut_off": cut_off}

    def _inputs(self, request: ChatRequest, images: Mapping[ImageRef, bytes]) -> Any:
        messages = [
            {
                "role": turn.role,
                "content": [
                    {"type": "text", "text": self._escape(part)}
                    if isinstance(part, str)
                    else {"type": "image", "image": decode(images[part])}
                    for part in turn.parts
                ],
            }
            for turn in request.turns
        ]
        inputs = self._processor.apply_chat_template(
            messages,
            add_generation_prompt=True,
            tokenize=True,
            return_dict=True,
            return_tensors="pt",
        )
        return inputs.to(self._device, dtype=self._model.dtype)

    def _escape(self, text: str) -> str:
        """Break up special tokens: data sets are full of `<image>`, which is one."""
        for token in self._processor.tokenizer.all_special_tokens:
            text = text.replace(token, f"{token[0]} {token[1:]}")
        return text

    def _memory_error(self) -> StoppedError:
        fix = "Close other programs, or choose a smaller model or another `device`."
        return StoppedError(f"The model ran out of memory on {self._device}.", fix=fix)


def _cache_image_features(model: Any) -> None:
    """Cache the last few image encodings. A judge is asked about one image several times in a
    row, and a small model spends most of its time on encoding it."""
    if not (encode := getattr(model, "get_image_features", None)):
        return
    cache: dict[str, Any] = {}

    @wraps(encode)  # transformers reads the signature to choose the arguments
    def encoded(*arguments: Any, **options: Any) -> Any:
        key = fingerprint(_hashable([*arguments, *options.items()]))
        cache[key] = cache.pop(key) if key in cache else encode(*arguments, **options)
        if len(cache) > _CACHED_IMAGES:
            del cache[next(iter(cache))]
        return deepcopy(cache[key])

    model.get_image_features = encoded


def _hashable(value: Any) -> object:
    if isinstance(value, list | tuple):
        return [_hashable(entry) for entry in value]
    if isinstance(value, torch.Tensor):
        return value.shape, digest(value.cpu().flatten().view(torch.uint8).numpy().tobytes())
    return repr(value)


class _ConstrainedDecoder:
    """Constrained decoding: allows only tokens that spell a choice, until one choice is left."""

    def __init__(
        self, choices: Sequence[str], tokenizer: Any, stops: list[int], prompt_length: int
    ) -> None:
        # Templates differ in whether the answer starts with a space.
        self._spellings = {
            (*tokenizer.encode(lead + choice, add_special_tokens=False), stop): choice
            for choice in choices
            for lead in ("", " ")
            for stop in stops
        }
        self._prompt_length = prompt_length
        self._steps: list[Any] = []

    def options(self) -> dict[str, Any]:
        return {
            "logits_processor": [self._allowed],
            "stopping_criteria": [self._decided],
            "max_new_tokens": max(map(len, self._spellings)),
            "repetition_penalty": 1.0,  # or a choice would suffer for standing in the prompt
        }

    def result(self, generated: list[int]) -> dict[str, Any]:
        (text,) = set(self._remaining(generated).values())
        probabilities = [step[token] for step, token in zip(self._steps, generated, strict=False)]
        return {"text": text, "probability": float(torch.stack(probabilities).prod())}

    def _remaining(self, generated: list[int]) -> dict[tuple[int, ...], str]:
        start = tuple(generated)
        return {ids: text for ids, text in self._spellings.items() if ids[: len(start)] == start}

    def _allowed(self, ids: Any, scores: Any) -> Any:
        generated = ids[0, self._prompt_length :].tolist()
        tokens = list({spelling[len(generated)] for spelling in self._remaining(generated)})
        masked = torch.full_like(scores, -torch.inf)
        masked[:, tokens] = scores[:, tokens]
        self._steps.append(masked[0].float().softmax(-1))
        return masked

    def _decided(self, ids: Any, scores: Any, **_: object) -> Any:
        left = set(self._remaining(ids[0, self._prompt_length :].tolist()).values())
        return torch.tensor([len(left) == 1], device=ids.device)
