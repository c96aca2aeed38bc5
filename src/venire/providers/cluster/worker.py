"""What runs in a worker's process. It reads and writes no workspace."""

import socket
import sys
from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import version
from threading import Lock
from typing import Any

from venire._util.errors import StoppedError, VenireError
from venire.providers.local.packed import Loaded, Packed

_MODELS: dict[str, Loaded[Any]] = {}  # those that are open share the GPU, as in a single process
_LOADING = Lock()  # both libraries change the whole process's default dtype and device as they load


@dataclass(frozen=True)
class About:
    node: str  # Ray's id
    host: str
    venire: str  # its version


class Worker:
    """A Ray actor that runs the functions that it is sent."""

    def run(self, work: Callable[..., object], *arguments: object) -> object:
        """An error that is meant for the user comes back as a value, so Ray does not wrap it."""
        try:
            return work(*arguments)
        except VenireError as error:
            return error
        except OSError as error:
            where = f"{socket.gethostname()}: {error.filename or 'a Ray worker'}"
            fix = "Check that machine's free disk space and permissions."
            return StoppedError(f"{error.strerror or error}.", where, fix)


def about() -> About:
    import ray

    return About(ray.get_runtime_context().get_node_id(), socket.gethostname(), version("venire"))


def load(name: str, packed: Packed[Any]) -> None:
    with _LOADING:
        _MODELS[name] = packed.load(packed.weights)


def torch_lacks_gpu() -> bool:
    return "torch" in sys.modules and not sys.modules["torch"].cuda.is_available()


def send(name: str, task: object) -> bytes:
    return _MODELS[name].send(task)
