"""Plans and builds the triplets that a model writes from a dataset."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from venire._util.text import pluralize
from venire.builders.build_result import BuildResult, Row, TablePlan, first_groups
from venire.builders.question_rows import read_dataset
from venire.builders.triplets.written.steps import DroppedError, TripletWriter
from venire.inference.chat_client import ChatClient
from venire.inference.cost import no_budget_note, over_budget_note
from venire.inference.workflow import run_workflows
from venire.providers.chat import ChatRequest
from venire.providers.cluster import Cluster
from venire.readers.table import write_csv
from venire.specs.loader import SpecFile
from venire.specs.model_names import without_folder
from venire.specs.spec import Spec
from venire.study.base_release import base_release_of, base_table
from venire.tables import Outcome
from venire.validation.gates.probes.stated_values import OWN_VALUES_KEY, sharing_a_fact
from venire.workspace.store import Workspace

DROPS_FILE = "dropped-triplets.csv"


class _WrittenRows:
    """The dataset's distinct rows, each with its workflow replayed from the cache."""

    def __init__(
        self, file: SpecFile, workspace: Workspace, cluster: Cluster | None, *, store_images: bool
    ) -> None:
        assert file.spec.triplets
        assert file.spec.triplets.written
        settings = file.spec.triplets.written
        self.excluded = file.spec.exclude.items.keys()
        self.chat = ChatClient(settings.writer, workspace, file.folder, cluster)
        self.dataset = read_dataset(
            file, settings, ("triplets", "written"), workspace, store_images=store_images
        )
        keep_shared = not file.spec.triplets.replace_shared_facts
        self.writers = {
            name: TripletWriter(row, self.chat, settings.max_tokens, keep_shared=keep_shared)
            for name, row in {row.id: row for row in self.dataset.rows}.items()
        }
        # The base's rows come along by themselves, as long as this build does not make them.
        for name in _decided_in_base(file.spec, workspace) & self.writers.keys():
            if self.writers[name].workflow.waiting:
                del self.writers[name]

    def kept(self) -> list[TripletWriter]:
        return [one for one in self.writers.values() if isinstance(one.workflow.result, dict)]

    def to_do(self) -> list[TripletWriter]:
        """The rows that need calls. One that is half paid for comes before a new one."""
        waiting = [
            one
            for one in self.writers.values()
            if one.workflow.waiting and self.excluded.isdisjoint((one.row.id, one.row.group))
        ]
        return sorted(waiting, key=lambda one: not one.workflow.steps_answered)

    def drops(self) -> list[Outcome]:
        copies = Counter(row.id for row in self.dataset.rows)
        return [
            Outcome("triplets", name, dropped.reason, dropped.detail)
            for name, writer in self.writers.items()
            if isinstance(dropped := writer.workflow.result, DroppedError)
        ] + [
            Outcome("triplets", name, "duplicate", "The row stands more than once.", count - 1)
            for name, count in copies.items()
            if count > 1 and name in self.writers
        ]

    def summary(self) -> list[str]:
        reasons: Counter[str] = Counter()
        for drop in self.drops():
            reasons[drop.outcome] += drop.count
        kept = len(self.kept())
        if not (decided := kept + reasons.total()):
            return []
        counts = ", ".join(f"{count:,} {reason}" for reason, count in reasons.most_common())
        line = f"Written triplets: {kept:,} kept of {pluralize(decided, 'row')} decided so far."
        return [f"{line} Dropped: {counts}." if reasons else line]


def _decided_in_base(spec: Spec, workspace: Workspace) -> set[str]:
    """The rows that the base kept or dropped, if it had the same writer."""
    assert spec.triplets
    assert spec.triplets.written
    ours, theirs = spec.triplets.written, base_release_of(spec, workspace).written
    writer = (without_folder(ours.writer.model), ours.max_tokens)
    if not theirs or (theirs["writer"]["model"], theirs["max_tokens"]) != writer:
        return set()
    triplets, outcomes = (base_table(spec, name, workspace) for name in ("triplets", "outcomes"))
    replaced = sharing_a_fact(triplets) if spec.triplets.replace_shared_facts else ()
    dropped = outcomes.loc[outcomes["stage"].eq("triplets"), "id"]
    return {*triplets["triplet_id"], *dropped} - set(replaced)


def plan(file: SpecFile, workspace: Workspace) -> TablePlan:
    if not (file.spec.triplets and file.spec.triplets.written):
        return TablePlan()
    source = _WrittenRows(file, workspace, None, store_images=False)
    to_do, requests = source.to_do(), list[ChatRequest]()
    for number, writer in enumerate(to_do, 1):
        later = writer.expected_requests()[writer.workflow.steps_answered + 1 :]
        requests += [call.request for call in writer.workflow.waiting]
        # Numbered, because rows whose filler is the same will not ask the same.
        requests += [replace(one, sample=number) for one in later]
    cost = source.chat.estimate(requests)
    notes = no_budget_note(cost, "writer") + over_budget_note(cost, "every row")
    if to_do:
        notes.append("This counts every row as kept. A dropped row costs less, and gives nothing.")
    kept, about = len(source.kept()), (*source.dataset.notes, *source.summary())
    return TablePlan(kept + len(to_do), kept, len(to_do), replace(cost, notes=tuple(notes)), about)


def build(
    file: SpecFile, workspace: Workspace, limit: int | None, cluster: Cluster | None
) -> BuildResult:
    if not (file.spec.triplets and file.spec.triplets.written):
        return BuildResult()
    source = _WrittenRows(file, workspace, cluster, store_images=True)
    cached, to_do = len(source.kept()), source.to_do()
    groups = first_groups((writer.row.group for writer in to_do), limit)
    with source.chat as chat:
        chosen = [writer.workflow for writer in to_do if writer.row.group in groups]
        stopped = run_workflows(chosen, [chat], "Writing triplets")

    rows = [_table_row(source, writer) for writer in source.kept()]
    drops, notes = source.drops(), [*source.dataset.notes, *source.summary()]
    _list_drops(file, source, drops)
    if drops:
        notes.append(f"reports/{DROPS_FILE} lists each dropped row with the model's last reply.")
    open_rows = (name for name, writer in source.writers.items() if writer.workflow.waiting)
    return BuildResult(
        rows=rows,
        made=len(rows) - cached,
        cached=cached,
        outcomes=(*drops, *(Outcome("build", name, "not_built") for name in open_rows)),
        groups={name: writer.row.group for name, writer in source.writers.items()},
        stopped=stopped,
        notes=tuple(notes),
    ).with_spending(chat)


def _table_row(source: _WrittenRows, writer: TripletWriter) -> Row:
    row, written, reply = writer.row, writer.workflow.result, writer.last_reply
    assert isinstance(written, dict)
    assert reply
    provenance = {
        "model": without_folder(source.chat.name),
        "revision": reply.revision,
        "dataset": source.dataset.origin,
        "correct_by": "model" if row.response is None else "dataset",
        OWN_VALUES_KEY: not writer.shares_fact,
    }
    return written | {
        "triplet_id": row.id,
        "group_id": row.group,
        "source": "written",
        "image": row.image,
        "question": row.question,
        "answer": row.answers[0],
        "provenance": json.dumps({key: value for key, value in provenance.items() if value}),
    }


def _list_drops(file: SpecFile, source: _WrittenRows, drops: Sequence[Outcome]) -> None:
    listing = []
    for drop in drops:
        row, reply = source.writers[drop.id].row, source.writers[drop.id].last_reply
        last = reply.text if reply and drop.outcome != "duplicate" else ""
        listing.append((drop.id, row.where, drop.outcome, drop.detail, last))
    columns = ["triplet_id", "row", "reason", "detail", "last_reply"]
    write_csv(pd.DataFrame(listing, columns=columns), file.reports / DROPS_FILE)
