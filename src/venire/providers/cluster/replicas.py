"""One model, kept loaded on every worker. A call goes to whichever has the least to do."""

import sys
import uuid
from dataclasses import dataclass, replace
from importlib.metadata import version
from threading import Condition, Thread
from time import monotonic
from typing import Generic

from ray.exceptions import RayTaskError

from venire._util.errors import InputError, StoppedError, VenireError
from venire._util.text import pluralize
from venire.providers.cluster import worker
from venire.providers.cluster.connection import WHERE, cause_of
from venire.providers.cluster.copies import Copies
from venire.providers.cluster.worker_pool import CALLS_PER_WORKER, Actor, DiedError, WorkerPool
from venire.providers.local.packed import Packed, Task
from venire.providers.local.weights import LocalFolder

MOST_FAULTS = 3  # under one call, or deaths of one seat's workers with no answer in between
WAIT_SECONDS = 180  # for a place, while no worker has one

_WAKE_SECONDS = 0.5
_AGAIN = "Then run the same command again. Every answer so far is kept."


@dataclass(eq=False)
class _Replica:
    actor: Actor
    node: str
    calls: int = 0  # in flight
    has_answered: bool = False
    end: Exception | None = None  # its death, or the error of a call


class Replicas(Generic[Task]):
    """Each seat has a thread that loads the model there, and again whenever the worker dies."""

    def __init__(self, crew: WorkerPool, packed: Packed[Task]) -> None:
        self._crew, self._packed, self._name = crew, packed, uuid.uuid4().hex
        print(f"Loading {packed.weights.name} on {crew.size}.", file=sys.stderr)
        self._copies = Copies(packed.weights) if isinstance(packed.weights, LocalFolder) else None
        self._changed = Condition()
        self._ready: list[_Replica] = []
        self._placed: set[int] = set()  # the seats whose worker is loading or ready
        self._last_placed = monotonic()
        self._failures: list[Exception] = []  # one for each seat that was given up
        self._closed = False
        crew.opened()
        try:
            for seat in range(len(crew.seats)):
                Thread(target=self._keep, args=(seat,), daemon=True).start()
            self._give_back(self._take())
        except BaseException:
            self.close()
            raise

    def send(self, task: Task) -> bytes:
        """A call that fails is sent to another worker, since the fault may be one card's."""
        faults: list[Exception] = []
        while len(faults) < MOST_FAULTS:
            replica, sent = self._take(), False
            try:
                if faults:  # workers that died with the last one are not this call's fault
                    replica.actor.run(worker.about)
                sent = True
                raw = replica.actor.run(worker.send, self._name, task)
            except (DiedError, VenireError, RayTaskError) as fault:
                replica.end = fault
                faults += [fault] if sent else []
            else:
                replica.has_answered = True
                self._crew.answered(replica.actor, replica.node)
                return raw
            finally:
                self._give_back(replica)
        if errors := [fault for fault in faults if not isinstance(fault, DiedError)]:
            raise _explained(errors[0])
        what = f"{MOST_FAULTS} workers died under one call: {faults[-1]}"
        raise StoppedError(what, fix=f"Give the workers more memory. {_AGAIN}")

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        self._crew.closed()

    def _take(self) -> _Replica:
        with self._changed:
            while not self._closed and len(self._failures) < len(self._crew.seats):
                free = [r for r in self._ready if r.calls < CALLS_PER_WORKER and not r.end]
                if free:
                    replica = min(free, key=lambda one: one.calls)
                    replica.calls += 1
                    return replica
                if not self._placed and monotonic() - self._last_placed > WAIT_SECONDS:
                    break
                self._changed.wait(_WAKE_SECONDS)
        if self._failures:
            raise _explained(self._failures[0])
        what = f"The cluster has had no place for a worker for {pluralize(WAIT_SECONDS, 'second')}."
        raise StoppedError(what, WHERE, f"See with `ray status` what is up and free. {_AGAIN}")

    def _give_back(self, replica: _Replica) -> None:
        with self._changed:
            replica.calls -= 1
            self._changed.notify_all()

    def _keep(self, seat: int) -> None:
        try:
            self._serve_and_revive(seat)
        except Exception as error:  # raised in the main thread, if no other seat does better
            if not self._closed:
                told = isinstance(error, VenireError)
                self._crew.left_out[seat] = error.args[0] if told else cause_of(error)
            with self._changed:
                self._failures.append(error)
                self._changed.notify_all()

    def _serve_and_revive(self, seat: int) -> None:
        deaths = 0
        while not self._closed:
            actor, replica = self._crew.actor(seat), None
            try:
                replica = self._load(actor)
                self._offer(replica)
            except DiedError as death:
                self._crew.bury(actor)
                deaths = 1 if replica and replica.has_answered else deaths + 1
                if deaths == MOST_FAULTS:
                    what = f"A worker died {MOST_FAULTS} times in a row: {death}"
                    fix = f"Check that each machine has venire, and memory for the model. {_AGAIN}"
                    raise StoppedError(what, WHERE, fix) from None
            finally:
                with self._changed:
                    self._placed.discard(seat)
                    self._last_placed = monotonic()

    def _load(self, actor: Actor) -> _Replica:
        about = actor.run(worker.about)
        with self._changed:
            self._placed.add(actor.seat)
        if about.venire != (own := version("venire")):
            what = f"A worker has venire {about.venire}, and this machine has {own}."
            raise InputError(what, about.host, "Install the same version everywhere.")
        packed = self._packed
        if self._copies:
            packed = replace(packed, weights=self._copies.on(actor, about.node))
        try:
            actor.run(worker.load, self._name, packed)
        except VenireError as error:
            where = f"{error.where}, on {about.host}" if error.where else about.host
            raise type(error)(error.what, where, error.fix) from None
        if self._crew.has_gpus and actor.run(worker.torch_lacks_gpu):
            print(f"PyTorch finds no GPU on {about.host}, and uses its CPU.", file=sys.stderr)
        return _Replica(actor, about.node)

    def _offer(self, replica: _Replica) -> None:
        """Let calls go to a replica until it dies or fails, or the model is closed."""
        with self._changed:
            self._ready.append(replica)
            self._changed.notify_all()
            self._changed.wait_for(lambda: self._closed or replica.end)
            self._ready.remove(replica)
        if replica.end:
            raise replica.end


def _explained(fault: Exception) -> Exception:
    if isinstance(fault, RayTaskError):
        return StoppedError(f"The workers fail: {cause_of(fault)}", WHERE, _AGAIN)
    return fault
