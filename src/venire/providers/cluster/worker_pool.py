"""The cluster's workers: one for each GPU, or without any, one for each machine."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from threading import Lock
from typing import Any, ParamSpec, TypeVar

import ray
from ray.exceptions import RayError, RayTaskError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from venire._util.errors import StoppedError, VenireError
from venire._util.text import pluralize
from venire.providers.cluster.connection import WHERE, cause_of
from venire.providers.cluster.worker import Worker

CALLS_PER_WORKER = 2  # one travels or is encoded while the other has the GPU

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class DiedError(Exception):
    """A worker's process or machine is gone."""


@dataclass(frozen=True, eq=False)
class Actor:
    seat: int
    handle: Any

    def run(
        self, work: Callable[Arguments, Result], *args: Arguments.args, **_: Arguments.kwargs
    ) -> Result:
        """Call a function in the worker's process. It waits while the worker has no place."""
        try:
            result: Result = ray.get(self.handle.run.remote(work, *args))
        except RayTaskError:
            raise
        except (RayError, ConnectionError) as error:
            raise DiedError(cause_of(error)) from None
        if isinstance(result, VenireError):
            raise result
        return result


class WorkerPool:
    """Actors are started on demand, and end with the last open model, which frees the GPUs."""

    def __init__(self) -> None:
        self.seats = seats_of(ray.nodes())
        if not self.seats:
            fix = "Wait until its worker nodes are up: `ray status` lists them."
            raise StoppedError("The cluster has no GPU and no CPU to offer.", WHERE, fix)
        self.has_gpus = "num_gpus" in self.seats[0]
        self.concurrency = CALLS_PER_WORKER * len(self.seats)
        self.left_out: dict[int, str] = {}  # by seat, why
        self._answers: Counter[tuple[str, int]] = Counter()  # by node and seat
        self._deaths = self._open_models = 0
        self._actors: dict[int, Actor] = {}
        self._class = ray.remote(Worker)
        self._lock = Lock()

    @property
    def size(self) -> str:
        if self.has_gpus:
            return pluralize(len(self.seats), "GPU")
        return f"{pluralize(len(self.seats), 'machine')} without a GPU"

    def opened(self) -> None:
        with self._lock:
            self._open_models += 1

    def closed(self) -> None:
        if self._open_models > 1:
            self._open_models -= 1
        else:
            self.dismiss()

    def dismiss(self) -> None:
        with self._lock:
            self._open_models = 0
            while self._actors:
                _kill(self._actors.popitem()[1])

    def actor(self, seat: int) -> Actor:
        with self._lock:
            if not self._open_models:
                raise DiedError("The run has ended.")
            if seat not in self._actors:
                # Twice the threads: an editor and its verifier are open together.
                options = {"max_concurrency": 2 * CALLS_PER_WORKER, **self.seats[seat]}
                self._actors[seat] = Actor(seat, self._class.options(**options).remote())
            return self._actors[seat]

    def bury(self, actor: Actor) -> None:
        with self._lock:
            if self._actors.get(actor.seat) is actor:
                self._deaths += 1
                _kill(self._actors.pop(actor.seat))

    def answered(self, actor: Actor, node: str) -> None:
        with self._lock:
            self._answers[node, actor.seat] += 1

    def notes(self) -> list[str]:
        nodes, seats = ({key[part] for key in self._answers} for part in (0, 1))
        notes = [
            f"On Ray, {len(seats):,} of {pluralize(len(self.seats), 'worker')} on "
            f"{pluralize(len(nodes), 'node')} answered {pluralize(self._answers.total(), 'call')}."
        ]
        if self._deaths:
            notes.append(f"Workers that died: {self._deaths:,}. Their calls were sent again.")
        reasons = Counter(self.left_out.values()).items()
        return notes + [f"{pluralize(n, 'worker')} left out: {why}" for why, n in reasons]


def seats_of(nodes: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """What each actor asks Ray for."""
    offers = {node["NodeID"]: node["Resources"] for node in nodes if node["Alive"]}
    if gpus := sum(int(offer.get("GPU", 0)) for offer in offers.values()):
        return [{"num_gpus": 1, "num_cpus": 0}] * gpus
    return [
        {"num_cpus": cpus, "scheduling_strategy": NodeAffinitySchedulingStrategy(node, soft=True)}
        for node, offer in offers.items()
        if (cpus := int(offer.get("CPU", 0)))
    ]


def _kill(actor: Actor) -> None:
    with suppress(RayError, ConnectionError):
        ray.kill(actor.handle)
