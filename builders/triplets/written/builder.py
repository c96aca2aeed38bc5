"""Takes every row as far as the stored answers, the limit and the budget allow."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from venire._util.errors import StoppedError
from venire._util.text import pluralize
from venire.builders.build_result import BuildResult, TablePlan, first_groups
from venire.builders.triplets.written.rows import SourceRow, read_dataset
from venire.builders.triplets.written.steps import DroppedError, sketch, write_triplet
from venire.inference.chat_client import ChatClient
from venire.inference.cost import Cost
from venire.inference.workflow import Workflow
from venire.providers.chat import ChatRequest, Reply
from venire.providers.cluster import Cluster
from venire.readers.table import write_csv
from venire.specs.loader import SpecFile
from venire.specs.provided import without_folder
from venire.tables import Outcome
from venire.workspace.store import Workspace

DROPS_FILE = "dropped-triplets.csv"
# Rows that go through the steps together, so that a stop leaves few half paid for. A local model
# keeps only its last few image encodings.
_TOGETHER_REMOTE, _TOGETHER_LOCAL = 128, 8

Talk = Workflow[ChatRequest, Reply, dict[str, str] | DroppedError]


class _Writing:
    """The dataset's distinct rows, each at the first question that has no stored answer."""

    def __init__(
        self, file: SpecFile, workspace: Workspace, cluster: Cluster | None = None, *, keep: bool
    ) -> None:
        assert file.spec.triplets
        assert file.spec.triplets.written
        self.settings = settings = file.spec.triplets.written
        self.excluded = file.spec.exclude.items.keys()
        self.chat = ChatClient(settings.writer, workspace, file.folder, cluster)
        self.dataset = read_dataset(file, settings, workspace, keep=keep)
        self.rows = {row.id: row for row in self.dataset.rows}
        self.talks: dict[str, Talk] = {
            name: Workflow(write_triplet(row, settings.max_tokens))
            for name, row in self.rows.items()
        }
        talks = list(self.talks.values())
        while talks := _answer(talks, self.chat.stored(_questions(talks))):
            pass

    def kept(self) -> list[SourceRow]:
        return [row for row in self.rows.values() if isinstance(self.talks[row.id].result, dict)]

    def to_do(self) -> list[SourceRow]:
        """A row that is half paid for comes before a new one."""
        rows = [
            row
            for row in self.rows.values()
            if self.talks[row.id].waiting and self.excluded.isdisjoint((row.id, row.group))
        ]
        return sorted(rows, key=lambda row: not self.talks[row.id].answers)

    def drops(self) -> list[Outcome]:
        copies = Counter(row.id for row in self.dataset.rows)
        return [
            Outcome("triplets", name, talk.result.reason, talk.result.detail)
            for name, talk in self.talks.items()
            if isinstance(talk.result, DroppedError)
        ] + [
            Outcome("triplets", name, "duplicate", "The row stands more than once.", count - 1)
            for name, count in copies.items()
            if count > 1
        ]

    def summary(self) -> list[str]:
        reasons: Counter[str] = Counter()
        for drop in self.drops():
            reasons[drop.outcome] += drop.count
        kept = len(self.kept())
        if not (decided := kept + reasons.total()):
            return []
        counts = ", ".join(f"{count:,} {reason}" for reason, count in reasons.most_common())
        said = f"Written triplets: {kept:,} kept of {pluralize(decided, 'row')} decided so far."
        return [f"{said} Dropped: {counts}." if reasons else said]


def plan(file: SpecFile, workspace: Workspace) -> TablePlan:
    writing = _Writing(file, workspace, keep=False)
    to_do, requests = writing.to_do(), list[ChatRequest]()
    for number, row in enumerate(to_do, 1):
        talk = writing.talks[row.id]
        later = sketch(row, writing.settings.max_tokens)[len(talk.answers) + 1 :]
        # Numbered, because rows whose filler is the same will not ask the same.
        requests += [*_questions([talk]), *(replace(one, sample=number) for one in later)]
    price, notes = writing.chat.estimate(requests), []
    if price.usd_at_most and price.budget_usd is None:
        notes.append("`build` spends nothing until the writer has a `budget_usd`.")
    elif price.usd and price.spent_usd + price.usd > (price.budget_usd or 0):
        notes.append(
            "The budget may not cover every row. `build` stops there, and can go on later."
        )
    if to_do:
        notes.append("This counts every row as kept. A dropped row costs less, and gives nothing.")
    dollars = (price.usd, price.usd_at_most, price.spent_usd, price.budget_usd)
    cost = Cost(price.calls, price.calls, *dollars, tuple(notes))
    kept, said = len(writing.kept()), (*writing.dataset.notes, *writing.summary())
    return TablePlan(kept + len(to_do), kept, len(to_do), cost, said)


def build(
    file: SpecFile, workspace: Workspace, limit: int | None, cluster: Cluster | None
) -> BuildResult:
    writing = _Writing(file, workspace, cluster, keep=True)
    cached, to_do = len(writing.kept()), writing.to_do()
    groups = first_groups((row.group for row in to_do), limit)
    with writing.chat as chat:
        stopped = _write(chat, [writing.talks[row.id] for row in to_do if row.group in groups])

    rows = [_table_row(writing, row) for row in writing.kept()]
    drops, notes = writing.drops(), [*writing.dataset.notes, *writing.summary()]
    _list_drops(file, writing, drops)
    if drops:
        notes.append(f"reports/{DROPS_FILE} lists each dropped row with the model's last reply.")
    open_rows = (name for name, talk in writing.talks.items() if talk.waiting)
    return BuildResult(
        rows=rows,
        made=len(rows) - cached,
        cached=cached,
        outcomes=(*drops, *(Outcome("build", name, "not_built") for name in open_rows)),
        groups={name: row.group for name, row in writing.rows.items()},
        calls=chat.calls,
        spent_usd=chat.spent_usd,
        stopped=stopped,
        notes=tuple(notes),
    )


def _write(chat: ChatClient, talks: Sequence[Talk]) -> StoppedError | None:
    together = _TOGETHER_REMOTE if chat.model.remote or chat.cluster else _TOGETHER_LOCAL
    for start in range(0, len(talks), together):
        batch = list(talks[start : start + together])
        label = f"Writing triplets {start + 1:,} to {start + len(batch):,} of {len(talks):,}"
        while batch:
            answers = chat.ask(_questions(batch), label)
            batch = _answer(batch, answers.replies)
            if answers.stopped:
                return answers.stopped
    return None


def _questions(talks: Sequence[Talk]) -> list[ChatRequest]:
    return [talk.waiting for talk in talks if talk.waiting]


def _answer(talks: Sequence[Talk], replies: Sequence[Reply | None]) -> list[Talk]:
    """Returns those that got their reply, and now have another question."""
    moved = []
    for talk, reply in zip([talk for talk in talks if talk.waiting], replies, strict=True):
        if reply:
            talk.answer(reply)
            moved.append(talk)
    return [talk for talk in moved if talk.waiting]


def _table_row(writing: _Writing, row: SourceRow) -> dict[str, Any]:
    talk = writing.talks[row.id]
    assert isinstance(talk.result, dict)
    provenance = {
        "model": without_folder(writing.chat.name),
        "revision": talk.answers[-1].revision,
        "dataset": writing.dataset.origin,
        "correct_by": "model" if row.response is None else "dataset",
    }
    return talk.result | {
        "triplet_id": row.id,
        "group_id": row.group,
        "source": "written",
        "image": row.image,
        "question": row.question,
        "answer": row.answers[0],
        "provenance": json.dumps({key: value for key, value in provenance.items() if value}),
    }


def _list_drops(file: SpecFile, writing: _Writing, drops: Sequence[Outcome]) -> None:
    listing = []
    for drop in drops:
        replies = [] if drop.outcome == "duplicate" else writing.talks[drop.id].answers
        last = replies[-1].text if replies else ""
        listing.append((drop.id, writing.rows[drop.id].where, drop.outcome, drop.detail, last))
    columns = ["triplet_id", "row", "reason", "detail", "last_reply"]
    write_csv(pd.DataFrame(listing, columns=columns), file.reports / DROPS_FILE)
