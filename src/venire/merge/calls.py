"""Merges paid replies and what they cost. A call that both copies inherited counts once."""

from collections import Counter, defaultdict
from collections.abc import Container
from dataclasses import dataclass, field

from venire.inference.batch_jobs import open_jobs
from venire.merge.state import MergeState
from venire.workspace.call_ledger import CallLedger
from venire.workspace.records.building import ATTEMPTS
from venire.workspace.records.calls import BATCH_JOBS, CALLS, CallRecord
from venire.workspace.store import Workspace

# Where both copies paid for a call, the reply that is not used is kept under `<key>+<its hash>`.
_SECOND = "+"


@dataclass
class _CallHistory:
    """Every time that one call was sent."""

    answered: dict[str, float] = field(default_factory=dict)  # by reply; the one in use is first
    unanswered: Counter[float] = field(default_factory=Counter)
    pruned: bool = False  # then one of the unanswered charges was for a reply


def merge_calls(state: MergeState, their_keys: Container[str]) -> None:
    """Where both have a reply to a call, ours stays in use, except under `their_keys`."""
    ours, theirs = _call_histories(state.ours), _call_histories(state.theirs)
    for workspace, calls, other in (
        (state.ours, ours, state.theirs),
        (state.theirs, theirs, state.ours),
    ):
        ended = {label for label, job in other.records(BATCH_JOBS).items() if job is None}
        # An open job's calls are only reserved. The copy that collected it knows what they cost.
        for label in ended & (jobs := open_jobs(workspace)).keys():
            records = workspace.records(CALLS)
            for key in (key for key in jobs[label].keys if not records[key].reply):
                calls[key].unanswered -= Counter(records[key].charges[-1:])
            state.ours.put_records(BATCH_JOBS, {label: None})
    state.add_missing(BATCH_JOBS)

    records = {}
    for key in theirs:
        first, second = (theirs[key], ours[key]) if key in their_keys else (ours[key], theirs[key])
        unanswered = _unanswered(first, second) | _unanswered(second, first)
        # A copy that was killed before it settled a reply has only the reserved price, and
        # one that took the reply from a release's judged folder has none.
        answered = first.answered | second.answered
        answered |= {
            r: min(usd or answered[r], answered[r] or usd) for r, usd in first.answered.items()
        }
        replies = list(answered)
        charges = [*unanswered.elements(), *(answered[reply] for reply in replies[:1])]
        records[key] = CallRecord(charges, next(iter(replies), None))
        records |= {second_key(key, r): CallRecord([answered[r]], r) for r in replies[1:]}
    replaced = [key for key in state.ours.records(CALLS) if first_key(key) in records]
    state.ours.delete_records(CALLS, set(replaced) - records.keys())
    state.ours.put_records(CALLS, records)


def first_key(key: str) -> str:
    return key.partition(_SECOND)[0]


def second_key(key: str, reply: str) -> str:
    return f"{first_key(key)}{_SECOND}{reply[:16]}"


def _call_histories(workspace: Workspace) -> dict[str, _CallHistory]:
    replies = CallLedger(workspace, None).reply_files()
    attempts = (one for found in workspace.records(ATTEMPTS).values() for one in found)
    pruned = {key for attempt in attempts for key in attempt.calls_for(attempt.pruned)}
    calls: dict[str, _CallHistory] = defaultdict(_CallHistory)
    for key, record in sorted(workspace.records(CALLS).items()):
        call, charges = calls[first_key(key)], list(record.charges)
        if key in replies:
            call.answered[replies[key]] = charges.pop() if charges else 0.0
        call.unanswered.update(charges)
        call.pruned |= key in pruned and key not in replies
    return calls


def _unanswered(own: _CallHistory, other: _CallHistory) -> Counter[float]:
    """Without the charge for a pruned reply that the other copy still has."""
    back = [usd for reply, usd in other.answered.items() if reply not in own.answered]
    return own.unanswered - Counter(back if own.pruned else [])
