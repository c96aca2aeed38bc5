"""Tells an input that a service rejects from a fault that strikes every call."""

from dataclasses import dataclass

from venire._util.errors import StoppedError
from venire._util.text import abbreviate_list
from venire.providers.errors import RejectedError
from venire.workspace.call_ledger import CallLedger
from venire.workspace.records.calls import Rejection

SUSPECT = 3  # unexplained rejections, after which calls go one at a time, picked at random
MAX_TRIALS = 5  # of those in a row, before the run stops
# It also stops at unexplained rejections for so many items, if they are this share of all calls.
MAX_ITEMS, MAX_SHARE = 8, 1 / 3


@dataclass(frozen=True)
class RejectedCall:
    key: str
    name: str
    sent_at: float
    error: RejectedError


class Rejections:
    """Records a rejection once another answer shows that the service and the settings work.

    Args:
        answered: Whether an earlier run got an answer with these settings.
    """

    def __init__(self, ledger: CallLedger, answered: bool) -> None:
        self._ledger, self._answered = ledger, answered
        self._open: list[RejectedCall] = []
        self._unexplained: list[RejectedCall] = []
        self._trials = self._answers = 0

    @property
    def suspect(self) -> bool:
        return len(self._open) >= SUSPECT

    def on_trial(self) -> None:
        self._trials += 1

    def on_rejection(self, call: RejectedCall) -> list[str]:
        """Like the next two, it returns the keys of the calls that are now recorded."""
        self._open.append(call)
        self._unexplained += [] if call.error.cause else [call]
        return self._record([call] if call.error.cause and self._answered else [])

    def on_answer(self, sent_at: float) -> list[str]:
        """An answer to an earlier call proves less: the account may have run dry since."""
        self._answered, self._trials, self._answers = True, 0, self._answers + 1
        return self._record([c for c in self._open if c.error.cause or c.sent_at < sent_at])

    def on_empty_queue(self) -> list[str]:
        moderated = all(call.error.cause == "moderated" for call in self._open)
        return self._record(list(self._open) if self._answered or moderated else [])

    def error(self, finished: bool) -> StoppedError | None:
        """Why the run cannot go on, or has not come to an end."""
        unexplained = self._unexplained
        if self._open and (finished or self._trials >= MAX_TRIALS):
            return _stop("every call that was tried", self._open)
        often = len(unexplained) >= MAX_SHARE * (len(unexplained) + self._answers)
        many = often and len({call.name for call in unexplained}) >= MAX_ITEMS
        if many and self._answers and not finished:
            return _stop("many calls", unexplained)
        return None

    def _record(self, calls: list[RejectedCall]) -> list[str]:
        for call in calls:
            self._open.remove(call)
            self._ledger.reject(
                call.key, Rejection(str(call.error), call.error.cause == "moderated")
            )
        return [call.key for call in calls]


def _stop(which: str, calls: list[RejectedCall]) -> StoppedError:
    names = abbreviate_list(list(dict.fromkeys(call.name for call in calls)), 3)
    fix = "Check the model and its settings against that message. Those calls cost nothing."
    return StoppedError(f"The service rejects {which}, for {names}: {calls[-1].error}", fix=fix)
