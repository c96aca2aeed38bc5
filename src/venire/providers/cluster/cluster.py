"""What a command holds of a cluster. Ray is imported only when a model has to be loaded."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from venire._util.extras import require_extra
from venire.providers.cluster.connection import check_address, connected
from venire.providers.local.packed import Loaded, Packed, Task

if TYPE_CHECKING:
    from venire.providers.cluster.worker_pool import WorkerPool


class Cluster:
    """Workers only compute. Their answers come back to this process, which alone stores them."""

    def __init__(self, address: str, opened: ExitStack) -> None:
        self._address, self._opened = address, opened
        self._crew: WorkerPool | None = None

    @property
    def concurrency(self) -> int:
        """The calls that keep every worker busy. Known once a model is loaded."""
        return self._crew.concurrency if self._crew else 1

    def load(self, packed: Packed[Task]) -> Loaded[Task]:
        """Load a model on every worker. Returns when the first is ready."""
        if not self._crew:
            self._opened.enter_context(connected(self._address))
            from venire.providers.cluster.worker_pool import WorkerPool

            self._crew = WorkerPool()
            self._opened.callback(self._crew.dismiss)
        from venire.providers.cluster.replicas import Replicas

        return Replicas(self._crew, packed)

    def notes(self) -> list[str]:
        if self._crew:
            return self._crew.notes()
        return ["Ray was not needed: it runs diffusers and transformers models, and none had work."]


@contextmanager
def ray_cluster(address: str | None) -> Iterator[Cluster | None]:
    """The cluster at an address, or none without one."""
    if address is None:
        yield None
        return
    check_address(address)
    require_extra("ray", "ray", "grpc")
    with ExitStack() as opened:
        yield Cluster(address, opened)
