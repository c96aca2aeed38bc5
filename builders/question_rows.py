"""The rows of a question-answer dataset, from a local table or from the Hub."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from math import isnan
from pathlib import Path
from typing import Any

from venire._util.errors import InputError, did_you_mean
from venire._util.hashing import fingerprint
from venire.builders.source_images import fetched_image, load_images, local_image
from venire.providers.hub.datasets import fetch_rows
from venire.readers.table import read_table
from venire.specs.loader import SpecFile
from venire.specs.question_dataset import QuestionDataset
from venire.workspace.records.building import SourceImage
from venire.workspace.store import Workspace

_IMAGE_TOKEN = re.compile(r"<image(?: ?\d+)?>")

_Cells = dict[str, Any]  # one row, by the keys of `columns`


@dataclass(frozen=True)
class SourceRow:
    """One row. Its id depends on its content alone, so that rows may be added and moved."""

    id: str
    group: str
    where: str  # never released: it may name a local file
    image: str | None
    image_error: str  # why there is no image, if the row names one
    question: str
    answers: tuple[str, ...]  # all are right, and the first is the usual one
    response: str | None  # None where the model is to write it


@dataclass(frozen=True)
class SourceDataset:
    rows: list[SourceRow]
    origin: str | None = None  # `<repo>@<commit>` on the Hub
    notes: tuple[str, ...] = ()


def read_dataset(
    file: SpecFile,
    source: QuestionDataset,
    at: tuple[str, str],
    workspace: Workspace,
    *,
    store_images: bool,
) -> SourceDataset:
    """Read the rows and their images, which `store_images` writes to the workspace.

    `at` is the source's place in the spec. Its last key starts each row's id.
    """
    columns: dict[str, str] = source.columns.model_dump(exclude_none=True)
    origin = None
    notes: tuple[str, ...] = ()
    load: Callable[[str], bytes]
    if hub := source.hub:
        fetched = fetch_rows(hub, list(columns.values()), workspace, file.where(*at, "columns"))
        table = [
            (f"{hub.repo}, row {number}", {key: row[name] for key, name in columns.items()})
            for number, row in enumerate(fetched.rows)
        ]
        origin, load = f"{hub.repo}@{fetched.commit}", partial(fetched_image, workspace)
    elif source.file:
        path = file.resolve(source.file)
        table, notes = _local_rows(path, columns)
        load = partial(local_image, path.parent)
    else:
        fix = "Add `file: rows.csv`, or `hub: {repo: org/name, revision: main}`."
        raise InputError(f"`{'.'.join(at)}` needs a dataset.", file.where(*at), fix)

    images = load_images((_text(row["image"]) for _, row in table), load, workspace, store_images)
    rows = [
        _source_row(at[1], where, row, images.get(_text(row["image"]), "")) for where, row in table
    ]
    if not any(row.image for row in rows):
        why = next((f" {row.where}: {row.image_error}" for row in rows if row.image_error), "")
        raise InputError(
            f"No row has a readable image in the column '{columns['image']}'.{why}",
            file.where(*at),
            "Check `columns.image`. In a local table, paths are relative to the table.",
        )
    return SourceDataset(rows, origin, notes)


def _local_rows(
    path: Path, columns: dict[str, str]
) -> tuple[list[tuple[str, _Cells]], tuple[str, ...]]:
    table = read_table(path, expect=list(columns.values()))
    headers = {key: table.column(column) for key, column in columns.items()}
    for key in (key for key, header in headers.items() if header is None):
        fix = f"{did_you_mean(columns[key], table.cells.columns)} Name it with `columns.{key}`."
        if key == "response":
            fix += " With `response: null`, the model writes the correct responses too."
        raise InputError(f"There is no column '{columns[key]}'.", table.name, fix)
    rows = [
        (table.where(number), {key: row[header] for key, header in headers.items()})
        for number, row in table.cells.to_dict("index").items()
    ]
    return rows, table.notes


def _source_row(prefix: str, where: str, cells: _Cells, image: SourceImage | str) -> SourceRow:
    question = _IMAGE_TOKEN.sub("", _text(cells["question"])).strip()
    listed = cells["answer"] if isinstance(cells["answer"], list) else [cells["answer"]]
    answers = tuple(text for text, _ in Counter(map(_answer, listed)).most_common() if text)
    response = _text(cells["response"]) if "response" in cells else None
    image_id = _text(cells["image"]) if isinstance(image, str) else image.group
    name = f"{prefix}-{fingerprint(image_id, question, answers, response)[:12]}"
    if isinstance(image, str):
        return SourceRow(name, name, where, None, image, question, answers, response)
    return SourceRow(name, image.group, where, image.image, "", question, answers, response)


def _answer(cell: object) -> str:
    """One answer's text. VQA keeps each annotator's answer in a record."""
    return " ".join(_text(cell.get("answer") if isinstance(cell, dict) else cell).split())


def _text(cell: object) -> str:
    missing = cell is None or (isinstance(cell, float) and isnan(cell))
    return "" if missing else str(cell).strip()
