"""The code that runs in a Ray worker's process. It reads and writes no workspace."""

import socket
import sys
from collections.abc import Callable
from threading import Lock
from typing import Any

from venire._util.errors import StoppedError, VenireError
from venire.providers.local.portable import LoadedModel, PortableModel

_MODELS: dict[str, LoadedModel[Any]] = {}  # they share the GPU, as in a single process
_LOADING = Lock()  # both libraries change the whole process's default dtype and device as they load


class Worker:
    """A Ray actor that runs the functions that it is sent."""

    def run(self, work: Callable[..., object], *arguments: object) -> object:
        """Call `work`. An error meant for the user is returned, so that Ray does not wrap it."""
        try:
            return work(*arguments)
        except VenireError as error:
            return error
        except OSError as error:
            where = f"{socket.gethostname()}: {error.filename or 'a Ray worker'}"
            fix = "Check that machine's free disk space and permissions."
            return StoppedError(f"{error.strerror or error}.", where, fix)


def node_id() -> str:
    import ray

    return str(ray.get_runtime_context().get_node_id())


def load(name: str, portable: PortableModel[Any]) -> None:
    with _LOADING:
        _MODELS[name] = portable.load(portable.weights)


def torch_lacks_gpu() -> bool:
    return "torch" in sys.modules and not sys.modules["torch"].cuda.is_available()


def send(name: str, task: object) -> bytes:
    return _MODELS[name].send(task)
