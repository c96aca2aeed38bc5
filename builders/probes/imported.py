"""`probes.imported`: ready-made images and traces, measured like any other probe."""

import json
import re
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from PIL import ImageChops

from venire._util.errors import InputError, combine_errors, did_you_mean
from venire._util.hashing import digest, fingerprint
from venire._util.images import as_png, clean_image, decode
from venire._util.parallel import parallel_map
from venire._util.text import abbreviate_list
from venire.builders.build_result import BuildResult, Row, TablePlan
from venire.builders.probes.controls import tint
from venire.builders.source_images import local_image
from venire.builders.splits import image_group_id
from venire.builders.traces import Reasoning, write_traces
from venire.readers.table import read_table
from venire.specs.base import Mistake, check_split
from venire.specs.dataset_probes import ImportedProbes
from venire.specs.loader import SpecFile
from venire.validation.images.edits import control_change, measure_edit
from venire.workspace.records.tables import last_stored
from venire.workspace.store import Workspace

_REQUIRED = ("image", "image_flip", "question", "value", "injected")
_OPTIONAL = (
    "id",
    "image_null",
    "clean",
    "corrupted",
    "box",
    "group",
    "split",
    "edit",
    "size",
    "possible_values",
)
_WHOLE = 0.95  # of an image, in a box that was taken from the pixels


def plan(file: SpecFile, imported: ImportedProbes, workspace: Workspace) -> TablePlan:
    result = _imported(file, imported, workspace, digest)
    return TablePlan(len(result.rows), result.cached, result.made, notes=result.notes)


def build(file: SpecFile, imported: ImportedProbes, workspace: Workspace) -> BuildResult:
    return _imported(file, imported, workspace, workspace.put)


def _imported(
    file: SpecFile, imported: ImportedProbes, workspace: Workspace, store: Callable[[bytes], str]
) -> BuildResult:
    """Every row, or an error that names each faulty one."""
    if not imported.file:
        raise InputError(
            "Where are these probes?", file.where("probes", "imported"), "Give `file`."
        )
    path = file.resolve(imported.file)
    table = read_table(path, expect=[*_REQUIRED, *_OPTIONAL])
    headers = {name: header for name in (*_REQUIRED, *_OPTIONAL) if (header := table.column(name))}
    for name in (name for name in _REQUIRED if name not in headers):
        fix = f"It needs {', '.join(_REQUIRED)}. {did_you_mean(name, table.cells.columns)}"
        raise InputError(f"There is no column '{name}'.", table.name, fix)
    if table.cells.empty:
        raise InputError("There is a header, but no row below it.", table.name, "Check the file.")
    cells = table.cells[list(headers.values())].set_axis(list(headers), axis=1).to_dict("records")
    found = parallel_map(
        partial(_attempt, path.parent, store, imported.redrawn_controls), cells, "Reading probes"
    )
    rows: dict[str, Row] = {}
    problems = []
    for number, one in zip(table.cells.index, found, strict=True):
        if isinstance(one, InputError):
            problems.append(InputError(one.what, table.where(number), one.fix))
        elif rows.setdefault(one["probe_id"], one) is not one:
            fix = "Give each row an `id` of its own, or remove the copy."
            problems.append(
                InputError(f"'{one['probe_id']}' stands twice.", table.where(number), fix)
            )
    if problems:
        raise combine_errors(problems, "No probe was imported")
    notes = list(table.notes)
    if unread := [header for header in table.cells.columns if header not in headers.values()]:
        notes.append(f"{table.name}: did not read {abbreviate_list(unread, 20)}.")
    if whole := [name for name, row in rows.items() if _is_everywhere(row)]:
        notes.append(
            f"The edit differs from its image all over in {abbreviate_list(whole)}, as after "
            "saving a JPEG again. Give an `image_null` that took the same route, or a judge may "
            "react to that."
        )
    before = last_stored(workspace, "probes")
    known = set() if before is None else set(before.get("recipe", ()))
    cached = sum(row["recipe"] in known for row in rows.values())
    groups = {name: row["group_id"] for name, row in rows.items()}
    return BuildResult(
        [*rows.values()], len(rows) - cached, cached, groups=groups, notes=tuple(notes)
    )


def _attempt(
    folder: Path, store: Callable[[bytes], str], redrawn: bool, cells: Mapping[Any, str]
) -> Row | InputError:
    try:
        return _row(folder, store, redrawn, {name: cell for name, cell in cells.items() if cell})
    except InputError as error:
        what = f"{error.what} ({Path(error.where).name})" if error.where else error.what
        return InputError(what, fix=error.fix)
    except Mistake as mistake:
        return InputError(mistake.what, fix=mistake.fix)


def _row(folder: Path, store: Callable[[bytes], str], redrawn: bool, cells: dict[str, str]) -> Row:
    needed = (
        *_REQUIRED,
        *(("clean", "corrupted") if cells.keys() & {"clean", "corrupted"} else ()),
    )
    for name in (name for name in needed if name not in cells):
        raise InputError(f"The row has no `{name}`.", fix="Fill it in, or remove the row.")
    possible = cells.get("possible_values", "1").removesuffix(".0")  # as pandas writes it
    if not possible.isdecimal() or not int(possible):
        raise InputError(
            f"'{possible}' is no count of possible values.", fix="Write a whole number."
        )
    names = [name for name in ("image", "image_flip", "image_null") if name in cells]
    files = {name: clean_image(local_image(folder, cells[name]), cells[name]) for name in names}
    image, flip = decode(files["image"]), decode(files["image_flip"])
    changed = ImageChops.difference(image, flip).getbbox() if image.size == flip.size else None
    box = _box(cells["box"], image.size) if "box" in cells else changed or (0, 0, *image.size)
    own_control = "image_null" in files
    null = (
        decode(files["image_null"])
        if own_control
        else tint(image.copy(), changed or (0, 0, *image.size))
    )
    measures = measure_edit(image, flip, null, box)
    measures |= (
        {"control_change": control_change(image, flip, null)} if own_control and redrawn else {}
    )
    files.setdefault("image_null", as_png(null))
    hashes: dict[str, str] = {name: store(data) for name, data in files.items()}
    words = {name: cells[name] for name in ("question", "value", "injected")}
    name = cells.get("id") or f"imported-{fingerprint(hashes['image_flip'], words)[:12]}"
    usual = write_traces(name, words["value"], words["injected"], _reasoning)
    traces = {"clean": cells.get("clean", usual[0]), "corrupted": cells.get("corrupted", usual[1])}
    return {
        "probe_id": name,
        "group_id": cells.get("group") or image_group_id(image),
        "split": check_split(cells["split"]) if "split" in cells else None,
        "source": "imported",
        "edit": cells.get("edit", "imported"),
        "size": cells.get("size"),
        "possible_values": int(possible) if "possible_values" in cells else None,
        "recipe": fingerprint(name, hashes, words, traces),
        "provenance": json.dumps(
            {
                "control": "given" if own_control else "made",
                "box": "given" if "box" in cells else "found",
            }
        ),
        **words,
        **traces,
        **hashes,
        **measures,
    }


def _box(cell: str, size: tuple[int, int]) -> tuple[int, ...]:
    if len(edges := re.findall(r"-?\d+(?:\.\d+)?", cell)) != 4:
        raise InputError(
            f"'{cell}' is no box.", fix="Write left, top, right and bottom, in pixels."
        )
    return tuple(
        round(min(max(float(edge), 0), side)) for edge, side in zip(edges, size * 2, strict=True)
    )


def _reasoning(value: str) -> Reasoning:
    return Reasoning(["I find what the question is about.", f"What I see there: {value}."], value)


def _is_everywhere(row: Row) -> bool:
    left, top, right, bottom = row["box"]
    whole = (right - left) * (bottom - top) >= _WHOLE * row["width"] * row["height"]
    made = "given" not in json.loads(row["provenance"]).values()
    return bool(whole and made and row["image"] != row["image_flip"])
