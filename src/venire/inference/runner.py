"""Sends calls concurrently, within a rate limit and a budget, and stores every reply."""

import sys
from collections import Counter, deque
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from math import inf
from queue import Empty, SimpleQueue
from random import Random
from threading import Thread
from time import monotonic
from typing import Generic, TypeVar

from venire._util.errors import StoppedError, VenireError
from venire._util.text import abbreviate_list, pluralize
from venire.inference.rate_limiter import RateLimiter, backoff
from venire.inference.rejections import RejectedCall, Rejections
from venire.providers.errors import BusyError, LostError, RejectedError
from venire.workspace.call_ledger import CallLedger

MAX_BUSY = 8  # times that a call is refused as busy while no other is answered
MAX_LOST = 3  # times that one call goes unanswered
MAX_SILENT = 6  # calls that go unanswered while no other is answered
MAX_WAIT_SECONDS = 600

TRY_LATER = "Run the same command again later. Nothing that was answered is bought again."
_WAKE_SECONDS = 0.5  # on Windows, Ctrl-C does not end a wait


Request = TypeVar("Request")


@dataclass(frozen=True)
class Call(Generic[Request]):
    """A priced model call, as the runner and batch jobs take it."""

    key: str  # hash of all that shapes the answer
    request: Request
    at_most_usd: float
    name: str  # for messages
    load: Callable[[], Request] | None = None  # gives what is sent, if `request` lacks a part
    kind: str = "call"  # a service may reject all calls of one kind, such as edits

    def loaded(self) -> Request:
        return self.load() if self.load else self.request


# Takes a call that has just been answered, and gives the calls that its answer leads to.
FollowUp = Callable[[Call[Request]], Iterable[Call[Request]]]


@dataclass(frozen=True)
class Service(Generic[Request]):
    """An open model, with its limits. Both functions run in worker threads."""

    send: Callable[[Request], bytes]
    cost: Callable[[bytes], float | None]  # of a raw reply
    concurrency: int = 1
    requests_per_minute: float | None = None


def run_calls(
    calls: Iterable[Call[Request]],
    follow_up: FollowUp[Request],
    service: Service[Request],
    ledger: CallLedger,
    answered_before: bool = False,
) -> StoppedError | None:
    """Send every call that has no stored answer. Returns why the run stopped early, if it did.

    `follow_up` runs in this thread after each answer, and gives the calls that the answer leads
    to. Those go first, so that a stop leaves little half done. Whatever ends the run, the calls
    in flight are waited for. With `answered_before`, an earlier run got answers as it is set up.
    """
    runner = _CallRunner(follow_up, service, ledger, Rejections(ledger, answered_before))
    runner.queue.extend(runner.unseen(calls))
    try:
        runner.run()
    except BaseException as error:
        runner.drain(interrupted=isinstance(error, KeyboardInterrupt))
        raise
    return runner.stopped or runner.given_up_error() or runner.rejections.error(finished=True)


@dataclass
class InFlightCall(Generic[Request]):
    call: Call[Request]
    sent_at: float
    reply: str | None = None  # the hash of its stored file
    usd: float | None = None
    error: BaseException | None = None
    reached_service: bool = False

    @property
    def free(self) -> bool:
        """Whether it ended in a way that cannot have been charged."""
        turned_away = isinstance(self.error, BusyError | RejectedError | VenireError)
        return not self.reply and (turned_away or not self.reached_service)


class _CallRunner(Generic[Request]):
    def __init__(
        self,
        follow_up: FollowUp[Request],
        service: Service[Request],
        ledger: CallLedger,
        rejections: Rejections,
    ) -> None:
        self.follow_up, self.service, self.ledger = follow_up, service, ledger
        self.limiter = RateLimiter(service.requests_per_minute)
        self.rejections, self.rng = rejections, Random(0)
        self.seen: set[str] = set()
        self.unanswered: dict[str, Call[Request]] = {}  # only these, since one may hold an image
        self.queue: deque[Call[Request]] = deque()
        self.retries: list[tuple[float, Call[Request]]] = []  # each with the time when it is due
        self.reserved: deque[InFlightCall[Request]] = deque()  # and not yet sent
        self.in_flight: dict[str, Thread] = {}
        self.completed: SimpleQueue[InFlightCall[Request]] = SimpleQueue()
        self.ended: list[InFlightCall[Request]] = []  # until settled, in case of a Ctrl-C
        self.busy_counts: Counter[str] = Counter()
        self.lost_counts: Counter[str] = Counter()
        self.lost_in_a_row = 0
        self.last_answer = -inf
        self.given_up: dict[str, str] = {}
        self.stopped: StoppedError | None = None

    def unseen(self, calls: Iterable[Call[Request]]) -> list[Call[Request]]:
        fresh = {call.key: call for call in calls if call.key not in self.seen}
        self.seen.update(fresh)
        needed = {key: call for key, call in fresh.items() if not self.ledger.answered(key)}
        self.unanswered |= needed
        return list(needed.values())

    def run(self) -> None:
        while True:
            wake = self.dispatch()
            if not self.in_flight and (self.stopped or not (self.queue or self.retries)):
                if self.stopped or not self.resume(self.rejections.on_empty_queue()):
                    return
                continue
            for sent in self.collect(min(max(wake - monotonic(), 0), _WAKE_SECONDS)):
                self.handle(sent)

    def dispatch(self) -> float:
        """Send whatever may go now. Returns when to look again."""
        if self.stopped:
            return inf
        # One commit for all: a fast server answers sooner than a disk syncs.
        with self.ledger.workspace.transaction():
            wake = self.reserve_next()
        while self.reserved:
            sent = self.reserved.popleft()
            # A daemon, so that a second Ctrl-C need not wait for it.
            self.in_flight[sent.call.key] = Thread(target=self.send, args=(sent,), daemon=True)
            self.in_flight[sent.call.key].start()
        return wake

    def reserve_next(self) -> float:
        """Move the calls that may go now from `queue` to `reserved`. Returns when more may."""
        now = monotonic()
        self.queue.extendleft(call for due, call in self.retries if due <= now)
        self.retries = [(due, call) for due, call in self.retries if due > now]
        wake = min((due for due, _ in self.retries), default=inf)
        while self.queue:
            if (under_way := len(self.in_flight) + len(self.reserved)) >= self.service.concurrency:
                break
            if suspect := self.rejections.suspect:
                if under_way:
                    break
                self.pick_trial(suspect)
            call = self.queue[0]
            if not self.ledger.affords(call.at_most_usd):
                # Those in flight may yet cost less than was reserved for them.
                if not under_way:
                    self.stopped = self.ledger.out_of_budget(call.at_most_usd)
                break
            if (ready := self.limiter.ready_at()) > (now := monotonic()):
                return min(wake, ready)
            self.ledger.reserve(call.key, call.at_most_usd)
            self.reserved.append(InFlightCall(self.queue.popleft(), now))
            self.limiter.sent(now)
            if suspect == call.kind:
                self.rejections.on_trial(call.kind)
        return wake

    def pick_trial(self, kind: str) -> None:
        """Put a call of this kind first: at random, since neighbours often share a bad image."""
        failing = {call.name for call in self.rejections.in_doubt}
        places = [at for at, call in enumerate(self.queue) if call.kind == kind]
        others = [at for at, c in enumerate(self.queue) if c.kind == kind and c.name not in failing]
        if places:
            self.queue.appendleft(self.queue[at := self.rng.choice(others or places)])
            del self.queue[at + 1]

    def send(self, sent: InFlightCall[Request]) -> None:
        call = sent.call
        try:
            request = call.loaded()
            sent.reached_service = True
            raw = self.service.send(request)
            sent.reply = self.ledger.store(call.key, raw)
            sent.usd = self.service.cost(raw)
        except BaseException as error:  # or the run would wait for this thread forever
            sent.error = error
        self.completed.put(sent)

    def collect(self, timeout: float = 0) -> list[InFlightCall[Request]]:
        """Take all calls that have ended, and settle them. A lost one keeps its reservation."""
        with suppress(Empty):
            self.ended.append(self.completed.get(timeout=timeout))
            while True:
                self.ended.append(self.completed.get_nowait())
        self.ledger.settle({one.call.key: (one.reply, one.usd) for one in self.ended if one.reply})
        for sent in self.ended:
            if self.in_flight.pop(sent.call.key, None) and sent.free:
                self.ledger.release(sent.call.key)
        ended, self.ended = self.ended, []
        return ended

    def handle(self, sent: InFlightCall[Request]) -> None:
        call = sent.call
        match sent.error:
            case None:
                self.last_answer, self.lost_in_a_row = monotonic(), 0
                self.busy_counts.clear()
                self.limiter.answered()
                self.resume([*self.rejections.on_answer(call.kind, sent.sent_at), call.key])
            case RejectedError() as error:
                rejected = RejectedCall(call.key, call.name, call.kind, sent.sent_at, error)
                self.resume(self.rejections.on_rejection(rejected))
                self.stopped = self.stopped or self.rejections.error(finished=False)
            case BusyError() as busy:
                self.on_busy(sent, busy)
            case LostError() as lost:
                self.on_lost(sent, lost)
            case StoppedError() as stop:
                named = StoppedError(stop.what, stop.where or call.name, stop.fix)
                self.stopped = self.stopped or named
            case error:
                raise error

    def resume(self, keys: Sequence[str]) -> bool:
        """Queue the follow-ups of these answered calls. Returns whether there was such a call."""
        for key in keys:
            self.queue.extendleft(reversed(self.unseen(self.follow_up(self.unanswered.pop(key)))))
        return bool(keys)

    def on_busy(self, sent: InFlightCall[Request], busy: BusyError) -> None:
        call, now = sent.call, monotonic()
        self.busy_counts[call.key] += 1
        wait = backoff(self.busy_counts[call.key]) if busy.wait is None else busy.wait
        if wait > MAX_WAIT_SECONDS:
            self.stop(f"The service asks for a pause of {pluralize(wait / 60, 'minute')}: {busy}")
        elif self.busy_counts[call.key] >= MAX_BUSY:
            self.stop(f"The service turned {call.name} away {MAX_BUSY} times: {busy}")
        if busy.too_fast:
            self.limiter.too_fast(sent.sent_at, now, wait)
        self.retries.append((now + wait, call))

    def on_lost(self, sent: InFlightCall[Request], lost: LostError) -> None:
        call = sent.call
        self.lost_counts[call.key] += 1
        self.lost_in_a_row += sent.sent_at > self.last_answer
        if self.lost_in_a_row >= MAX_SILENT:
            self.stop(f"{MAX_SILENT} calls in a row got no answer, and count as spent: {lost}")
        elif self.lost_counts[call.key] >= MAX_LOST:
            self.given_up[call.name] = str(lost)
        else:
            self.retries.append((monotonic() + backoff(self.lost_counts[call.key]), call))

    def stop(self, what: str) -> None:
        self.stopped = self.stopped or StoppedError(what, fix=TRY_LATER)

    def given_up_error(self) -> StoppedError | None:
        if not self.given_up:
            return None
        names, reason = abbreviate_list(list(self.given_up)), next(iter(self.given_up.values()))
        what = f"No answer came for {names} in {MAX_LOST} tries, which count as spent: {reason}"
        return StoppedError(what, fix=TRY_LATER)

    def drain(self, interrupted: bool) -> None:
        """Wait for the calls in flight, which are paid for, and send no more."""
        threads = [thread for thread in self.in_flight.values() if thread.is_alive()]
        if threads and interrupted:
            waiting = f"Waiting for {pluralize(len(threads), 'call')} in flight."
            print(waiting, "Press Ctrl-C again to give up their answers.", file=sys.stderr)
        try:
            for thread in threads:
                while thread.is_alive():
                    thread.join(_WAKE_SECONDS)
        finally:
            self.collect()
            for unsent in self.reserved:
                self.ledger.release(unsent.call.key)
