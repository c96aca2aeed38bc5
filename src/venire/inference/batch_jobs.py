"""Sends calls as batch jobs, which run on at the service while no command does."""

import uuid
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from time import sleep
from typing import Generic, TypeVar

from venire._util.errors import StoppedError, VenireError
from venire._util.text import abbreviate_list
from venire.inference.call import Call, Task
from venire.inference.rate_limiter import backoff
from venire.inference.runner import LONGEST_WAIT_SECONDS, MOST_BUSY, MOST_LOST, TRY_LATER
from venire.providers.errors import BusyError, GoneError, LostError
from venire.workspace.call_ledger import CallLedger
from venire.workspace.records.calls import BATCH_JOBS, BatchJob
from venire.workspace.store import Workspace

# A job travels as one request of under 20 MB, in base64, and its images come back in one reply.
MOST_BYTES = 14_000_000
MOST_CALLS = 50


Result = TypeVar("Result")


@dataclass(frozen=True)
class BatchService(Generic[Task]):
    name: str  # whose jobs these are
    submit: Callable[[str, Mapping[str, Task]], str]  # label and tasks by key -> job id
    find: Callable[[str], str | None]  # label -> job id
    collect: Callable[[str], Mapping[str, bytes] | None]  # job id -> replies, once it has ended
    cost: Callable[[bytes], float | None]


def open_jobs(workspace: Workspace) -> dict[str, BatchJob]:
    """The jobs whose answers are not in yet, by label."""
    return {label: job for label, job in workspace.records(BATCH_JOBS).items() if job}


def run_batches(
    calls: Iterable[Call[Task]],
    follow_up: Callable[[Call[Task]], Iterable[Call[Task]]],
    service: BatchService[Task],
    account: CallLedger,
) -> StoppedError | None:
    """As `run_calls`. It also collects the jobs that earlier runs left open."""
    run = _BatchRunner(service, account)
    wanted = {call.key: call for call in calls if not account.answered(call.key)}
    try:
        run.confirm()
        idle = 0
        while True:
            stopped = run.submit(wanted.values())
            if not run.jobs:
                return stopped
            idle = 0 if run.collect() else idle + 1
            if idle:
                sleep(backoff(idle))
            for key in [key for key in wanted if account.answered(key)]:
                wanted |= {call.key: call for call in follow_up(wanted.pop(key))}
    except StoppedError as stop:
        return stop


class _BatchRunner(Generic[Task]):
    def __init__(self, service: BatchService[Task], account: CallLedger) -> None:
        self.service, self.account, self.workspace = service, account, account.workspace
        jobs = open_jobs(self.workspace)
        self.jobs = {label: job for label, job in jobs.items() if job.service == service.name}
        self.tries: Counter[str] = Counter()
        self.refused: StoppedError | None = None

    def confirm(self) -> None:
        """Ask whether the jobs exist that were sent without a reply."""
        for label, job in list(self.jobs.items()):
            if job.id:
                continue
            if found := _patiently(self.service.find, label):
                self.save(label, replace(job, id=found))
            else:  # a list can lag, so the job may run unseen: its charge stands
                self.forget(label)

    def submit(self, wanted: Iterable[Call[Task]]) -> StoppedError | None:
        """Start jobs for the calls that are in none. Returns why some are left over."""
        calls = list(wanted)
        while not self.refused:
            running = {key for job in self.jobs.values() for key in job.keys}
            left = [call for call in calls if call.key not in running]
            fresh = [call for call in left if self.tries[call.key] < MOST_LOST]
            if chosen := self.next_job(fresh):
                self.start(chosen)
            elif fresh:
                return self.account.out_of_budget(fresh[0].at_most_usd)
            elif left:
                names = abbreviate_list([call.name for call in left])
                what = f"{MOST_LOST} batch jobs in a row gave no answer for {names}."
                return StoppedError(what, fix=f"{TRY_LATER} `batch: false` shows the reason.")
            else:
                break
        return self.refused

    def next_job(self, calls: list[Call[Task]]) -> list[Call[Task]]:
        chosen: list[Call[Task]] = []
        usd, size = 0.0, 0
        for call in calls[:MOST_CALLS]:
            usd, size = usd + call.at_most_usd, size + call.size
            if not self.account.affords(usd) or (chosen and size > MOST_BYTES):
                break
            chosen.append(call)
        return chosen

    def start(self, calls: list[Call[Task]]) -> None:
        # The label is recorded first, so that the job can be found even if its id never arrives.
        label, keys = f"venire-{uuid.uuid4().hex}", [call.key for call in calls]
        self.tries.update(keys)
        with self.workspace.transaction():
            for call in calls:
                self.account.reserve(call.key, call.at_most_usd)
            self.save(label, BatchJob(self.service.name, keys))
        tasks = {call.key: call.task for call in calls}
        try:
            job = _patiently(lambda label: self.service.submit(label, tasks), label, BusyError)
        except LostError:
            sleep(backoff(MOST_LOST))
            self.confirm()
        except VenireError as error:
            self.close(label)
            if not isinstance(error, StoppedError):
                raise
            self.refused = error
        else:
            self.save(label, BatchJob(self.service.name, keys, job))

    def collect(self) -> bool:
        """Take in the jobs that have ended. Returns whether there was one."""
        before = len(self.jobs)
        for label, job in list(self.jobs.items()):
            assert job.id
            try:
                replies = _patiently(self.service.collect, job.id)
            except GoneError:
                self.write_off(label)
                continue
            if replies is None:
                continue
            for key in replies.keys() & job.keys:
                if not self.account.answered(key):
                    stored = self.account.store(key, replies[key])
                    self.account.settle(key, stored, self.service.cost(replies[key]))
            self.close(label)
        return len(self.jobs) < before

    def write_off(self, label: str) -> None:
        """Give a job up, though not at the first miss: the key may just be another project's."""
        job = self.jobs[label]
        if not job.missed:
            self.save(label, replace(job, missed=True))
            raise StoppedError(
                "The service does not know a batch job that an earlier run started.",
                where=job.id,
                fix="Use the key that started it. If the next run does not find it either, the "
                "job counts as spent and its calls are sent again.",
            )
        self.forget(label)

    def forget(self, label: str) -> None:
        del self.jobs[label]
        self.workspace.put_records(BATCH_JOBS, {label: None})

    def close(self, label: str) -> None:
        with self.workspace.transaction():
            for key in self.jobs.pop(label).keys:
                if not self.account.answered(key):
                    self.account.release(key)
            self.workspace.put_records(BATCH_JOBS, {label: None})

    def save(self, label: str, job: BatchJob) -> None:
        self.jobs[label] = job
        self.workspace.put_records(BATCH_JOBS, {label: job})


def _patiently(
    ask: Callable[[str], Result],
    about: str,
    bearable: type[Exception] | tuple[type[Exception], ...] = (BusyError, LostError),
) -> Result:
    failures = 0
    while True:
        try:
            return ask(about)
        except bearable as error:
            failures += 1
            named = error.wait if isinstance(error, BusyError) else None
            wait = backoff(failures) if named is None else named
            if failures >= MOST_BUSY or wait > LONGEST_WAIT_SECONDS:
                what = f"The batch service is not available: {error}"
                raise StoppedError(what, fix=TRY_LATER) from None
            sleep(wait)
