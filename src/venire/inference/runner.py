"""Sends calls side by side, within a rate and a budget, and keeps every answer."""

import sys
from collections import Counter, deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from math import inf
from queue import Empty, SimpleQueue
from threading import Thread
from time import monotonic
from typing import Generic

from venire._util.errors import StoppedError, VenireError
from venire._util.text import abbreviate_list, pluralize
from venire.inference.call import Call, Task
from venire.inference.rate_limiter import RateLimiter, backoff
from venire.providers.errors import BusyError, LostError
from venire.workspace.call_ledger import CallLedger

MOST_BUSY = 8  # times that a call is turned away while no other is answered
MOST_LOST = 3  # times that one call goes unanswered
MOST_SILENT = 6  # calls that go unanswered while no other is answered
LONGEST_WAIT_SECONDS = 600

TRY_LATER = "Run the same command again later. Nothing that was answered is bought again."
_WAKE_SECONDS = 0.5  # on Windows, Ctrl-C does not end a wait


@dataclass(frozen=True)
class Service(Generic[Task]):
    """The far end of the calls. Both functions run in worker threads."""

    send: Callable[[Task], bytes]
    cost: Callable[[bytes], float | None]  # of a raw reply
    concurrency: int = 1
    requests_per_minute: float | None = None


def run_calls(
    calls: Iterable[Call[Task]],
    follow_up: Callable[[Call[Task]], Iterable[Call[Task]]],
    service: Service[Task],
    account: CallLedger,
) -> StoppedError | None:
    """Get an answer to every call that has none, or say what stopped that.

    `follow_up` runs in this thread after each answer, and gives the calls that the answer leads
    to. Those go first, so that a stop leaves little half done. Whatever ends the run, the calls
    in flight are waited for.
    """
    run = _CallRunner(follow_up, service, account)
    run.waiting.extend(run.new(calls))
    try:
        run.work()
    except BaseException as error:
        run.land(interrupted=isinstance(error, KeyboardInterrupt))
        raise
    return run.stopped or run.unanswered()


@dataclass
class InFlightCall(Generic[Task]):
    call: Call[Task]
    sent_at: float
    reply: str | None = None
    usd: float | None = None
    error: Exception | None = None


class _CallRunner(Generic[Task]):
    def __init__(
        self,
        follow_up: Callable[[Call[Task]], Iterable[Call[Task]]],
        service: Service[Task],
        account: CallLedger,
    ) -> None:
        self.follow_up, self.service, self.account = follow_up, service, account
        self.pace = RateLimiter(service.requests_per_minute)
        self.seen: set[str] = set()
        self.waiting: deque[Call[Task]] = deque()
        self.resting: list[tuple[float, Call[Task]]] = []  # each until a time
        self.flying: dict[str, Thread] = {}
        self.landed: SimpleQueue[InFlightCall[Task]] = SimpleQueue()
        self.busy: Counter[str] = Counter()
        self.lost: Counter[str] = Counter()
        self.silent = 0
        self.last_answer = -inf
        self.given_up: dict[str, str] = {}
        self.stopped: StoppedError | None = None

    def new(self, calls: Iterable[Call[Task]]) -> list[Call[Task]]:
        fresh = {call.key: call for call in calls if call.key not in self.seen}
        self.seen.update(fresh)
        return [call for key, call in fresh.items() if not self.account.answered(key)]

    def work(self) -> None:
        while True:
            wake = self.dispatch()
            if not self.flying and (self.stopped or not (self.waiting or self.resting)):
                return
            try:
                flight = self.landed.get(timeout=min(max(wake - monotonic(), 0), _WAKE_SECONDS))
            except Empty:
                continue
            self.book(flight)
            self.react(flight)

    def dispatch(self) -> float:
        """Send whatever may go now. Returns when to look again."""
        if self.stopped:
            return inf
        now = monotonic()
        self.waiting.extendleft(call for until, call in self.resting if until <= now)
        self.resting = [(until, call) for until, call in self.resting if until > now]
        wake = min((until for until, _ in self.resting), default=inf)
        while self.waiting and len(self.flying) < self.service.concurrency:
            call = self.waiting[0]
            if not self.account.affords(call.at_most_usd):
                # Those in flight may yet cost less than was set aside for them.
                if not self.flying:
                    self.stopped = self.account.out_of_budget(call.at_most_usd)
                break
            if (ready := self.pace.ready_at()) > (now := monotonic()):
                return min(wake, ready)
            self.account.reserve(call.key, call.at_most_usd)
            self.pace.sent(now)
            # A daemon, so that a second Ctrl-C need not wait for it.
            thread = Thread(target=self.fly, args=(InFlightCall(call, now),), daemon=True)
            self.flying[self.waiting.popleft().key] = thread
            thread.start()
        return wake

    def fly(self, flight: InFlightCall[Task]) -> None:
        try:
            raw = self.service.send(flight.call.task)
            flight.reply = self.account.store(flight.call.key, raw)
            flight.usd = self.service.cost(raw)
        except Exception as error:
            flight.error = error
        self.landed.put(flight)

    def book(self, flight: InFlightCall[Task]) -> None:
        key = flight.call.key
        del self.flying[key]
        if flight.reply:
            self.account.settle(key, flight.reply, flight.usd)
        elif isinstance(flight.error, BusyError | VenireError):
            self.account.release(key)

    def react(self, flight: InFlightCall[Task]) -> None:
        match flight.error:
            case None:
                self.last_answer, self.silent = monotonic(), 0
                self.busy.clear()
                self.pace.answered()
                self.waiting.extendleft(reversed(self.new(self.follow_up(flight.call))))
            case BusyError() as busy:
                self.turned_away(flight, busy)
            case LostError() as lost:
                self.went_missing(flight, lost)
            case StoppedError() as stop:
                named = StoppedError(stop.what, stop.where or flight.call.name, stop.fix)
                self.stopped = self.stopped or named
            case error:
                raise error

    def turned_away(self, flight: InFlightCall[Task], busy: BusyError) -> None:
        call, now = flight.call, monotonic()
        self.busy[call.key] += 1
        wait = backoff(self.busy[call.key]) if busy.wait is None else busy.wait
        if wait > LONGEST_WAIT_SECONDS:
            self.stop(f"The service asks for a pause of {pluralize(wait / 60, 'minute')}: {busy}")
        elif self.busy[call.key] >= MOST_BUSY:
            self.stop(f"The service turned {call.name} away {MOST_BUSY} times: {busy}")
        if busy.too_fast:
            self.pace.too_fast(flight.sent_at, now, wait)
        self.resting.append((now + wait, call))

    def went_missing(self, flight: InFlightCall[Task], lost: LostError) -> None:
        call = flight.call
        self.lost[call.key] += 1
        self.silent += flight.sent_at > self.last_answer
        if self.silent >= MOST_SILENT:
            self.stop(f"{MOST_SILENT} calls in a row got no answer, and count as spent: {lost}")
        elif self.lost[call.key] >= MOST_LOST:
            self.given_up[call.name] = str(lost)
        else:
            self.resting.append((monotonic() + backoff(self.lost[call.key]), call))

    def stop(self, what: str) -> None:
        self.stopped = self.stopped or StoppedError(what, fix=TRY_LATER)

    def unanswered(self) -> StoppedError | None:
        if not self.given_up:
            return None
        names, reason = abbreviate_list(list(self.given_up)), next(iter(self.given_up.values()))
        what = f"No answer came for {names} in {MOST_LOST} tries, which count as spent: {reason}"
        return StoppedError(what, fix=TRY_LATER)

    def land(self, interrupted: bool) -> None:
        """Wait for the calls in flight, which are paid for, and send no more."""
        threads = [thread for thread in self.flying.values() if thread.is_alive()]
        if threads and interrupted:
            waiting = f"Waiting for {pluralize(len(threads), 'call')} in flight."
            print(waiting, "Press Ctrl-C again to give up their answers.", file=sys.stderr)
        try:
            for thread in threads:
                while thread.is_alive():
                    thread.join(_WAKE_SECONDS)
        finally:
            while not self.landed.empty():
                self.book(self.landed.get())
