"""Keeps an erased rater out of later imports and pulls."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import product
from pathlib import PurePosixPath

import pandas as pd

from venire._util.hashing import digest
from venire.annotation.erasure.raw_files import rater_ids, without_rater
from venire.annotation.erasure.traces import RaterTraces
from venire.annotation.importing.matching import Problems
from venire.workspace.erased import ErasedIds
from venire.workspace.pseudonyms import normalize_rater_id
from venire.workspace.records.annotation import ImportRecord
from venire.workspace.store import Workspace


def without_erased(
    rows: pd.DataFrame, workspace: Workspace, problems: Problems
) -> tuple[pd.DataFrame, list[RaterTraces]]:
    """The other raters' rows, and what the erased ones are known by."""
    erased, found = ErasedIds(workspace), []
    if not erased.records or "rater" not in rows:
        return rows, []
    gone = problems.resolve(rows[["pool", "rater"]], erased).astype(bool)
    for (pool, who), own in rows[gone].groupby(["pool", "rater"], observed=True):
        times = list(own.get("submitted", pd.Series()).dropna())
        found.append(RaterTraces(str(pool), [normalize_rater_id(str(who))], times))
        problems.set_aside["erased rater"] += len(own)
    return rows[~gone], found


def store_originals(
    files: Mapping[str, bytes],
    record: ImportRecord,
    found: list[RaterTraces],
    workspace: Workspace,
) -> ImportRecord:
    """Store a copy of each file, less the erased raters, and add the files to the record."""
    if (erased := ErasedIds(workspace)).records:
        ids = {who for name in files for who in rater_ids(files[name], name, record)}
        people = (one for one in product(record.pools, sorted(ids)) if erased(*one))
        found = found + [RaterTraces(pool, [normalize_rater_id(who)]) for pool, who in people]
    files = without_raters(files, record, found)
    return replace(record, files={name: workspace.put(data) for name, data in files.items()})


def without_raters(
    files: Mapping[str, bytes], record: ImportRecord, found: list[RaterTraces]
) -> Mapping[str, bytes]:
    """What can be kept of an import's files, by a name that is not one of these raters'."""
    for traces in found:
        kept = ((name, without_rater(data, name, traces, record)) for name, data in files.items())
        files = {
            unnamed(name, files[name], data, traces): data
            for name, data in kept
            if data is not None
        }
    return files


def unnamed(name: str, original: bytes, kept: bytes, traces: RaterTraces) -> str:
    """A name that only may be theirs stays unless the file held them: it may be another rater's."""
    is_theirs = traces.in_name(name) or (kept != original and traces.may_be_in_name(name))
    return digest(kept)[:12] + PurePosixPath(name).suffix if is_theirs else name
