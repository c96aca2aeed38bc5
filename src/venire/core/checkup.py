"""Check a whole workspace: its ledger, and every file that it holds or should hold."""

from dataclasses import dataclass
from pathlib import Path

from venire.core.errors import InputError
from venire.core.inventory import HASH, Use, named_files
from venire.core.parallel import in_parallel
from venire.core.workspace import LEDGER, Workspace, open_workspace

_UNUSED = Use("a file that no table or paid call needs", "Delete it.")


@dataclass(frozen=True)
class Damage:
    path: Path
    fault: str  # "damaged", "missing" or "unreadable"
    what: str
    fix: str


@dataclass(frozen=True)
class Checkup:
    """Whether a workspace is whole."""

    workspace: Path
    passed: bool
    files: int
    problems: tuple[Damage, ...]


def check_workspace(root: Path) -> Checkup:
    """Changes nothing, and so works on a backup, or while another command runs."""
    if not ((root / LEDGER).exists() or (root / "files").exists()):
        fix = "Name a release, or a study that has been built."
        raise InputError("There is no workspace here.", str(root.parent), fix)
    with open_workspace(root, write=False) as workspace:
        return check_files(workspace)


def check_files(workspace: Workspace) -> Checkup:
    """Raises a CheckError if the ledger is damaged, since it alone knows what the files are."""
    workspace.check_ledger()
    for kind in workspace.kinds():
        workspace.records(kind)
    named = named_files(workspace)
    stored = {path.name for path in (workspace.root / "files").glob("*/*")}
    hashes = list(named | dict.fromkeys(sorted(filter(HASH.fullmatch, stored))))
    faults = in_parallel(lambda name: _fault(workspace, name), hashes, "Checking files")
    problems = tuple(
        Damage(workspace.path(name), fault, use.what, use.fix)
        for name, fault in zip(hashes, faults, strict=True)
        if fault and (name in named or fault != "missing")
        for use in [named.get(name, _UNUSED)]
    )
    return Checkup(workspace.root, not problems, len(hashes), problems)


def _fault(workspace: Workspace, file_hash: str) -> str | None:
    try:
        if workspace.holds(file_hash):
            return None
        return "damaged" if workspace.path(file_hash).exists() else "missing"
    except OSError:  # a failing disk, or the file's permissions
        return "unreadable"
