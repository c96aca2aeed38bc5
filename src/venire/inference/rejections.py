"""Tells an input that a service rejects from a fault that strikes every call."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from venire._util.errors import StoppedError
from venire._util.text import abbreviate_list
from venire.providers.errors import RejectedError
from venire.workspace.call_ledger import CallLedger
from venire.workspace.records.calls import Rejection

SUSPECT = 3  # rejections in doubt, after which calls go one at a time, picked at random
MAX_TRIALS = 5  # of those in a row, before the run stops
# It also stops at unexplained rejections for so many items, if they are this share of all calls.
MAX_ITEMS, MAX_SHARE = 8, 1 / 3


@dataclass(frozen=True)
class RejectedCall:
    key: str
    name: str
    kind: str
    sent_at: float
    error: RejectedError


class Rejections:
    """Records a rejection once an answer to the same kind of call shows that the service works.

    Args:
        answered_before: Whether an earlier run got an answer with these settings. The model may
            have been retired since, so that settles the rejections of only a few items.
    """

    def __init__(self, ledger: CallLedger, answered_before: bool) -> None:
        self._ledger, self._answered_before = ledger, answered_before
        self._open: list[RejectedCall] = []
        self._unexplained: list[RejectedCall] = []
        self._trials: Counter[str] = Counter()  # like the next, by kind of call
        self._answers: Counter[str] = Counter()

    @property
    def suspect(self) -> str | None:
        """A kind of call that the service may reject altogether."""
        counts = Counter(call.kind for call in self._open)
        return next((kind for kind, count in counts.items() if count >= SUSPECT), None)

    @property
    def in_doubt(self) -> Sequence[RejectedCall]:
        return self._open

    def on_trial(self, kind: str) -> None:
        self._trials[kind] += 1

    def on_rejection(self, call: RejectedCall) -> list[str]:
        """Like the next two, it returns the keys of the calls that are now recorded."""
        self._open.append(call)
        self._unexplained += [] if call.error.cause else [call]
        return self._record([call] if call.error.cause and self._answers[call.kind] else [])

    def on_answer(self, kind: str, sent_at: float) -> list[str]:
        """An answer to an earlier call proves less: the account may have run dry since."""
        self._trials[kind] = 0
        self._answers[kind] += 1
        return self._record([c for c in self._of(kind) if c.error.cause or c.sent_at < sent_at])

    def on_empty_queue(self) -> list[str]:
        if all(call.error.cause == "moderated" for call in self._open):
            return self._record(list(self._open))
        settled = {
            kind
            for kind in {call.kind for call in self._open}
            if self._answers[kind] or self._may_be_their_own(kind)
        }
        return self._record([call for call in self._open if call.kind in settled])

    def error(self, finished: bool) -> StoppedError | None:
        """Why the run cannot go on, or has not come to an end."""
        for kind in dict.fromkeys(call.kind for call in self._open):
            if finished or (self._trials[kind] >= MAX_TRIALS and not self._may_be_their_own(kind)):
                return _stop(f"every {kind} that was tried", self._of(kind))
        unexplained, answers = self._unexplained, self._answers.total()
        often = len(unexplained) >= MAX_SHARE * (len(unexplained) + answers)
        if often and len(_names(unexplained)) >= MAX_ITEMS and answers and not finished:
            return _stop("many calls", unexplained)
        return None

    def _of(self, kind: str) -> list[RejectedCall]:
        return [call for call in self._open if call.kind == kind]

    def _may_be_their_own(self, kind: str) -> bool:
        """Whether the model has worked, and so few items fail that they may be at fault."""
        worked = self._answered_before or bool(self._answers[kind])
        return worked and len(_names(self._of(kind))) < SUSPECT

    def _record(self, calls: list[RejectedCall]) -> list[str]:
        for call in calls:
            self._open.remove(call)
            self._ledger.reject(
                call.key, Rejection(str(call.error), call.error.cause == "moderated")
            )
        return [call.key for call in calls]


def _names(calls: Sequence[RejectedCall]) -> list[str]:
    return list(dict.fromkeys(call.name for call in calls))


def _stop(which: str, calls: list[RejectedCall]) -> StoppedError:
    names = abbreviate_list(_names(calls), 3)
    fix = (
        "Check the model, its settings and those inputs against that message. Those calls cost "
        "nothing."
    )
    return StoppedError(f"The service rejects {which}, for {names}: {calls[-1].error}", fix=fix)
