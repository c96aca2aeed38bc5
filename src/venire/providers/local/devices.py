"""Which device runs a model, and in which precision."""

import gc

import torch

from venire._util.errors import InputError


def choose_device(wanted: str | None, where: str) -> str:
    present = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    present += ["mps", "cpu"] if torch.backends.mps.is_available() else ["cpu"]
    device = "cuda:0" if wanted == "cuda" else wanted or present[0]
    if device not in present:
        fix = f"Remove it, or use one of: {', '.join(present)}."
        raise InputError(f"PyTorch finds no device '{wanted}'.", where, fix)
    return device


def choose_dtype(device: str) -> str:
    """bfloat16 wherever the hardware has it. Most CPUs only emulate it, and slowly."""
    if device == "cpu":
        return "float32"
    if device == "mps":
        return "bfloat16" if torch.backends.mps.is_macos_or_newer(14, 0) else "float16"
    return "bfloat16" if torch.cuda.get_device_capability(device) >= (8, 0) else "float16"


def out_of_memory(error: BaseException) -> bool:
    """Only CUDA has an error class for it."""
    words = ("out of memory", "can't allocate memory", "cannot allocate memory", "alloc_failed")
    return isinstance(error, MemoryError) or any(word in str(error).lower() for word in words)


def release_memory() -> None:
    gc.collect()
    torch.cuda.empty_cache()
    if torch.backends.mps.is_available():
        torch.mps.empty_cache()
