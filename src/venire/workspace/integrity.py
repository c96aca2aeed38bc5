"""Which stored files the ledger refers to, and whether each of them is intact."""

import json
from collections.abc import Container, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from venire._util.errors import InputError
from venire._util.hashing import HASH
from venire._util.parallel import parallel_map
from venire.workspace.errors import WRONG_SHAPE, damaged_ledger
from venire.workspace.records import annotation, building, calls, tables, versions
from venire.workspace.records.kind import FileRef, RecordKind, SingleRecord
from venire.workspace.store import LEDGER, Workspace, open_workspace

_UNUSED = FileRef("", "a file that no table or paid call needs", "Delete it.")


@dataclass(frozen=True)
class Damage:
    """A stored file that is damaged or missing, and how to get it back."""

    path: Path
    fault: str  # "damaged", "missing" or "unreadable"
    what: str
    fix: str


@dataclass(frozen=True)
class IntegrityReport:
    """The result of checking every stored file of a workspace."""

    workspace: Path
    passed: bool
    files: int
    problems: tuple[Damage, ...]


def check_workspace(root: Path) -> IntegrityReport:
    """Check every file. It only reads, so it works on a backup or while another command runs."""
    if not ((root / LEDGER).exists() or (root / "files").exists()):
        fix = "Name a release, or a study that has been built."
        raise InputError("There is no workspace here.", str(root.parent), fix)
    with open_workspace(root, write=False) as workspace:
        return check_files(workspace)


def check_files(workspace: Workspace) -> IntegrityReport:
    """Check an open workspace. A damaged ledger is a CheckError: it alone knows the files."""
    workspace.check_ledger()
    for name in workspace.kind_names():
        workspace.records(RecordKind(name, object))
    named = required_files(workspace)
    stored = {path.name for path in (workspace.root / "files").glob("*/*")}
    hashes = list(named | dict.fromkeys(sorted(filter(HASH.fullmatch, stored))))
    faults = parallel_map(lambda name: _fault(workspace, name), hashes, "Checking files")
    problems = tuple(
        Damage(workspace.path(name), fault, use.what, use.fix)
        for name, fault in zip(hashes, faults, strict=True)
        if fault and (name in named or fault != "missing")
        for use in [named.get(name, _UNUSED)]
    )
    return IntegrityReport(workspace.root, not problems, len(hashes), problems)


def _fault(workspace: Workspace, file_hash: str) -> str | None:
    try:
        if workspace.holds(file_hash):
            return None
        return "damaged" if workspace.path(file_hash).exists() else "missing"
    except OSError:  # a failing disk, or the file's permissions
        return "unreadable"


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
