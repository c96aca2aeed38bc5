"""Plans and builds the probes of `edit: swap-labels`. OCR reads each chart once ever."""

import json
from dataclasses import asdict

from PIL import Image

from venire._util.hashing import fingerprint, seed_from
from venire._util.images import as_png, decode
from venire._util.progress import progress
from venire.builders.build_result import BuildResult, Row, TablePlan, first_groups
from venire.builders.probes.charts.probe import ChartTask, chart_probe, size_of
from venire.builders.probes.charts.swaps import UncertainError
from venire.builders.probes.dataset import SOURCE, dataset_rows
from venire.builders.probes.photos.requests import IMAGES
from venire.builders.question_rows import SourceRow
from venire.builders.traces import write_traces
from venire.providers.cluster import Cluster
from venire.providers.ocr import TextLine, find_lines, read_line
from venire.specs.dataset_probes import DatasetProbes
from venire.specs.loader import SpecFile
from venire.specs.probes import Probes
from venire.tables import Outcome
from venire.validation.images.edits import measure_edit
from venire.workspace.records.building import DATASET_PROBES, OCR_LINES
from venire.workspace.store import Workspace

_VERSION = 3  # of the pixels and words that the same row gives
_MAX_PIXELS, _MAX_ASPECT = 16_000_000, 30


def plan(file: SpecFile, dataset: DatasetProbes, workspace: Workspace) -> TablePlan:
    rows = dataset_rows(file, dataset, workspace, store_images=False)
    done = _cached(file, dataset, rows.usable, workspace)
    probes, left = sum("outcome" not in one for one in done.values()), len(rows.usable) - len(done)
    note = "Only some of a dataset's rows give a probe. The build says how many."
    return TablePlan(probes + left, probes, left, notes=(*rows.notes, *[note] * bool(left)))


def build(
    file: SpecFile,
    dataset: DatasetProbes,
    workspace: Workspace,
    limit: int | None,
    _: Cluster | None,
) -> BuildResult:
    rows = dataset_rows(file, dataset, workspace, store_images=True)
    done = _cached(file, dataset, rows.usable, workspace)
    known = set(done)
    groups = first_groups((row.group for row in rows.usable if row.id not in done), limit)
    work = [row for row in rows.usable if row.id not in done and row.group in groups]
    with progress("Swapping labels", len(work)) as advance:
        for row in work:
            task = _task(file, dataset, row)
            try:
                done[row.id] = _probe(row, task, workspace)
            except UncertainError as error:
                done[row.id] = {"outcome": error.reason, "detail": error.detail}
            workspace.put_records(DATASET_PROBES, {_recipe(row, task): done[row.id]})
            advance()
    built, outcomes, seen = [], [], dict[tuple[str, ...], str]()
    for row in rows.usable:
        if (found := done.get(row.id)) is None:
            outcomes.append(Outcome("build", row.id, "not_built"))
        elif "outcome" in found:
            outcomes.append(Outcome("probes", row.id, found["outcome"], found["detail"]))
        elif seen.setdefault((row.group, found["question"]), row.id) != row.id:
            outcomes.append(Outcome("probes", row.id, "duplicate"))
        else:
            built.append(found)
    cached = sum(row["probe_id"] in known for row in built)
    ids = {row.id: row.group for row in rows.usable}
    return rows.finished(BuildResult(built, len(built) - cached, cached, tuple(outcomes), ids))


def _task(file: SpecFile, dataset: DatasetProbes, row: SourceRow) -> ChartTask:
    least, seed = (file.spec.probes or Probes()).min_values, seed_from(file.spec.seed, row.id)
    return ChartTask(row.question, row.answers[0], dataset.write_questions, least, seed)


def _recipe(row: SourceRow, task: ChartTask) -> str:
    return fingerprint(_VERSION, row.id, asdict(task))


def _cached(
    file: SpecFile, dataset: DatasetProbes, rows: list[SourceRow], workspace: Workspace
) -> dict[str, Row]:
    records = workspace.records(DATASET_PROBES)
    found = {row.id: records.get(_recipe(row, _task(file, dataset, row))) for row in rows}
    return {
        name: one
        for name, one in found.items()
        if one and all(workspace.holds(one[column]) for column in IMAGES if column in one)
    }


def _probe(row: SourceRow, task: ChartTask, workspace: Workspace) -> Row:
    image = decode(workspace.get(str(row.image)))
    if image.width * image.height > _MAX_PIXELS or max(image.size) > _MAX_ASPECT * min(image.size):
        raise UncertainError("unusual_size", "The image is too large or too thin for OCR.")
    probe = chart_probe(image, _lines(row.group, image, workspace), task, read_line)
    swap, (value, injected) = probe.swap, probe.values
    clean, corrupted = write_traces(row.id, value, injected, probe.reasoning)
    provenance = {
        "labels": [label.text for label in swap.labels],
        "moved": "swatches" if swap.in_legend else "labels",
        "question": "written" if probe.written else "own",
        "original_is_swapped": probe.original_is_swapped,
    }
    return {
        "probe_id": row.id,
        "group_id": row.group,
        "source": SOURCE,
        "edit": "swap-labels",
        "size": size_of(swap),
        "question": swap.question,
        "value": value,
        "injected": injected,
        "possible_values": swap.possible,
        "clean": clean,
        "corrupted": corrupted,
        "recipe": _recipe(row, task),
        "provenance": json.dumps(provenance, sort_keys=True, ensure_ascii=False),
        **{
            name: workspace.put(as_png(one)) for name, one in zip(IMAGES, probe.images, strict=True)
        },
        **measure_edit(*probe.images, probe.box),
    }


def _lines(key: str, image: Image.Image, workspace: Workspace) -> list[TextLine]:
    if (lines := workspace.record(OCR_LINES, key)) is None:
        lines = [asdict(line) for line in find_lines(image)]
        workspace.put_records(OCR_LINES, {key: lines})
    return [TextLine(one["text"], one["score"], tuple(map(tuple, one["corners"]))) for one in lines]
