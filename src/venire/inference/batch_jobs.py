"""Sends image calls as batch jobs, which keep running at the service between commands."""

import uuid
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from time import sleep
from typing import TypeVar

from tenacity import RetryCallState, Retrying, retry_if_exception_type

from venire._util.errors import StoppedError, VenireError
from venire._util.text import abbreviate_list
from venire.inference.rate_limiter import backoff
from venire.inference.rejections import RejectedCall, Rejections
from venire.inference.runner import MAX_BUSY, MAX_LOST, MAX_WAIT_SECONDS, TRY_LATER, Call, FollowUp
from venire.providers.errors import BusyError, GoneError, LostError, RejectedError
from venire.providers.images import BatchProvider, ImageRequest, ImageResult
from venire.workspace.call_ledger import CallLedger
from venire.workspace.records.calls import BATCH_JOBS, BatchJob
from venire.workspace.store import Workspace

# A job travels as one request of under 20 MB, in base64, and its images come back in one reply.
MAX_BYTES = 14_000_000
MAX_CALLS = 50
MAX_REPLY_BYTES = 100_000_000

Result = TypeVar("Result")
_Call = Call[ImageRequest]


def open_jobs(workspace: Workspace) -> dict[str, BatchJob]:
    """The jobs whose answers are not in yet, by label."""
    return {label: job for label, job in workspace.records(BATCH_JOBS).items() if job}


class BatchRunner:
    """The batch jobs of one `model`. `cost` gives the price of a raw reply."""

    def __init__(
        self,
        model: str,
        provider: BatchProvider,
        reply_bytes: int,
        cost: Callable[[bytes], float | None],
        read: Callable[[bytes], ImageResult],
        ledger: CallLedger,
        answered_before: bool,
    ) -> None:
        self.read, self.rejections = read, Rejections(ledger, answered_before)
        self.model, self.provider, self.cost = model, provider, cost
        self.ledger, self.workspace = ledger, ledger.workspace
        jobs = open_jobs(self.workspace)
        self.jobs = {label: job for label, job in jobs.items() if job.service == model}
        self.tries: Counter[str] = Counter()
        self.refused: StoppedError | None = None
        self.stuck: dict[str, StoppedError] = {}  # by label, the jobs that cannot be fetched now
        self.max_calls = min(max(MAX_REPLY_BYTES // reply_bytes, 1), MAX_CALLS)

    def run(self, calls: Iterable[_Call], follow_up: FollowUp[ImageRequest]) -> StoppedError | None:
        """As `run_calls`. It also collects the jobs that earlier runs left open."""
        pending = {call.key: call for call in calls if not self.ledger.answered(call.key)}
        self.confirm()
        idle = 0
        while True:
            stopped = self.submit(list(pending.values()))
            if self.jobs.keys() - self.stuck:
                idle = 0 if self.collect(pending) else idle + 1
            elif stopped := next(iter(self.stuck.values()), stopped):
                return stopped
            elif not self.rejections.on_empty_queue():
                return self.rejections.error(finished=True)
            if idle:
                sleep(backoff(idle))
            for key in [key for key in pending if self.ledger.answered(key)]:
                pending |= {call.key: call for call in follow_up(pending.pop(key))}

    def confirm(self) -> None:
        """Ask whether the jobs exist that were sent without a reply."""
        for label, job in list(self.jobs.items()):
            if job.id:
                continue
            if found := _with_retries(partial(self.provider.find, label)):
                self.save(label, replace(job, id=found))
            else:  # a list can lag, so the job may run unseen: its charge stands
                self.forget(label)

    def submit(self, calls: list[_Call]) -> StoppedError | None:
        """Start jobs for the calls that are in none. Returns why some are left over."""
        while not self.refused:
            running = {key for job in self.jobs.values() for key in job.keys}
            running |= {call.key for call in self.rejections.in_doubt}
            left = [call for call in calls if call.key not in running]
            fresh = [call for call in left if self.tries[call.key] < MAX_LOST]
            if chosen := self.next_job(fresh):
                self.start(chosen)
            elif fresh:
                return self.ledger.out_of_budget(fresh[0].at_most_usd)
            elif left:
                names = abbreviate_list([call.name for call in left])
                what = f"{MAX_LOST} batch jobs in a row gave no answer for {names}."
                return StoppedError(what, fix=f"{TRY_LATER} `batch: false` shows the reason.")
            else:
                break
        return self.refused

    def next_job(self, calls: list[_Call]) -> list[_Call]:
        chosen: list[_Call] = []
        usd, size = 0.0, 0
        for call in calls[: self.max_calls]:
            request = call.loaded()
            usd += call.at_most_usd
            size += len(request.reference or b"") + len(request.prompt.encode())
            if not self.ledger.affords(usd) or (chosen and size > MAX_BYTES):
                break
            chosen.append(replace(call, request=request))
        return chosen

    def start(self, calls: list[_Call]) -> None:
        # The label is recorded first, so that the job can be found even if its id never arrives.
        label, keys = f"venire-{uuid.uuid4().hex}", [call.key for call in calls]
        self.tries.update(keys)
        with self.workspace.transaction():
            for call in calls:
                self.ledger.reserve(call.key, call.at_most_usd)
            self.save(label, BatchJob(self.model, keys))
        requests = {call.key: call.request for call in calls}
        try:
            job = _with_retries(partial(self.provider.submit, label, requests), (BusyError,))
        except LostError:
            sleep(backoff(MAX_LOST))
            self.confirm()
        except RejectedError as error:
            self.close(label)
            fix = "Check the generator's settings. `batch: false` names a faulty input."
            self.refused = StoppedError(f"The service rejects the batch job: {error}", fix=fix)
        except VenireError as error:
            self.close(label)
            if not isinstance(error, StoppedError):
                raise
            self.refused = error
        else:
            self.save(label, BatchJob(self.model, keys, job))

    def collect(self, pending: Mapping[str, _Call]) -> bool:
        """Store the replies of the jobs that have ended. Returns whether there was one."""
        before = len(self.jobs)
        for label, job in list(self.jobs.items()):
            assert job.id
            if label in self.stuck:
                continue
            try:
                replies = _with_retries(partial(self.provider.collect, job.id))
            except GoneError:
                self.on_gone(label)
                continue
            except (StoppedError, RejectedError) as error:
                stop = error if isinstance(error, StoppedError) else StoppedError(str(error))
                fix = f"{stop.fix or ''} To give this job up, delete it at the service."
                self.stuck[label] = StoppedError(stop.what, job.id, fix.strip())
                continue
            if replies is None:
                continue
            self.end(label, replies, pending)
        return len(self.jobs) < before

    def end(self, label: str, replies: Mapping[str, bytes], pending: Mapping[str, _Call]) -> None:
        rejected, answered = [], []
        for key in self.jobs[label].keys:
            if key not in replies or self.ledger.answered(key):
                continue
            raw, call = replies[key], pending.get(key)
            if (result := self.read(raw)).outcome != "turned_away":
                self.ledger.settle({key: (self.ledger.store(key, raw), self.cost(raw))})
                answered += [call.kind] if call else []
            elif call:
                error = RejectedError(result.detail)
                rejected.append(RejectedCall(key, call.name, call.kind, 0, error))
        self.close(label)  # first, since it refunds only the calls that are not recorded
        for one in rejected:
            self.rejections.on_rejection(one)
        for kind in answered:
            self.rejections.on_answer(kind, sent_at=1)

    def on_gone(self, label: str) -> None:
        """Give a job up, though not at the first miss: the key may just be another project's."""
        job = self.jobs[label]
        if job.missed:
            self.forget(label)
        else:
            self.save(label, replace(job, missed=True))
            self.stuck[label] = StoppedError(
                "The service does not know a batch job that an earlier run started.",
                where=job.id,
                fix="Use the key that started it. If the next run does not find it either, the "
                "job counts as spent and its calls are sent again.",
            )

    def forget(self, label: str) -> None:
        del self.jobs[label]
        self.workspace.put_records(BATCH_JOBS, {label: None})

    def close(self, label: str) -> None:
        """End a job, and refund the calls that it did not answer."""
        with self.workspace.transaction():
            for key in self.jobs[label].keys:
                if not self.ledger.answered(key):
                    self.ledger.release(key)
            self.forget(label)

    def save(self, label: str, job: BatchJob) -> None:
        self.jobs[label] = job
        self.workspace.put_records(BATCH_JOBS, {label: job})


def _with_retries(
    request: Callable[[], Result], transient: tuple[type[Exception], ...] = (BusyError, LostError)
) -> Result:
    retrying = Retrying(
        retry=retry_if_exception_type(transient),
        wait=_delay,
        stop=lambda at: at.attempt_number >= MAX_BUSY or at.upcoming_sleep > MAX_WAIT_SECONDS,
        reraise=True,
    )
    try:
        return retrying(request)
    except transient as error:
        raise StoppedError(f"The batch service is not available: {error}", fix=TRY_LATER) from None


def _delay(state: RetryCallState) -> float:
    error = state.outcome.exception() if state.outcome else None
    named = error.wait if isinstance(error, BusyError) else None
    return backoff(state.attempt_number) if named is None else named
