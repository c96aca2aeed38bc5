"""Label Studio's full exports (JSON, snapshots, the task API) as a list of annotations."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from venire._util.errors import InputError
from venire.readers.table.cells import as_text, clean, trim
from venire.readers.table.records import Records
from venire.readers.table.table import Table

MEDIA = re.compile(r"(https?|s3|gs|azure-blob)://|/data/|data:\w+/|.*\.(png|jpe?g|webp|gif)$", re.I)

_ANSWER_KEYS = ("choices", "rating", "number", "taxonomy", "selected")  # the last is Pairwise
_REGION_KEYS = {"x", "start", "points", "rle"}


@dataclass(frozen=True)
class ExportedAnnotation:
    """One submission. `answers` has None where a control gives no rating."""

    place: str
    id: str
    task: str
    data: Mapping[str, Any]
    rater: str
    answers: Mapping[str, str | None]
    time: str
    seconds: str
    overwritten: str = ""  # when someone else edited it
    texts: Mapping[str, str] = field(default_factory=dict)  # what was typed, by TextArea


@dataclass
class Export:
    """The annotations of one file, its raters' pool, and the emails behind their user ids."""

    name: str
    annotations: list[ExportedAnnotation] = field(default_factory=list)
    set_aside: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)
    pool: str = ""
    stem: str = ""  # of the file's name
    emails: Mapping[str, str] = field(default_factory=dict)


def is_task(record: Mapping[str, Any]) -> bool:
    return isinstance(record.get("data"), dict) and ("annotations" in record or "drafts" in record)


def is_export(content: Table | Records) -> bool:
    tasks = content.objects if isinstance(content, Records) else []
    return bool(tasks) and all(map(is_task, tasks))


def from_tasks(tasks: Sequence[Mapping[str, Any]], name: str) -> Export:
    export = Export(name)
    prefilled = 0
    for position, task in enumerate(tasks, 1):
        number = as_text(task.get("id", position))
        try:
            export.set_aside["draft"] += len(task.get("drafts") or ())
            export.set_aside["prediction"] += len(task.get("predictions") or ())
            for entry in task.get("annotations") or ():
                if entry.get("was_cancelled"):
                    export.set_aside["skipped"] += 1
                elif entry.get("ground_truth"):
                    export.set_aside["ground truth"] += 1
                else:
                    export.annotations.append(_annotation(entry, task["data"], number, name))
                    prefilled += entry.get("parent_prediction") is not None
        except (AttributeError, KeyError, TypeError):
            raise InputError(
                "This task is not as Label Studio writes it.",
                f"{name}, task {number}",
                "Export the project again as JSON, with its annotations in full.",
            ) from None
    if prefilled:
        export.notes.append(
            f"{name}: {prefilled:,} annotations began from a model's prediction, "
            "which can inflate agreement."
        )
    return export


def _annotation(entry: Mapping[str, Any], data: Any, task: str, name: str) -> ExportedAnnotation:
    author, editor = entry.get("completed_by"), user_id(entry.get("updated_by"))
    email = author.get("email") if isinstance(author, dict) else None
    author = user_id(author)
    overwritten = editor.isdigit() and author.isdigit() and editor != author
    # Someone else's edit must not make an old annotation the rater's latest.
    time = (None if overwritten else entry.get("updated_at")) or entry.get("created_at")
    answers = {
        as_text(result["from_name"]): answer_of(result.get("value"))
        for result in entry.get("result") or ()
        if "from_name" in result
    }
    texts = {
        as_text(result.get("from_name")): "\n".join(
            map(trim, map(as_text, result["value"]["text"]))
        )
        for result in entry.get("result") or ()
        if result.get("type") == "textarea" and isinstance(result["value"].get("text"), list)
    }
    number = as_text(entry.get("id"))
    return ExportedAnnotation(
        f"{name}, task {task}, annotation {number}",
        number,
        task,
        {**data},
        as_text(email or author),
        answers,
        as_text(time),
        as_text(entry.get("lead_time")),
        (as_text(entry.get("updated_at") or time) or "unknown") if overwritten else "",
        texts,
    )


def user_id(user: object) -> str:
    return as_text(user.get("id") if isinstance(user, dict) else user)


def answer_of(value: object) -> str | None:
    """Several ticked choices are one answer, whatever their order. So is a taxonomy's path."""
    if not isinstance(value, dict) or _REGION_KEYS.intersection(value):
        return None
    for key in _ANSWER_KEYS:
        if key in value:
            parts = value[key] if isinstance(value[key], list) else [value[key]]
            paths = (part if isinstance(part, list) else [part] for part in parts)
            return " | ".join(sorted(" > ".join(clean(as_text(s)) for s in path) for path in paths))
    return None
