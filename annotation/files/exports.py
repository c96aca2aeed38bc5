"""Label Studio's export formats, as one list of annotations."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from venire.annotation.files.answers import rough_numbers
from venire.annotation.files.columns import CARRIED, flags
from venire.annotation.files.layout import Layout
from venire.core.errors import InputError, some
from venire.core.reading import Records, Table, as_text, clean, header_key

MEDIA = re.compile(r"(https?|s3|gs|azure-blob)://|/data/|data:\w+/|.*\.(png|jpe?g|webp|gif)$", re.I)

_FLAT_MARKS = {"annotation_id", "annotator", "created_at", "lead_time"}
_FLAT_OWN = _FLAT_MARKS | {"id", "updated_at", "agreement"}
_ANSWER_KEYS = ("choices", "rating", "number")
_REGION_KEYS = {"x", "start", "points", "rle"}


@dataclass(frozen=True)
class Annotation:
    """One submission. `answers` has None where a control is no Choices, Rating or Number."""

    place: str
    id: str
    task: str
    data: Mapping[str, Any]
    rater: str
    answers: Mapping[str, str | None]
    time: str
    seconds: str
    overwritten: bool = False


@dataclass
class Export:
    name: str
    annotations: list[Annotation] = field(default_factory=list)
    set_aside: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)


def as_export(loaded: Table | Records, layout: Layout) -> Export | None:
    """The annotations of a Label Studio export, or None if this is some other file."""
    if isinstance(loaded, Records):
        if loaded.objects and all(map(_is_task, loaded.objects)):
            return from_tasks(loaded.objects, loaded.name)
        keys = {key for record in loaded.objects for key in record}
    else:
        keys = set(loaded.cells.columns)
    reshaped = layout.shape or layout.question or layout.rater not in (None, "annotator")
    if reshaped or not keys >= _FLAT_MARKS | {"id"}:
        return None
    if isinstance(loaded, Records):
        places = [f"{loaded.name}, {loaded.unit} {number}" for number in loaded.numbers]
        return _from_flat(loaded.objects, places, Export(loaded.name), layout, in_order=True)
    rows: list[Any] = loaded.cells.to_dict("records")
    places = [loaded.where(number) for number in loaded.cells.index]
    return _from_flat(rows, places, Export(loaded.name, notes=[*loaded.notes]), layout, False)


def _is_task(record: Mapping[str, Any]) -> bool:
    return isinstance(record.get("data"), dict) and ("annotations" in record or "drafts" in record)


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


def _annotation(entry: Mapping[str, Any], data: Any, task: str, name: str) -> Annotation:
    author, editor = entry.get("completed_by"), _user_id(entry.get("updated_by"))
    email = author.get("email") if isinstance(author, dict) else None
    author = _user_id(author)
    overwritten = editor.isdigit() and author.isdigit() and editor != author
    # Someone else's edit must not make an old annotation the rater's latest.
    time = (None if overwritten else entry.get("updated_at")) or entry.get("created_at")
    answers = {
        as_text(result["from_name"]): _answer(result.get("value"))
        for result in entry.get("result") or ()
        if "from_name" in result
    }
    number = as_text(entry.get("id"))
    return Annotation(
        f"{name}, task {task}, annotation {number}",
        number,
        task,
        {**data},
        as_text(email or author),
        answers,
        as_text(time),
        as_text(entry.get("lead_time")),
        overwritten,
    )


def _user_id(user: object) -> str:
    return as_text(user.get("id") if isinstance(user, dict) else user)


def _answer(value: object) -> str | None:
    """Several ticked choices are one answer, whatever their order."""
    if not isinstance(value, dict) or _REGION_KEYS.intersection(value):
        return None
    for key in _ANSWER_KEYS:
        if key in value:
            parts = value[key] if isinstance(value[key], list) else [value[key]]
            return " | ".join(sorted(clean(as_text(part)) for part in parts))
    return None


def _flat_answer(cell: object) -> str | None:
    if isinstance(cell, str) and cell.startswith(('[{"', '{"', '["')):
        try:
            cell = json.loads(cell)
        except (ValueError, RecursionError):
            return None
    if isinstance(cell, list):
        return _answer(cell[0]) if len(cell) == 1 else None if cell else ""
    return _answer(cell) if isinstance(cell, dict) else clean(as_text(cell))


def _from_flat(
    rows: Sequence[Mapping[str, Any]],
    places: Sequence[str],
    export: Export,
    layout: Layout,
    in_order: bool,
) -> Export:
    questions = _flat_questions(rows, export, layout, in_order)
    for row, place in zip(rows, places, strict=True):
        if as_text(row.get("annotation_id")) or as_text(row.get("annotator")):
            answers = {key: _flat_answer(row[key]) for key in questions if key in row}
            data = {k: v for k, v in row.items() if k not in _FLAT_OWN and k not in questions}
            author = row.get("annotator")
            export.annotations.append(
                Annotation(
                    place,
                    as_text(row.get("annotation_id")),
                    as_text(row.get("id")),
                    data,
                    as_text(author.get("email")) if isinstance(author, dict) else as_text(author),
                    answers,
                    as_text(row.get("updated_at") or row.get("created_at")),
                    as_text(row.get("lead_time")),
                )
            )
    export.notes.append(
        "CSV and JSON_MIN exports do not show skips, ground truth or answers that someone "
        "overwrote. The full JSON export does."
    )
    return export


def _flat_questions(
    rows: Sequence[Mapping[str, Any]], export: Export, layout: Layout, in_order: bool
) -> list[str]:
    """Flat exports mix a task's data with its answers, so tell them apart by how they behave."""
    keys = [key for key in dict.fromkeys(k for row in rows for k in row) if key not in _FLAT_OWN]
    wanted = set(map(header_key, layout.values or layout.questions))
    if (named := [key for key in keys if header_key(key) in wanted]) or layout.values:
        return named
    given = (layout.item, layout.pool, layout.cluster, *layout.by, "item", "item_id", *CARRIED)
    data = {header_key(part) for name in given if name for part in name.split("+")}
    for row in rows:
        order = list(row)
        if not as_text(row.get("annotator")):
            data.update(header_key(key) for key in order if as_text(row[key]))
        elif in_order and "id" in row:  # JSON_MIN writes the data, then the id, then the answers
            data.update(map(header_key, order[: order.index("id")]))
    keys = [key for key in keys if header_key(key) not in data]
    if in_order and keys and "id" not in [next(iter(row), "") for row in rows]:
        return [key for key in keys if not _is_free_text([_flat_answer(r.get(key)) for r in rows])]

    by_task: dict[str, defaultdict[str, list[str | None]]] = {k: defaultdict(list) for k in keys}
    for row in rows:
        for key in keys:
            by_task[key][as_text(row.get("id"))].append(_flat_answer(row.get(key)))
    cells = {key: [cell for found in by_task[key].values() for cell in found] for key in keys}
    keys = [key for key in keys if not _is_free_text(cells[key])]
    sure = [
        key
        for key in keys
        if any(len(set(found)) > 1 for found in by_task[key].values())
        or any(re.match(r'\[?\{"(rating|number|choices)"', as_text(row.get(key))) for row in rows)
    ]
    scale = {cell for key in sure for cell in cells[key]}
    shared = sum(count > 1 for count in Counter(as_text(row.get("id")) for row in rows).values())
    likely = []
    for key in keys:
        texts = [cell for cell in set(cells[key]) if cell]
        few = len(texts) <= 11 and not header_key(key).endswith("id")
        numeric = not np.isnan(rough_numbers(texts)).any()
        repeated = not sure and 2 * len(texts) <= len(rows)
        if key not in sure and (
            scale >= set(texts) or (shared < 5 and few and (numeric or repeated))
        ):
            likely.append(key)
    questions = [key for key in keys if key in sure or key in likely]
    if left := [key for key in keys if key not in questions]:
        export.notes.append(
            f"{export.name}: took {some(left, 12)} for the tasks' data, not for answers. "
            "--value names the questions."
        )
    if likely:
        export.notes.append(f"{export.name}: took {some(questions, 12)} for the questions.")
    if not questions and left:
        raise InputError(
            "This export does not show which columns are answers and which are the tasks' data.",
            export.name,
            f"Export as JSON, or name the questions, as in {flags('value', left[-1:])}",
        )
    return questions


def _is_free_text(cells: Sequence[str | None]) -> bool:
    """Links, and long texts that never repeat, are no choices."""
    texts = [cell for cell in cells if cell]
    if not texts or any(MEDIA.match(text) for text in texts):
        return True
    wordy = sum(len(text) for text in texts) > 15 * len(texts)
    return wordy and len(texts) > 8 and len(set(texts)) > 0.8 * len(texts)
