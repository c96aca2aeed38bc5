"""Which stored files the ledger refers to."""

import json
from collections.abc import Container, Iterator
from typing import Any

from venire._util.hashing import HASH
from venire.workspace.errors import WRONG_SHAPE, damaged_ledger
from venire.workspace.records import annotation, building, calls, tables, versions
from venire.workspace.records.kind import FileRef, RecordKind, SingleRecord
from venire.workspace.store import LEDGER, Workspace

# A file with several uses is described by its first, so the most telling kinds lead.
DECLARED_KINDS: tuple[RecordKind[Any], ...] = tuple(
    declared.kind if isinstance(declared, SingleRecord) else declared
    for module in (tables, annotation, building, calls, versions)
    for declared in vars(module).values()
    if isinstance(declared, RecordKind | SingleRecord)
)


def required_files(workspace: Workspace) -> dict[str, FileRef]:
    """By hash, every file that must be there."""
    found: dict[str, FileRef] = {}
    for ref in _file_refs(workspace, ()):
        if ref.required:
            found.setdefault(ref.hash, ref)
    return found


def referenced_files(workspace: Workspace, ignoring: Container[RecordKind[Any]]) -> set[str]:
    """The hashes that any record refers to, but for those of the ignored kinds.

    In a kind that this venire does not declare, whatever looks like a hash counts.
    """
    found = {ref.hash for ref in _file_refs(workspace, ignoring)}
    for name in workspace.kind_names():
        if not any(kind.covers(name) for kind in DECLARED_KINDS):
            found.update(HASH.findall(json.dumps(workspace.records(RecordKind(name, object)))))
    return found


def _file_refs(workspace: Workspace, ignoring: Container[RecordKind[Any]]) -> Iterator[FileRef]:
    names = workspace.kind_names()
    for kind in DECLARED_KINDS:
        if not kind.files or kind in ignoring:
            continue
        for name in filter(kind.covers, names):
            for ref in kind.files(workspace.records(RecordKind(name, kind.type)), workspace):
                if not HASH.fullmatch(ref.hash):
                    raise damaged_ledger(WRONG_SHAPE, workspace.root / LEDGER)
                yield ref
