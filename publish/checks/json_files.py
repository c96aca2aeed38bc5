"""Holds the statistics, the gate results and the Croissant file to the rows."""

import json
import math
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from venire._util.text import abbreviate_list, contrast
from venire.cards.dataset.croissant import croissant_files
from venire.publish.checks import Findings, Unchecked
from venire.publish.reader import Release
from venire.publish.shards import read_schemas
from venire.publish.statistics import consensus_columns, stated_statistics
from venire.validation.gates.gate_result import GateResult

# A later method version may reword these. What they explain may not change.
SENTENCES = frozenset({"summary", "fix", "why", "notes", "reason"})


def check_statistics(release: Release, gates: Sequence[GateResult]) -> Findings:
    ignored = () if release.has_latest_methods else SENTENCES
    for name, actual in stated_statistics(release.study, gates).items():
        if wrong := list(differences(_read_json(release, name), actual, "", ignored)):
            yield f"{name} does not follow from the rows: {abbreviate_list(wrong, 3)}"
    for column, values in consensus_columns(release.study).items():
        stated = release.study.items.get(column)
        if stated is None or any(differences(list(stated), list(values), "")):
            yield f"the column {column} does not follow from the ratings"
    if ignored:
        yield Unchecked("the sentences beside the statistics, which an earlier venire worded")


def check_croissant(release: Release) -> Findings:
    tables, hashes = release.manifest.tables, release.manifest.files
    files = croissant_files(release.study, tables, read_schemas(release.folder, tables), hashes)
    for name, actual in files.items():
        if wrong := list(differences(_read_json(release, name), actual, "")):
            yield f"{name} does not follow from the spec and rows: {abbreviate_list(wrong, 3)}"


def differences(stated: Any, actual: Any, at: str, ignored: Collection[str] = ()) -> Iterator[str]:
    """Where the stated JSON data differ from the actual, apart from the `ignored` keys."""
    if isinstance(stated, dict) and isinstance(actual, dict):
        # A question or a pool may have the name of an ignored key.
        skipped = {key for key in ignored if not isinstance(actual.get(key), dict)}
        for key in sorted((stated.keys() | actual.keys()) - skipped):
            yield from differences(stated.get(key), actual.get(key), f"{at}.{key}", ignored)
    elif isinstance(stated, list) and isinstance(actual, list | tuple):
        if len(stated) != len(actual):
            yield f"{at or 'the list'} has {len(stated)} entries, not {len(actual)}"
        for index, (one, other) in enumerate(zip(stated, actual, strict=False)):
            yield from differences(one, other, f"{at}[{index}]", ignored)
    elif not _equal(stated, actual):
        says, should = contrast(str(stated), str(actual))
        yield f"{at.lstrip('.') or 'it'} says {says}, not {should}"


def _read_json(release: Release, name: str) -> Any:
    try:
        return json.loads((release.folder / name).read_bytes())
    except (OSError, ValueError, RecursionError):
        return None


def _equal(stated: Any, actual: Any) -> bool:
    if isinstance(stated, float | int) and isinstance(actual, float | int):
        both_missing = math.isnan(stated) and math.isnan(actual)
        return both_missing or math.isclose(stated, actual, abs_tol=1e-6)
    return bool(stated == actual)
