"""Work for raters as files: for a Label Studio out of reach, or for a survey tool."""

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
from venire.annotation.assignments.batches import CrowdBatch, plan_batches
from venire.annotation.assignments.needs import Needs, round_notes
from venire.annotation.assignments.queues import fill_queues
from venire.annotation.assignments.task_text import caption_of, code_of, points, wordings
from venire.annotation.assignments.tasks import OpaqueIds, record_tasks
from venire.annotation.label_studio.form import Form
from venire.annotation.label_studio.images import LOCAL_FILES, copy_pictures, picture_names
from venire.readers.table import write_csv
from venire.specs.loader import SpecFile
from venire.workspace.records.annotation import EXPORTED_TASKS
from venire.workspace.store import Workspace

FORMATS = ("label-studio", "csv")
BATCH_SIZE = 30


@dataclass(frozen=True)
class Exported:
    """What an export wrote. `path` is None when every item has its ratings."""

    round: str
    path: Path | None
    parts: int  # raters' projects, or batches
    tasks: int
    held_back: dict[str, int]  # items, by reason
    notes: tuple[str, ...]


def export_folder(file: SpecFile, round_name: str, out: Path | None) -> Path:
    if out is None:
        folders = (file.folder / "to-rate" / f"{round_name}-{number}" for number in count(1))
        return next(folder for folder in folders if not folder.exists())
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError("This exists, and is no empty folder.", str(out), "Name a new folder.")
    return out


def export_projects(needs: Needs, workspace: Workspace, out: Path) -> Exported:
    """A folder for each rater's project, and the pictures that they share."""
    queues = [queue for queue in fill_queues(needs, workspace) if queue.waiting]
    tasks = [task for queue in queues for task in queue.waiting]
    notes, before = round_notes(needs.spec, needs.round), workspace.records(EXPORTED_TASKS)
    if not tasks:
        return Exported(needs.round, None, 0, 0, needs.held_back, tuple(notes))
    names = picture_names(workspace, {needs.items[task.item_id]["image"] for task in tasks})
    addresses = {image: LOCAL_FILES + name for image, name in names.items()}
    with _whole(out) as folder:
        copy_pictures(workspace, names, folder / "pictures")
        for queue in queues:
            form = Form(needs.spec, needs.spec.pools[queue.slot.pool].language)
            listed = [{"data": data} for data in form.data(queue.waiting, needs.items, addresses)]
            own = folder / str(queue.slot)
            atomic_write(own / "config.xml", form.config)
            atomic_write(own / "instructions.html", form.instructions)
            atomic_write(own / "tasks.json", json.dumps(listed, ensure_ascii=False, indent=1))
            if before:
                new = [task for task in listed if task["data"]["item"] not in before]
                atomic_write(own / "new-tasks.json", json.dumps(new, ensure_ascii=False, indent=1))
    workspace.put_records(EXPORTED_TASKS, {task.id: True for task in tasks})
    if before:
        notes.append(
            "tasks.json holds all that is unanswered. Into a project that has an earlier export "
            "and the same config.xml, import only new-tasks.json."
        )
    notes += [f"{queue.slot} is for {queue.owner}." for queue in queues if queue.owner]
    return Exported(needs.round, out, len(queues), len(tasks), needs.held_back, tuple(notes))


def export_batches(needs: Needs, workspace: Workspace, out: Path, size: int) -> Exported:
    """A sheet for each batch, which can be filled in as it is, or fed to a survey tool."""
    batches = list(plan_batches(needs, size, OpaqueIds(workspace)))
    tasks = [task for batch in batches for task in batch.tasks]
    notes = round_notes(needs.spec, needs.round)
    if not tasks:
        return Exported(needs.round, None, 0, 0, needs.held_back, tuple(notes))
    numbers, listing = Counter[str](), []
    with _whole(out) as folder, progress("Writing batches", len(batches)) as advance:
        for batch in batches:
            numbers[batch.pool] += 1
            name = f"{batch.pool}/batch-{numbers[batch.pool]:03d}.csv"
            write_csv(_sheet(needs, workspace, batch, folder), folder / name)
            listing.append((name, batch.pool, len(batch.tasks), batch.raters))
            advance()
        columns = ["batch", "pool", "tasks", "raters_needed"]
        write_csv(pd.DataFrame(listing, columns=columns), folder / "batches.csv")
        _describe(needs, list(numbers), folder)
        # Before the folder appears: an id that has gone out must always resolve.
        record_tasks(workspace, tasks)
    return Exported(needs.round, out, len(batches), len(tasks), needs.held_back, tuple(notes))


def _sheet(needs: Needs, workspace: Workspace, batch: CrowdBatch, folder: Path) -> pd.DataFrame:
    rows = []
    for task in sorted(batch.tasks, key=lambda task: task.position):
        item = needs.items[task.item_id]
        picture = workspace.get(item["image"])
        row = {"item": task.id, "image": f"images/{task.id}{suffix_of(picture)}", "rater": ""}
        atomic_write(folder / row["image"], picture)
        for number, (name, wording) in enumerate(wordings(needs.spec, task, item).items(), 1):
            row |= {f"text_{number}": wording, name: ""}
        rows.append(row)
    return pd.DataFrame(rows)


def _describe(needs: Needs, pools: Sequence[str], folder: Path) -> None:
    """The answers on offer and the instructions, in each pool's language."""
    spec = needs.spec
    for pool in pools:
        language = spec.pools[pool].language
        answers = [
            (name, code_of(question, value), caption_of(question, language, value))
            for name, question in spec.questions.items()
            for value in points(question) or sorted({*question.span, *question.labels_in(language)})
        ]
        table = pd.DataFrame(answers, columns=["question", "value", "label"])
        write_csv(table, folder / pool / "answers.csv")
        if instructions := spec.annotation.instructions.get(language):
            atomic_write(folder / pool / "instructions.txt", instructions + "\n")


@contextmanager
def _whole(out: Path) -> Iterator[Path]:
    """A folder that appears at `out` only once it is complete."""
    out = out.resolve()
    with temporary_folder(out) as draft:
        yield draft
        if out.exists():
            out.rmdir()
        draft.rename(out)
