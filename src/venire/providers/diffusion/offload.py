"""How much of a pipeline is on the GPU, and how much waits in main memory."""

from collections.abc import Callable
from typing import Any, TypeVar, get_args

import torch

from venire._util.errors import StoppedError
from venire.providers.diffusion.options import Offload
from venire.providers.local.devices import out_of_memory, release_memory

T = TypeVar("T")

_LEVELS: tuple[Offload, ...] = get_args(Offload)
# A first guess at what one image needs beside the weights. If it is too low, `run` corrects it.
_WORKING_BYTES_PER_PIXEL = 3 * 2**10


def least_offload(part_bytes: list[int], pixels: int, free_bytes: float) -> Offload:
    room = free_bytes - pixels * _WORKING_BYTES_PER_PIXEL
    if sum(part_bytes) <= room:
        return "none"
    return "model" if max(part_bytes) <= room else "layers"


def memory_error(device: str) -> StoppedError:
    return StoppedError(
        f"The model ran out of memory on {device}.",
        fix="Close other programs and build again; finished images are kept. Or remove "
        "`options.offload` if you set it. A smaller `options.size` redraws every pair.",
    )


class Placement:
    """Keeps a pipeline on its device, and offloads more of it whenever memory runs out."""

    def __init__(self, pipeline: Any, device: str, offload: Offload | None, pixels: int) -> None:
        self.device = device
        self._pipeline = pipeline
        self._placed = False
        if not device.startswith("cuda"):  # main memory is all there is
            self._levels: list[Offload] = ["none"]
        elif offload:
            self._levels = [offload]
        else:
            first = least_offload(_part_bytes(pipeline), pixels, _free_bytes(device))
            self._levels = list(_LEVELS[_LEVELS.index(first) :])

    @property
    def offload(self) -> Offload:
        return self._levels[0]

    def run(self, work: Callable[[], T]) -> T:
        while True:
            try:
                self._place()
                return work()
            except (RuntimeError, MemoryError) as error:
                if not out_of_memory(error):
                    raise
            # Outside the handler, whose traceback holds on to the tensors.
            release_memory()
            if len(self._levels) == 1:
                raise memory_error(self.device)
            del self._levels[0]
            self._placed = False

    def _place(self) -> None:
        if self._placed:
            return
        if self.offload == "none":
            self._pipeline.to(self.device)
        elif self.offload == "model":
            self._pipeline.enable_model_cpu_offload(device=self.device)
        else:
            self._pipeline.enable_sequential_cpu_offload(device=self.device)
        self._placed = True


def _part_bytes(pipeline: Any) -> list[int]:
    parts = [part for part in pipeline.components.values() if isinstance(part, torch.nn.Module)]
    return [sum(weight.nbytes for weight in part.parameters()) for part in parts]


def _free_bytes(device: str) -> float:
    free, total = torch.cuda.mem_get_info(device)
    allowed = total * torch.cuda.get_per_process_memory_fraction(device)
    return float(min(free, allowed - torch.cuda.memory_reserved(device)))
