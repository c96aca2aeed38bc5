"""One model, loaded on every worker, with least-loaded routing and failover.

Ray's own `max_task_retries` resends a call to the same actor, and an actor that Ray restarts has
lost its model, so both are handled here.
"""

import socket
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
from venire.providers.cluster.model_transfer import ModelTransfer
from venire.providers.cluster.worker_pool import (
    CALLS_PER_WORKER,
    Actor,
    WorkerDiedError,
    WorkerPool,
)
from venire.providers.local.portable import PortableModel, Task
from venire.providers.local.weights import LocalFolder

MAX_FAILURES = 3  # under one call, or deaths of one slot's workers with no answer in between
WAIT_SECONDS = 180  # for Ray to schedule a worker, while none is running

_WAKE_SECONDS = 0.5
_AGAIN = "Then run the same command again. Every answer so far is kept."


@dataclass(eq=False)
class _Replica:
    actor: Actor
    node: str
    calls: int = 0  # in flight
    has_answered: bool = False
    error: Exception | None = None  # its death, or the error of a call


class Replicas(Generic[Task]):
    """Each slot has a thread that loads the model there, and again whenever the worker dies."""

    def __init__(self, pool: WorkerPool, portable: PortableModel[Task]) -> None:
        self._pool, self._portable, self._name = pool, portable, uuid.uuid4().hex
        print(f"Loading {portable.weights.name} on {pool.description}.", file=sys.stderr)
        weights = portable.weights
        self._transfer = ModelTransfer(weights) if isinstance(weights, LocalFolder) else None
        self._changed = Condition()
        self._ready: list[_Replica] = []
        self._scheduled: set[int] = set()  # the slots whose worker is loading or ready
        self._last_scheduled = monotonic()
        self._slot_errors: list[Exception] = []  # one for each slot that was given up
        self._closed = False
        pool.acquire()
        try:
            for slot in range(len(pool.slots)):
                Thread(target=self._run_slot, args=(slot,), daemon=True).start()
            self._check_in(self._check_out())
        except BaseException:
            self.close()
            raise

    def send(self, task: Task) -> bytes:
        """Run a call. One that fails goes to another worker, since one GPU may be at fault."""
        failures: list[Exception] = []
        while len(failures) < MAX_FAILURES:
            replica, sent = self._check_out(), False
            try:
                if failures:  # workers that died with the last one are not this call's fault
                    replica.actor.run(worker.node_id)
                sent = True
                raw = replica.actor.run(worker.send, self._name, task)
            except (WorkerDiedError, VenireError, RayTaskError) as failure:
                replica.error = failure
                failures += [failure] if sent else []
            else:
                replica.has_answered = True
                self._pool.count_reply(replica.actor, replica.node)
                return raw
            finally:
                self._check_in(replica)
        if errors := [failure for failure in failures if not isinstance(failure, WorkerDiedError)]:
            raise _as_user_error(errors[0])
        what = f"{MAX_FAILURES} workers died under one call: {failures[-1]}"
        raise StoppedError(what, fix=f"Give the workers more memory. {_AGAIN}")

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        self._pool.release()

    def _check_out(self) -> _Replica:
        """Wait for a replica with room for a call, and take the one with the fewest."""
        with self._changed:
            while not self._closed and len(self._slot_errors) < len(self._pool.slots):
                free = [r for r in self._ready if r.calls < CALLS_PER_WORKER and not r.error]
                if free:
                    replica = min(free, key=lambda one: one.calls)
                    replica.calls += 1
                    return replica
                if not self._scheduled and monotonic() - self._last_scheduled > WAIT_SECONDS:
                    break
                self._changed.wait(_WAKE_SECONDS)
        if self._slot_errors:
            raise _as_user_error(self._slot_errors[0])
        what = f"The cluster has had no place for a worker for {pluralize(WAIT_SECONDS, 'second')}."
        raise StoppedError(what, WHERE, f"See with `ray status` what is up and free. {_AGAIN}")

    def _check_in(self, replica: _Replica) -> None:
        with self._changed:
            replica.calls -= 1
            self._changed.notify_all()

    def _run_slot(self, slot: int) -> None:
        try:
            self._serve_with_restarts(slot)
        except Exception as error:  # raised in the caller's thread, if every slot fails
            if not self._closed:
                for_user = isinstance(error, VenireError)
                self._pool.left_out[slot] = error.args[0] if for_user else cause_of(error)
            with self._changed:
                self._slot_errors.append(error)
                self._changed.notify_all()

    def _serve_with_restarts(self, slot: int) -> None:
        deaths = 0
        while not self._closed:
            actor, replica = self._pool.actor(slot), None
            try:
                replica = self._load(actor)
                self._serve(replica)
            except WorkerDiedError as death:
                self._pool.remove(actor)
                deaths = 1 if replica and replica.has_answered else deaths + 1
                if deaths == MAX_FAILURES:
                    what = f"A worker died {MAX_FAILURES} times in a row: {death}"
                    fix = f"Check that each machine has venire, and memory for the model. {_AGAIN}"
                    raise StoppedError(what, WHERE, fix) from None
            finally:
                with self._changed:
                    self._scheduled.discard(slot)
                    self._last_scheduled = monotonic()

    def _load(self, actor: Actor) -> _Replica:
        # Until the versions are known to match, only standard library functions are sent.
        host = actor.run(socket.gethostname)
        with self._changed:
            self._scheduled.add(actor.slot)
        if (theirs := actor.run(version, "venire")) != (own := version("venire")):
            what = f"A worker has venire {theirs}, and this machine has {own}."
            raise InputError(what, host, "Install the same version everywhere.")
        portable, node = self._portable, actor.run(worker.node_id)
        if self._transfer:
            portable = replace(portable, weights=self._transfer.ensure_on(actor, node))
        try:
            actor.run(worker.load, self._name, portable)
        except VenireError as error:
            where = f"{error.where}, on {host}" if error.where else host
            raise type(error)(error.what, where, error.fix) from None
        if self._pool.has_gpus and actor.run(worker.torch_lacks_gpu):
            print(f"PyTorch finds no GPU on {host}, and uses its CPU.", file=sys.stderr)
        return _Replica(actor, node)

    def _serve(self, replica: _Replica) -> None:
        """Let calls go to a replica until it dies or fails, or the model is closed."""
        with self._changed:
            self._ready.append(replica)
            self._changed.notify_all()
            self._changed.wait_for(lambda: self._closed or replica.error)
            self._ready.remove(replica)
        if replica.error:
            raise replica.error


def _as_user_error(failure: Exception) -> Exception:
    if isinstance(failure, RayTaskError):
        return StoppedError(f"The workers fail: {cause_of(failure)}", WHERE, _AGAIN)
    return failure
