"""Noise that depends on the seed alone, so that a pair still matches if its second image is drawn
on another machine."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch


class _InFloat32(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
    """Some versions of PyTorch give one seed unrelated noise in bfloat16 and in float32."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if func is torch.randn and kwargs.get("dtype") in (torch.bfloat16, torch.float16):
            return func(*args, **kwargs | {"dtype": torch.float32}).to(kwargs["dtype"])
        return func(*args, **kwargs)


@contextmanager
def seeded_noise(seed: int) -> Iterator[Any]:
    """A fresh generator for one image. It is on the CPU, since each GPU has its own sequence."""
    with _InFloat32():
        yield torch.Generator("cpu").manual_seed(seed)
