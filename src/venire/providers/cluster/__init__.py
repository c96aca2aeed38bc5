"""Runs local models on the GPUs of a Ray cluster. See docs/cluster.md."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from venire._util.extras import require_extra
from venire.providers.cluster.connection import check_address, connected
from venire.providers.local.portable import LoadedModel, PortableModel, Task

if TYPE_CHECKING:
    from venire.providers.cluster.worker_pool import WorkerPool


class Cluster:
    """A Ray cluster, which is imported and connected only when the first model is loaded.

    Workers only compute. Their replies come back to this process, which alone stores them.
    """

    def __init__(self, address: str, cleanup: ExitStack) -> None:
        self._address, self._cleanup = address, cleanup
        self._pool: WorkerPool | None = None

    @property
    def concurrency(self) -> int:
        """How many calls in flight keep every worker busy. Known once a model is loaded."""
        return self._pool.concurrency if self._pool else 1

    def load(self, portable: PortableModel[Task]) -> LoadedModel[Task]:
        """Load a model on every worker. Returns when the first is ready."""
        if not self._pool:
            self._cleanup.enter_context(connected(self._address))
            from venire.providers.cluster.worker_pool import WorkerPool

            self._pool = WorkerPool()
            self._cleanup.callback(self._pool.shutdown)
        from venire.providers.cluster.replicas import Replicas

        return Replicas(self._pool, portable)

    def notes(self) -> list[str]:
        """What to tell the user about the workers, once the command is done."""
        if self._pool:
            return self._pool.notes()
        return ["Ray was not needed: it runs diffusers and transformers models, and none had work."]


@contextmanager
def ray_cluster(address: str | None) -> Iterator[Cluster | None]:
    """The cluster at `address`, disconnected when the block ends. None if there is no address."""
    if address is None:
        yield None
        return
    check_address(address)
    require_extra("ray", "ray", "grpc")
    with ExitStack() as cleanup:
        yield Cluster(address, cleanup)
