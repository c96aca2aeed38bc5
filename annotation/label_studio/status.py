"""How far a study has come, worked out as a pull would, but without keeping anything."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import pandas as pd

from venire._util.hashing import digest
from venire.annotation.assignments.rater_slots import seat_owners
from venire.annotation.label_studio.client import LabelStudioClient
from venire.annotation.label_studio.projects import FetchedProject, link_to
from venire.annotation.label_studio.pulling import pull
from venire.specs.loader import SpecFile
from venire.study.assemble import assemble_study
from venire.tables import TableName
from venire.validation.agreement.of_study import (
    question_data,
)
from venire.validation.agreement.pools import pool_agreement
from venire.validation.agreement.rater_quality import Flag, flag_raters
from venire.validation.stats.estimates import PoolAgreement
from venire.workspace.pseudonyms import pseudonyms
from venire.workspace.records.annotation import RaterSlot
from venire.workspace.records.kind import RecordKind, Value
from venire.workspace.store import Workspace


@dataclass(frozen=True)
class Progress:
    """One rater's tasks."""

    project: str
    pool: str
    rater: str | None
    pseudonym: str | None
    rated: int
    skipped: int
    waiting: int
    seconds: float | None  # the median for a task
    url: str


@dataclass(frozen=True)
class Status:
    round: str
    raters: tuple[Progress, ...]
    agreement: dict[str, dict[str, PoolAgreement]]  # by question and pool
    flags: tuple[Flag, ...]
    not_pulled: int  # ratings that only the server has
    set_aside: dict[str, int]
    notes: tuple[str, ...]


def status(
    file: SpecFile, workspace: Workspace, client: LabelStudioClient, round_name: str
) -> Status:
    sketch = _Sketch(workspace)
    file = file.counting(round_name)
    imported, fetched = pull(file, sketch, client, round_name, keep=False)
    study = assemble_study(file, sketch)
    owners, aliases = seat_owners(sketch), pseudonyms(sketch)
    raters = []
    for seat in dict.fromkeys(one.project.slot for one in fetched):
        own = [one for one in fetched if one.project.slot == seat]
        alias = aliases.get((seat.pool, owners[seat] or ""))
        raters.append(_progress(client, seat, owners[seat], alias, own))
    agreement = {
        question: {
            pool: pool_agreement(question_data(study, question), pool, seed=file.spec.seed)
            for pool in file.spec.pools
        }
        for question in file.spec.questions
    }
    flags = tuple(flag_raters(study))
    return Status(
        round_name,
        tuple(raters),
        agreement,
        flags,
        imported.added,
        imported.set_aside,
        imported.notes,
    )


def _progress(
    client: LabelStudioClient,
    seat: RaterSlot,
    owner: str | None,
    alias: str | None,
    projects: Sequence[FetchedProject],
) -> Progress:
    states, seconds = Counter[str](), []
    for task in (task for one in projects for task in one.tasks):
        given = [note for note in task["annotations"] if not note["was_cancelled"]]
        states["rated" if given else "skipped" if task["annotations"] else "waiting"] += 1
        seconds += [note["lead_time"] for note in given if note["lead_time"] is not None]
    current = max(projects, key=lambda one: (not all(t["annotations"] for t in one.tasks), one.id))
    return Progress(
        str(seat),
        seat.pool,
        owner,
        alias,
        states["rated"],
        states["skipped"],
        states["waiting"],
        float(pd.Series(seconds).median()) if seconds else None,
        link_to(client, current.id),
    )


class _Sketch(Workspace):
    """A workspace whose changes stay in memory."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace.root, workspace._ledger)
        self._records: dict[str, dict[str, Any]] = {}
        self._tables: dict[TableName, pd.DataFrame] = {}

    def put(self, data: bytes) -> str:
        return digest(data)

    def records(self, kind: RecordKind[Value]) -> dict[str, Value]:
        return super().records(kind) | self._records.get(kind.name, {})

    def record(self, kind: RecordKind[Value], key: str) -> Value | None:
        changed: dict[str, Value] = self._records.get(kind.name, {})
        return changed.get(key, super().record(kind, key))

    def put_records(self, kind: RecordKind[Value], records: Mapping[str, Value]) -> None:
        self._records.setdefault(kind.name, {}).update(records)

    def table(self, name: TableName) -> pd.DataFrame:
        return self._tables[name] if name in self._tables else super().table(name)

    def save_table(self, name: TableName, frame: pd.DataFrame) -> None:
        self._tables[name] = frame

    @contextmanager
    def transaction(self) -> Iterator[None]:
        yield
