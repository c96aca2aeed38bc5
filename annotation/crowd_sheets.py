"""The back end for crowds: a CSV sheet for each batch, to fill in or to feed to a survey tool."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from venire._util.files import atomic_write
from venire._util.images import suffix_of
from venire._util.progress import progress
from venire.annotation.assignments.batches import plan_batches
from venire.annotation.assignments.round_state import RoundState
from venire.annotation.assignments.task_text import (
    answer_caption,
    answer_code,
    answer_points,
    labelled_points,
)
from venire.annotation.assignments.tasks import Assignment, OpaqueIds, record_tasks
from venire.annotation.backend import Delivery, RatingBackend
from venire.annotation.export import atomic_folder
from venire.readers.table import write_csv
from venire.specs.spec import Spec
from venire.workspace.records.annotation import RatingTask
from venire.workspace.store import Workspace

BATCH_SIZE = 30


@dataclass(frozen=True)
class CrowdSheets(RatingBackend):
    out: Path
    batch_size: int | None = None

    def assign(self, state: RoundState, workspace: Workspace) -> list[Assignment]:
        size = BATCH_SIZE if self.batch_size is None else self.batch_size
        return list(plan_batches(state, size, OpaqueIds(workspace)))

    def send(
        self, state: RoundState, workspace: Workspace, assignments: Sequence[Assignment]
    ) -> Delivery:
        numbers, listing = Counter[str](), []
        with (
            atomic_folder(self.out) as folder,
            progress("Writing batches", len(assignments)) as advance,
        ):
            for batch in assignments:
                pool = batch.slot.pool
                numbers[pool] += 1
                name = f"{pool}/batch-{numbers[pool]:03d}.csv"
                rows = [_row(state, workspace, task, folder) for task in batch.tasks]
                write_csv(pd.DataFrame(rows), folder / name)
                listing.append((name, pool, len(batch.tasks), batch.raters))
                advance()
            columns = ["batch", "pool", "tasks", "raters_needed"]
            write_csv(pd.DataFrame(listing, columns=columns), folder / "batches.csv")
            for pool in numbers:
                _write_codebook(state.spec, state.language(pool), folder / pool)
            # Before the folder appears: an id that has gone out must always resolve.
            record_tasks(workspace, (task for batch in assignments for task in batch.tasks))
        return Delivery()


def _row(state: RoundState, workspace: Workspace, task: RatingTask, folder: Path) -> dict[str, str]:
    """A task's row in its sheet. Its image is written to `folder`."""
    image = workspace.get(state.image(task))
    row = {"item": task.id, "image": f"images/{task.id}{suffix_of(image)}", "rater": ""}
    atomic_write(folder / row["image"], image)
    for number, (name, text) in enumerate(state.texts(task).items(), 1):
        row |= {f"text_{number}": text, name: ""}
    return row


def _write_codebook(spec: Spec, language: str, folder: Path) -> None:
    """The answers on offer and the instructions, in one pool's language."""
    answers = [
        (name, answer_code(question, value), answer_caption(question, language, value))
        for name, question in spec.questions.items()
        for value in answer_points(question) or labelled_points(question, language)
    ]
    write_csv(pd.DataFrame(answers, columns=["question", "value", "label"]), folder / "answers.csv")
    if instructions := spec.annotation.instructions.get(language):
        atomic_write(folder / "instructions.txt", instructions + "\n")
