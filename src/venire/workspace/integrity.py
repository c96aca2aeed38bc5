"""Whether every stored file is intact, and the ledger knows all that was paid for or rated."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from venire._util.display import displayed
from venire._util.errors import InputError
from venire._util.hashing import HASH
from venire._util.parallel import parallel_map
from venire._util.text import pluralize
from venire.workspace.file_refs import required_files
from venire.workspace.records.kind import FileRef, RecordKind
from venire.workspace.store import LEDGER, Workspace, open_workspace
from venire.workspace.unrecorded import PAY_AGAIN, unrecorded_files

_UNUSED = FileRef("", "a file that no table or paid call needs", "Delete it.")


@dataclass(frozen=True)
class Damage:
    """What is wrong with a stored file or the ledger, and how to fix it."""

    path: Path
    fault: str  # "damaged", "missing", "unreadable", "outdated" or "unrecorded"
    what: str
    fix: str


@displayed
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
    problems += tuple(_unknown_to_ledger(workspace))
    return IntegrityReport(workspace.root, not problems, len(hashes), problems)


def _unknown_to_ledger(workspace: Workspace) -> Iterator[Damage]:
    build = "Run `venire build`, which brings them back."
    if workspace.recovered and not workspace.writing:
        what = f"the ledger, which lacks {pluralize(workspace.recovered, 'change')} of the journal"
        yield Damage(workspace.root / LEDGER, "outdated", what, build)
    found = unrecorded_files(workspace)
    for table in found.tables:
        what = f"a table with {table.lacking:,} {table.name} that the current one lacks"
        fix = f"{build} If it does not, they contradict others: import them again, or move it away."
        yield Damage(workspace.path(table.hash), "unrecorded", what, fix)
    for reply in found.replies:
        what = "a paid reply that the ledger does not know"
        yield Damage(workspace.path(reply), "unrecorded", what, PAY_AGAIN)


def _fault(workspace: Workspace, file_hash: str) -> str | None:
    try:
        if workspace.holds(file_hash):
            return None
        return "damaged" if workspace.path(file_hash).exists() else "missing"
    except OSError:  # a failing disk, or the file's permissions
        return "unreadable"
