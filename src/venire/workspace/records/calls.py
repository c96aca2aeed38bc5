"""Records of model calls."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from venire.workspace.records.kind import FileRef, RecordKind

if TYPE_CHECKING:
    from venire.workspace.store import Workspace


@dataclass(frozen=True)
class CallRecord:
    """What a call has cost, and its answer."""

    charges: list[float]  # US dollars, for each time that it was sent
    reply: str | None  # the hash of the raw reply


@dataclass(frozen=True)
class BatchJob:
    """Calls that were handed to a provider's batch service together."""

    service: str
    keys: list[str]
    id: str | None = None  # None until the service has confirmed it
    missed: bool = False  # an earlier run did not find it


@dataclass(frozen=True)
class Rejection:
    """Why a service would not take a call. It cost nothing."""

    reason: str
    moderated: bool


def _reply_files(calls: Mapping[str, CallRecord], _: Workspace) -> Iterator[FileRef]:
    for key, call in calls.items():
        if call.reply:
            yield FileRef(call.reply, f"the model's reply to call {key[:12]}")


# By the call's key.
CALLS = RecordKind("call", CallRecord, _reply_files)
# By the call's key. A reply to the same call goes before it.
REJECTIONS = RecordKind("rejection", Rejection)
# By label. None once the job has ended.
BATCH_JOBS = RecordKind("batch", BatchJob | None)
# By `<Hub id>@<revision>`, the commit that a local chat model was first loaded from.
MODEL_COMMITS = RecordKind("chat_commit", str)
