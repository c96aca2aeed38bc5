"""Records of which stored file is the current copy of each table."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import pandas as pd

from venire._util.errors import CheckError
from venire.tables import CONTENT
from venire.workspace.errors import FROM_BACKUP
from venire.workspace.records.kind import REBUILD, FileRef, RecordKind

if TYPE_CHECKING:
    from venire.workspace.store import Workspace

OLD_TABLES = "old tables"


@dataclass(frozen=True)
class BaseRelease:
    """What a workspace took from its spec's `base`, so that the release is needed only once."""

    title: str | None = None
    tables: dict[str, str] = field(default_factory=dict)  # stored files by table
    exclude: dict[str, dict[str, str]] = field(default_factory=dict)
    sources: list[dict[str, Any]] = field(default_factory=list)  # for their credits
    ratings: list[dict[str, Any]] = field(default_factory=list)  # likewise
    rejected: dict[str, str] = field(default_factory=dict)  # by item, the recipe that was rejected
    described: dict[str, str | None] = field(default_factory=dict)  # each pool's description
    item_tables: list[dict[str, Any]] = field(default_factory=list)  # its `items`, for the credits
    written: dict[str, Any] | None = None  # its `triplets.written`


def readable_table(workspace: Workspace, file_hash: str | None) -> pd.DataFrame | None:
    """None for a table that is absent or damaged. Damage is reported for its own file."""
    try:
        return workspace.frame(file_hash) if file_hash else None
    except CheckError:
        return None


def last_stored(workspace: Workspace, name: str) -> pd.DataFrame | None:
    """A table by its name, or None if it is absent or damaged."""
    return readable_table(workspace, workspace.record(TABLES, name))


def _table_files(tables: Mapping[str, str], workspace: Workspace) -> Iterator[FileRef]:
    for name, file_hash in tables.items():
        yield FileRef(file_hash, f"the {name} table", REBUILD if name in CONTENT else FROM_BACKUP)
        yield from _images_in(workspace, name, file_hash, REBUILD)


def _base_files(bases: Mapping[str, BaseRelease], workspace: Workspace) -> Iterator[FileRef]:
    for base in bases.values():
        for name, file_hash in base.tables.items():
            yield FileRef(file_hash, f"the {name} table of the base {base.title}")
            yield from _images_in(workspace, name, file_hash, FROM_BACKUP)


def _images_in(workspace: Workspace, name: str, file_hash: str, fix: str) -> Iterator[FileRef]:
    content = CONTENT.get(name)
    if content and (rows := readable_table(workspace, file_hash)) is not None:
        for row, column, image in content.image_cells(rows).itertuples(index=False):
            yield FileRef(image, f"the {column} of {content.noun} {row}", fix)


# By table name, the hash of its Parquet file.
TABLES = RecordKind("table", str, _table_files)
# By the spec's `base`.
BASES = RecordKind("base", BaseRelease, _base_files)
# By the name of a file of the journal, how many of its bytes the ledger holds.
JOURNAL = RecordKind("journal", int)
# By hash, what a file is that may be deleted once nothing refers to it.
SPARE_FILES = RecordKind("spare", str)
