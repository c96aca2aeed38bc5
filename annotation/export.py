"""The back ends that write work for raters as files: Label Studio projects, or crowd sheets."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import pandas as pd

from venire._util.errors import InputError
from venire._util.files import atomic_write, temporary_folder
from venire._util.images import suffix_of
from venire._util.progress import progress
from venire.annotation.assignments.batches import BATCH_SIZE, plan_batches
from venire.annotation.assignments.round_state import RoundState
from venire.annotation.assignments.task_text import answer_options
from venire.annotation.assignments.tasks import Assignment, record_tasks
from venire.annotation.backend import Delivery, RatingBackend
from venire.annotation.label_studio.form import LabelingForm
from venire.annotation.label_studio.images import copy_images
from venire.readers.table import write_csv
from venire.specs.spec import Spec
from venire.workspace.opaque_ids import OpaqueIds
from venire.workspace.records.annotation import EXPORTED_TASKS, RatingTask
from venire.workspace.store import Workspace

_IMAGE_COLUMNS = {
    "prompt": "image",
    "response": "response_image",
    "response_1": "image_1",
    "response_2": "image_2",
}
_ONLY_NEW = (
    "tasks.json holds all that is unanswered. Into a project that has an earlier export "
    "and the same config.xml, import only new-tasks.json."
)


def export_folder(study: Path, round_name: str, out: Path | None) -> Path:
    """`out` if it is new or empty, and by default the round's next folder in `to-rate`."""
    if out is None:
        folders = (study / "to-rate" / f"{round_name}-{number}" for number in count(1))
        return next(folder for folder in folders if not folder.exists())
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError("This exists, and is no empty folder.", str(out), "Name a new folder.")
    return out


@dataclass(frozen=True)
class LabelStudioFiles(RatingBackend):
    """A project for each rater, for a Label Studio that venire cannot reach."""

    out: Path

    def send(
        self, state: RoundState, workspace: Workspace, assignments: Sequence[Assignment]
    ) -> Delivery:
        queues = [queue for queue in assignments if queue.tasks]
        tasks = [task for queue in queues for task in queue.tasks]
        before = workspace.records(EXPORTED_TASKS)
        with _atomic_folder(self.out) as folder:
            image_urls = copy_images(workspace, state.images(tasks), folder / "pictures")
            for queue in queues:
                form, project = LabelingForm(state, queue.slot.pool), folder / str(queue.slot)
                atomic_write(project / "config.xml", form.config)
                atomic_write(project / "instructions.html", form.instructions)
                listed = [{"data": data} for data in form.queue_data(queue, image_urls)]
                _write_json(project / "tasks.json", listed)
                if before:
                    new = [task for task in listed if task["data"]["item"] not in before]
                    _write_json(project / "new-tasks.json", new)
        workspace.put_records(EXPORTED_TASKS, {task.id: True for task in tasks})
        owners = tuple(f"{queue.slot} is for {queue.owner}." for queue in queues if queue.owner)
        return Delivery(notes=(_ONLY_NEW, *owners) if before else owners)


def _write_json(path: Path, tasks: object) -> None:
    atomic_write(path, json.dumps(tasks, ensure_ascii=False, indent=1))


@dataclass(frozen=True)
class CrowdSheets(RatingBackend):
    """A CSV sheet for each batch, to fill in or to feed to a survey tool."""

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
            _atomic_folder(self.out) as folder,
            progress("Writing batches", len(assignments)) as advance,
        ):
            for batch in assignments:
                pool = batch.slot.pool
                numbers[pool] += 1
                name = f"{pool}/batch-{numbers[pool]:03d}.csv"
                rows = [_sheet_row(state, workspace, task, folder) for task in batch.tasks]
                sheet = pd.DataFrame(rows)
                write_csv(sheet if state.only_images else _in_reading_order(sheet), folder / name)
                listing.append((name, pool, len(batch.tasks), batch.raters))
                advance()
            columns = ["batch", "pool", "tasks", "raters_needed"]
            write_csv(pd.DataFrame(listing, columns=columns), folder / "batches.csv")
            for pool in numbers:
                _write_codebook(state.spec, state.language(pool), folder / pool)
            # Before the folder appears: an id that has gone out must always resolve.
            record_tasks(workspace, (task for batch in assignments for task in batch.tasks))
        return Delivery()


def _sheet_row(
    state: RoundState, workspace: Workspace, task: RatingTask, folder: Path
) -> dict[str, str]:
    """A task's row in its sheet. Its images are written to `folder`."""
    row = {"item": task.id}
    for part in state.parts(task):
        if part.text:
            row[part.name] = part.text
        if part.image:
            column, image = _IMAGE_COLUMNS[part.name], workspace.get(part.image)
            # The id comes last, so that a file's name says which task was rated.
            inside = "" if column == "image" else f"{column}/"
            row[column] = f"images/{inside}{task.id}{suffix_of(image)}"
            atomic_write(folder / row[column], image)
    row["rater"] = ""
    for number, (name, text) in enumerate(state.texts(task).items(), 1):
        row |= {f"text_{number}": text, name: ""}
    return row


def _in_reading_order(sheet: pd.DataFrame) -> pd.DataFrame:
    """A part that the first row lacks would otherwise stand after the questions."""
    shown = [name for part, image in _IMAGE_COLUMNS.items() for name in (image, part)]
    first = [name for name in ("item", *shown) if name in sheet]
    return sheet[[*first, *sheet.columns.drop(first)]]


def _write_codebook(spec: Spec, language: str, folder: Path) -> None:
    """The answers on offer and the instructions, in one pool's language."""
    answers = [
        (name, *option)
        for name, question in spec.questions.items()
        for option in answer_options(question, language)
    ]
    write_csv(pd.DataFrame(answers, columns=["question", "value", "label"]), folder / "answers.csv")
    if instructions := spec.annotation.instructions.get(language):
        atomic_write(folder / "instructions.txt", instructions + "\n")


@contextmanager
def _atomic_folder(out: Path) -> Iterator[Path]:
    """A folder that appears at `out` only once it is complete."""
    out = out.resolve()
    with temporary_folder(out) as folder:
        yield folder
        if out.exists():
            out.rmdir()
        folder.rename(out)
