"""Label Studio's CSV and JSON_MIN exports, which mix a task's data with its answers."""

import json
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from venire._util.limits import check_shape
from venire.readers.columns import CARRIED
from venire.readers.options import RatingOptions
from venire.readers.ratings.answers import rough_numbers
from venire.readers.ratings.label_studio_json import MEDIA, Export, ExportedAnnotation, answer_of
from venire.readers.suggestions import AmbiguityError
from venire.readers.table.cells import as_text, clean
from venire.readers.table.records import Records
from venire.readers.table.table import Table, header_key, is_named

Row = Mapping[str, Any]

_MARKS = ("annotation_id", "annotator", "created_at", "lead_time", "id")
_OWN = {header_key(name): name for name in (*_MARKS, "updated_at", "agreement")}
_JSON_MIN_END = ("annotator", "annotation_id", "created_at", "updated_at", "lead_time")
_TYPED = re.compile(r'\[?\{"(rating|number|choices|taxonomy|selected)"')
_MOST_CHOICES = 11
_ENOUGH_TASKS = 5  # if so many tasks have several raters who never differ, it is no answer


def from_flat(loaded: Table | Records, options: RatingOptions) -> Export | None:
    """The annotations of a flat export, or None if this is, or is to be read as, a plain table."""
    if isinstance(loaded, Records):
        keys = {key for record in loaded.objects for key in record}
    else:
        keys = set(loaded.cells.columns)
    own = {key: _OWN[header_key(key)] for key in keys if header_key(key) in _OWN}
    if options.shape or options.question or header_key(options.rater or "annotator") != "annotator":
        return None
    if not set(own.values()).issuperset(_MARKS):
        return None
    own = {key: name for key, name in own.items() if key == name or name not in keys}
    export = Export(loaded.name)
    records: list[Any]
    if isinstance(loaded, Records):
        records = loaded.objects
        places = [f"{loaded.name}, {loaded.unit} {number}" for number in loaded.numbers]
    else:
        records = [*loaded.cells.to_dict("records")]
        places = [loaded.where(number) for number in loaded.cells.index]
    check_shape(len(records), len(keys), loaded.name)
    rows = [{own.get(key, key): cell for key, cell in record.items()} for record in records]
    questions = _questions(rows, export, options)
    export.annotations += [
        _annotation(row, place, questions)
        for row, place in zip(rows, places, strict=True)
        if _is_rated(row)
    ]
    export.notes.append(
        "CSV and JSON_MIN exports do not show skips, ground truth or answers that someone "
        "overwrote. The full JSON export does."
    )
    return export


def _is_rated(row: Row) -> bool:
    return bool(as_text(row.get("annotation_id")) or as_text(row.get("annotator")))


def _annotation(row: Row, place: str, questions: Sequence[str]) -> ExportedAnnotation:
    def number(value: object) -> str:
        return as_text(value).removesuffix(".0")

    author = row.get("annotator")
    return ExportedAnnotation(
        place,
        number(row.get("annotation_id")),
        number(row.get("id")),
        {key: cell for key, cell in row.items() if key not in (*_OWN.values(), *questions)},
        number(author.get("email") if isinstance(author, dict) else author),
        {key: _answer(row[key]) for key in questions if key in row},
        as_text(row.get("updated_at") or row.get("created_at")),
        as_text(row.get("lead_time")),
    )


def _answer(cell: object) -> str | None:
    if isinstance(cell, str) and cell.startswith(('[{"', '{"', '["')):
        try:
            cell = json.loads(cell)
        except (ValueError, RecursionError):
            return None
    if isinstance(cell, list) and cell:
        return answer_of(cell[0]) if len(cell) == 1 else None
    return answer_of(cell) if isinstance(cell, dict) else clean(as_text(cell if cell != [] else ""))


def _questions(rows: Sequence[Row], export: Export, options: RatingOptions) -> list[str]:
    keys = [k for k in dict.fromkeys(k for row in rows for k in row) if k not in _OWN.values()]
    if (
        named := [k for k in keys if is_named(k, options.value or options.questions)]
    ) or options.value:
        return named
    given = (options.item, options.pool, options.cluster, *options.by, "item", "item_id", *CARRIED)
    data = {header_key(part) for name in given if name for part in name.split("+")}
    for row in rows:
        if not _is_rated(row):
            data.update(header_key(key) for key, cell in row.items() if as_text(cell))
    keys = [key for key in keys if header_key(key) not in data]
    cells = {key: [_answer(row.get(key)) for row in rows] for key in keys}
    possible = {key: cells[key] for key in keys if not _is_free_text(cells[key])}
    if (ordered := _between_id_and_annotator(rows)) is not None:
        return [key for key in possible if key in ordered]
    questions = _guess_questions(rows, possible)
    if possible and not questions:
        raise AmbiguityError(
            "This export does not show which columns are answers and which are the tasks' data.",
            export.name,
            "Export as JSON, or name the questions with --value.",
            *({"value": (key,)} for key in possible),
        )
    left = [key for key in possible if key not in questions]
    export.notes.append(
        f"{export.name}: took {', '.join(questions)} for the questions"
        + (f", and not {', '.join(left)}" if left else "")
        + ". --value picks others."
    )
    return questions


def _between_id_and_annotator(rows: Sequence[Row]) -> set[str] | None:
    """JSON_MIN writes the data, the task's id, the answers and the annotator, in that order."""
    answers: set[str] = set()
    for keys in {tuple(row) for row in rows if _is_rated(row)}:
        # A data key named `id` holds the id's place, at the start.
        if "id" not in keys or keys[0] == "id" or keys[-5:] != _JSON_MIN_END:
            return None
        answers.update(keys[keys.index("id") + 1 : -5])
    return answers


def _guess_questions(rows: Sequence[Row], cells: dict[str, list[str | None]]) -> list[str]:
    """The columns that differ between a task's raters, as data never does, and those like them."""
    tasks = defaultdict(list)
    for position, row in enumerate(rows):
        if _is_rated(row):
            tasks[as_text(row.get("id"))].append(position)
    shared = [positions for positions in tasks.values() if len(positions) > 1]

    def varies(key: str) -> bool:
        return any(
            len({header_key(cells[key][n] or "").rstrip(".") for n in task}) > 1 for task in shared
        )

    sure = [k for k in cells if varies(k) or any(_TYPED.match(as_text(r.get(k))) for r in rows)]
    scale = {cell for key in sure for cell in cells[key]}

    def likely(key: str) -> bool:
        texts = [cell for cell in set(cells[key]) if cell]
        if scale.issuperset(texts):
            return True
        few = len(texts) <= _MOST_CHOICES and not re.search(r"(^|[_ ])id$", key, re.IGNORECASE)
        numeric = not np.isnan(rough_numbers(texts)).any()
        repeated = not sure and 1 < len(texts) <= len(rows) / 2
        return len(shared) < _ENOUGH_TASKS and few and (numeric or repeated)

    return [key for key in cells if key in sure or likely(key)]


def _is_free_text(cells: Sequence[str | None]) -> bool:
    """Links, and long texts that never repeat, are no choices."""
    texts = [cell for cell in cells if cell]
    if not texts or any(MEDIA.match(text) for text in texts):
        return True
    long = sum(len(text) for text in texts) > 15 * len(texts)
    return long and len(texts) > 8 and len(set(texts)) > 0.8 * len(texts)
