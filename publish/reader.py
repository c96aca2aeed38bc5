"""Open a release whose files are as its manifest says."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
from pydantic import TypeAdapter, ValidationError

from venire._util.errors import CheckError
from venire._util.hashing import digest
from venire._util.progress import progress
from venire._util.text import abbreviate_list
from venire.publish.manifest import (
    CRLF,
    FRESH_COPY,
    GATES,
    MANIFEST,
    SPEC,
    Manifest,
    files_in,
    hash_files,
    read_manifest,
)
from venire.publish.shards import read_images, read_table
from venire.specs.spec import Spec
from venire.study.study import Study
from venire.tables import CONTENT, TableName, checked, make_table
from venire.tables.schemas import table_names
from venire.validation.gates.gate_result import GateResult
from venire.validation.gates.registry import method_version
from venire.workspace.store import Workspace

_LARGEST_TEXT = 50_000_000  # bytes


@dataclass(frozen=True)
class Release:
    """A release folder, with its manifest and its tables."""

    folder: Path
    manifest: Manifest
    study: Study

    @property
    def has_latest_methods(self) -> bool:
        """Only then are its words those that this venire writes."""
        return self.manifest.methods == method_version()

    def images(self, table: TableName) -> Iterator[tuple[str, str, bytes]]:
        """Each image of a table, with its row's id and its stated hash."""
        return read_images(table, self.manifest.paths(table, self.folder))


def file_faults(folder: Path, manifest: Manifest) -> list[str]:
    """Each file that is missing, changed, or no part of the release."""
    present = set(files_in(folder)) - {MANIFEST}
    own = [name for name in manifest.files if _is_own_file(folder, name)]
    hashes = hash_files(folder, own)
    faults = [f"{name} is missing" for name in manifest.files if name not in hashes]
    changed = (name for name in hashes if hashes[name] != manifest.files[name])
    faults += [f"{name} {_change(folder / name, manifest.files[name])}" for name in changed]
    unlisted = (present | manifest.shards | {SPEC}) - set(manifest.files)
    return faults + [f"{name} is not in the manifest" for name in sorted(unlisted)]


def _change(path: Path, stated: str) -> str:
    """What happened to a file, where git's usual doings can be told."""
    with path.open("rb") as file:
        start = file.read(_LARGEST_TEXT)
    if start.startswith(b"version https://git-lfs"):
        return "is only a pointer: run `git lfs pull`"
    if digest(start.replace(b"\r\n", b"\n")) == stated:
        return CRLF
    return "was changed"


def _is_own_file(folder: Path, name: str) -> bool:
    """A link may lead only to the Hub cache's own store of files."""
    home, target = folder.resolve(), (folder / name).resolve()
    cached = home.parent.name == "snapshots" and target.is_relative_to(home.parents[2])
    return target.is_file() and (cached or target.is_relative_to(home))


def refuse_damage(folder: Path, manifest: Manifest) -> None:
    if faults := file_faults(folder, manifest):
        what = f"The release is damaged: {abbreviate_list(faults)}."
        raise CheckError(what, str(folder), FRESH_COPY)


def open_release(folder: Path) -> Release:
    manifest = read_manifest(folder)
    refuse_damage(folder, manifest)
    return Release(folder, manifest, read_study(folder, manifest))


def read_study(folder: Path, manifest: Manifest) -> Study:
    try:
        spec = Spec.model_validate_json((folder / SPEC).read_bytes())
        tables = {
            name: checked(name, read_table(name, paths)) if paths else make_table(name, [])
            for name in table_names()
            for paths in [manifest.paths(name, folder)]
        }
    except (ValidationError, pa.ArrowException) as error:
        cause = str(error).splitlines()[0]
        raise CheckError(f"The release cannot be read: {cause}.", str(folder), FRESH_COPY) from None
    return Study(spec, tables)


def copy_images(release: Release, workspace: Workspace) -> None:
    """Put the release's images in a workspace, where their hashes find them."""
    for name, content in CONTENT.items():
        hashes = content.image_cells(release.study.tables[name])["hash"]
        if all(map(workspace.size, hashes)):
            continue
        with progress(f"Unpacking {name}", len(hashes)) as advance:
            for row, stated, data in release.images(name):
                if workspace.put(data) != stated:
                    what = f"The image of '{row}' is not the one that its hash names."
                    raise CheckError(what, str(release.folder), FRESH_COPY)
                advance()


def stated_gates(release: Release) -> dict[str, str]:
    """By gate, its result and value as they were released."""
    return {
        gate.gate: f"{gate.label} {gate.figure}".strip() for gate in released_gates(release.folder)
    }


def released_gates(folder: Path) -> list[GateResult]:
    try:
        return TypeAdapter(list[GateResult]).validate_json((folder / GATES).read_bytes())
    except (OSError, ValidationError):
        raise CheckError(f"{GATES} cannot be read.", str(folder), FRESH_COPY) from None
