"""The pool of Ray actors: a slot for each GPU, or without any, for each machine."""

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


class WorkerDiedError(Exception):
    """A worker's process or machine is gone."""


@dataclass(frozen=True, eq=False)
class Actor:
    slot: int
    handle: Any

    def run(
        self, work: Callable[Arguments, Result], *args: Arguments.args, **_: Arguments.kwargs
    ) -> Result:
        """Call a function in the worker's process. It blocks until Ray has scheduled the actor."""
        try:
            result: Result = ray.get(self.handle.run.remote(work, *args))
        except RayTaskError:
            raise
        except (RayError, ConnectionError) as error:
            raise WorkerDiedError(cause_of(error)) from None
        if isinstance(result, VenireError):
            raise result
        return result


class WorkerPool:
    """Actors are started on demand, and end with the last open model, which frees the GPUs."""

    def __init__(self) -> None:
        self.slots = worker_slots(ray.nodes())
        if not self.slots:
            fix = "Wait until its worker nodes are up: `ray status` lists them."
            raise StoppedError("The cluster has no GPU and no CPU to offer.", WHERE, fix)
        self.has_gpus = "num_gpus" in self.slots[0]
        self.concurrency = CALLS_PER_WORKER * len(self.slots)
        self.left_out: dict[int, str] = {}  # by slot, why
        self._replies: Counter[tuple[str, int]] = Counter()  # by node and slot
        self._deaths = self._open_models = 0
        self._actors: dict[int, Actor] = {}
        self._class = ray.remote(Worker)
        self._lock = Lock()

    @property
    def description(self) -> str:
        if self.has_gpus:
            return pluralize(len(self.slots), "GPU")
        return f"{pluralize(len(self.slots), 'machine')} without a GPU"

    def acquire(self) -> None:
        """Count a model as open, until `release`."""
        with self._lock:
            self._open_models += 1

    def release(self) -> None:
        if self._open_models > 1:
            self._open_models -= 1
        else:
            self.shutdown()

    def shutdown(self) -> None:
        with self._lock:
            self._open_models = 0
            while self._actors:
                _kill(self._actors.popitem()[1])

    def actor(self, slot: int) -> Actor:
        with self._lock:
            if not self._open_models:
                raise WorkerDiedError("The run has ended.")
            if slot not in self._actors:
                # Twice the threads: an editor and its verifier are open together.
                options = {"max_concurrency": 2 * CALLS_PER_WORKER, **self.slots[slot]}
                self._actors[slot] = Actor(slot, self._class.options(**options).remote())
            return self._actors[slot]

    def remove(self, actor: Actor) -> None:
        """Free a dead actor's slot. Each open model reports the death, which counts once."""
        with self._lock:
            if self._actors.get(actor.slot) is actor:
                self._deaths += 1
                _kill(self._actors.pop(actor.slot))

    def count_reply(self, actor: Actor, node: str) -> None:
        with self._lock:
            self._replies[node, actor.slot] += 1

    def notes(self) -> list[str]:
        nodes, slots = ({key[part] for key in self._replies} for part in (0, 1))
        notes = [
            f"On Ray, {len(slots):,} of {pluralize(len(self.slots), 'worker')} on "
            f"{pluralize(len(nodes), 'node')} answered {pluralize(self._replies.total(), 'call')}."
        ]
        if self._deaths:
            notes.append(f"Workers that died: {self._deaths:,}. Their calls were sent again.")
        reasons = Counter(self.left_out.values()).items()
        return notes + [f"{pluralize(n, 'worker')} left out: {why}" for why, n in reasons]


def worker_slots(nodes: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """The Ray options of each worker: the resources that it asks for."""
    resources = {node["NodeID"]: node["Resources"] for node in nodes if node["Alive"]}
    if gpus := sum(int(available.get("GPU", 0)) for available in resources.values()):
        return [{"num_gpus": 1, "num_cpus": 0}] * gpus
    return [
        {"num_cpus": cpus, "scheduling_strategy": NodeAffinitySchedulingStrategy(node, soft=True)}
        for node, available in resources.items()
        if (cpus := int(available.get("CPU", 0)))
    ]


def _kill(actor: Actor) -> None:
    with suppress(RayError, ConnectionError):
        ray.kill(actor.handle)
