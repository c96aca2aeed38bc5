"""Check a release with nothing but its own files: hashes first, then every statistic."""

import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from venire._util.errors import InputError
from venire._util.hashing import digest
from venire._util.progress import progress
from venire._util.text import abbreviate_list
from venire.cards.dataset.card import CARD, misstated_statistics
from venire.cards.dataset.metadata import lists_only
from venire.publish.manifest import read_manifest
from venire.publish.reader import Release, file_faults, read_study
from venire.publish.statistics import as_stated, consensus_columns, stated_statistics
from venire.study.study import Study
from venire.tables import CONTENT
from venire.validation.agreement.of_study import study_agreement
from venire.validation.gates.gate_result import GateResult
from venire.validation.gates.registry import method_version, run_gates
from venire.validation.images import MEASURES_VERSION
from venire.validation.images.measures_table import measure_items
from venire.workspace.store import open_workspace

# Explanations may be reworded by a later venire. What they explain may not change.
_UNCHECKED = {"summary", "fix", "why", "notes", "reason"}


@dataclass(frozen=True)
class VerifyResult:
    """Whether a release is intact, and its statistics follow from its rows."""

    name: str
    version: str
    passed: bool
    simulated: bool
    files: int
    problems: tuple[str, ...]
    gates: tuple[GateResult, ...]  # recomputed; none if the files are damaged
    notes: tuple[str, ...] = ()  # where later methods than the release's would judge it otherwise


def verify_release(folder: Path) -> VerifyResult:
    """Hold a release to the gates and statistics of the method version that made it."""
    manifest, notes = read_manifest(folder), list[str]()
    if manifest.methods > method_version():
        raise InputError(
            f"This release was made by method version {manifest.methods}, and this venire knows "
            f"up to {method_version()}.",
            where=str(folder),
            fix="Upgrade venire.",
        )
    problems, gates = file_faults(folder, manifest), tuple[GateResult, ...]()
    if not problems:
        study = replace(read_study(folder, manifest), method_version=manifest.methods)
        release, gates = Release(folder, manifest, study), run_gates(study)
        blocking = [gate for gate in gates if gate.blocks]
        problems += [f"the gate {gate.gate} does not pass: {gate.summary}" for gate in blocking]
        problems += [*_check_manifest(release), *_check_images(release)]
        if not gates[0].blocks:  # the tables fit their schemas
            problems += [*_check_statistics(release, gates), *_check_card(release, gates)]
        # Only the measures of an earlier venire cannot be taken again.
        if not problems and manifest.measures not in range(1, MEASURES_VERSION):
            problems += _check_measures(release)
        if not problems and manifest.methods < method_version():
            notes += _under_latest_methods(study, gates)
    return VerifyResult(
        manifest.name,
        manifest.version,
        not problems,
        manifest.simulated,
        len(manifest.files),
        tuple(problems),
        gates,
        tuple(notes),
    )


def _under_latest_methods(released: Study, gates: Sequence[GateResult]) -> Iterator[str]:
    latest = replace(released, method_version=None)
    made = f"This release has method version {released.method_version}. Under {method_version()},"
    # A waiver speaks only of what its author was shown, even if it names a later gate too.
    waived = {gate.gate for gate in gates if gate.waiver}
    for gate in run_gates(latest):
        if gate.blocks or (gate.waiver and gate.gate not in waived):
            yield f"{made} the gate {gate.gate} would not pass: {gate.summary}"
    before, now = (as_stated(study_agreement(study), released) for study in (released, latest))
    if changed := list(_differences(before, now, "questions")):
        yield f"{made} its statistics would differ: {abbreviate_list(changed, 3)}."


def _check_manifest(release: Release) -> Iterator[str]:
    study = release.study
    actual = {"name": study.spec.name, "version": study.spec.version, "simulated": study.simulated}
    for key, value in actual.items():
        if getattr(release.manifest, key) != value:
            yield f"the manifest's '{key}' is not that of the release, which is {value}"


def _check_images(release: Release) -> Iterator[str]:
    swapped, tables = [], release.study.tables
    total = sum(len(tables[name]) * len(content.images) for name, content in CONTENT.items())
    with progress("Checking images", total) as advance:
        for name in CONTENT:
            for row, stated, data in release.images(name):
                swapped += [row] if digest(data) != stated else []
                advance()
    if swapped:
        yield f"these are not the images that their hashes name: {abbreviate_list(swapped)}"


def _check_statistics(release: Release, gates: tuple[GateResult, ...]) -> Iterator[str]:
    for name, actual in stated_statistics(release.study, gates).items():
        try:
            stated = json.loads((release.folder / name).read_bytes())
        except (OSError, ValueError):
            stated = None
        if wrong := list(_differences(stated, actual, "")):
            yield f"{name} does not follow from the rows: {abbreviate_list(wrong, 3)}"
    for column, values in consensus_columns(release.study).items():
        stated = release.study.items.get(column)
        if stated is None or any(_differences(list(stated), list(values), "")):
            yield f"the column {column} does not follow from the ratings"


def _check_card(release: Release, gates: tuple[GateResult, ...]) -> Iterator[str]:
    listed = CARD in release.manifest.files
    card = (release.folder / CARD).read_text("utf-8", "replace") if listed else ""
    if wrong := misstated_statistics(card, release.study, gates):
        yield f"the card's figures do not follow from the rows: {abbreviate_list(wrong, 3)}"
    if not lists_only(card, release.manifest.tables):
        yield "the card's configs are not the release's tables"


def _check_measures(release: Release) -> Iterator[str]:
    """Measure the images again. Decoders differ a little, so the match need not be exact."""
    keys = ["item_id", "other_id"]
    with TemporaryDirectory() as scratch, open_workspace(Path(scratch)) as workspace:
        for _, _, data in release.images("items"):
            workspace.put(data)
        actual = measure_items(release.study.items, workspace)
    actual = actual.fillna({"other_id": ""}).set_index(keys)
    stated = release.study.tables["measures"].fillna({"other_id": ""}).drop_duplicates(keys)
    stated = stated.set_index(keys).reindex(actual.index)
    numbers = actual.columns.drop("phash")
    close = np.isclose(stated[numbers], actual[numbers], 0.02, 0.02, equal_nan=True).all(axis=1)
    hashes = zip(stated["phash"].fillna("0"), actual["phash"].fillna("0"), strict=True)
    close &= np.array([(int(a, 16) ^ int(b, 16)).bit_count() <= 2 for a, b in hashes], bool)
    if not close.all():
        wrong = list(actual.index[~close].unique(0))
        yield f"the measures do not follow from the images: {abbreviate_list(wrong)}"


def _differences(stated: Any, actual: Any, at: str) -> Iterator[str]:
    """Where the stated values differ from the actual ones."""
    if isinstance(stated, dict) and isinstance(actual, dict):
        # A question or a pool may have the name of an explanation.
        prose = {key for key in _UNCHECKED if not isinstance(actual.get(key), dict)}
        for key in sorted((stated.keys() | actual.keys()) - prose):
            yield from _differences(stated.get(key), actual.get(key), f"{at}.{key}")
    elif isinstance(stated, list) and isinstance(actual, list | tuple):
        if len(stated) != len(actual):
            yield f"{at or 'the list'} has {len(stated)} entries, not {len(actual)}"
        for index, (one, other) in enumerate(zip(stated, actual, strict=False)):
            yield from _differences(one, other, f"{at}[{index}]")
    elif not _equal(stated, actual):
        yield f"{at or 'it'} says {str(stated)[:40]}, not {str(actual)[:40]}"


def _equal(stated: Any, actual: Any) -> bool:
    if isinstance(stated, float | int) and isinstance(actual, float | int):
        both_missing = math.isnan(stated) and math.isnan(actual)
        return both_missing or math.isclose(stated, actual, abs_tol=1e-6)
    return bool(stated == actual)
