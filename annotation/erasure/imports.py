"""Keeps an erased rater out of later imports and pulls."""

from collections.abc import Mapping
from pathlib import PurePosixPath

import pandas as pd

from venire._util.hashing import digest
from venire.annotation.erasure.raw_files import RaterTraces, without_rater
from venire.annotation.importing.matching import Problems
from venire.workspace.erased import ErasedIds
from venire.workspace.store import Workspace


def without_erased(
    rows: pd.DataFrame, workspace: Workspace, problems: Problems
) -> tuple[pd.DataFrame, list[RaterTraces]]:
    """The other raters' rows, and what the erased ones are known by."""
    erased, found = ErasedIds(workspace), []
    if not erased.records or "rater" not in rows:
        return rows, []
    gone = problems.resolve(rows[["pool", "rater"]], erased).astype(bool)
    for who, own in rows[gone].groupby("rater", observed=True):
        found.append(RaterTraces([str(who)], list(own.get("submitted", pd.Series()).dropna())))
        problems.set_aside["erased rater"] += len(own)
    return rows[~gone], found


def store_originals(
    files: Mapping[str, bytes], erased: list[RaterTraces], workspace: Workspace
) -> dict[str, str]:
    """Store a copy of each file, less the erased raters. Returns their hashes by name."""
    for traces in erased:
        kept = ((name, without_rater(data, name, traces)) for name, data in files.items())
        files = {unnamed(name, data, traces): data for name, data in kept if data is not None}
    return {name: workspace.put(data) for name, data in files.items()}


def unnamed(name: str, data: bytes, traces: RaterTraces) -> str:
    return digest(data)[:12] + PurePosixPath(name).suffix if traces.in_name(name) else name
