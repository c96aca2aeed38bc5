"""The ratings that a spec lists, imported by the build."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import cast

from venire.annotation.files import Source
from venire.annotation.importing import import_files
from venire.annotation.options import Columns, layout_from
from venire.core.errors import InputError
from venire.core.files import digest, fingerprint, read_file, write_whole
from venire.core.wording import counted
from venire.core.workspace import Workspace
from venire.providers.hub.datasets import fetch_rows
from venire.specs.hub import RatingSource
from venire.specs.loader import SpecFile


def import_declared(file: SpecFile, workspace: Workspace) -> list[str]:
    """Import each source that is new or has changed, and say what that added."""
    notes = []
    with TemporaryDirectory() as scratch:
        for index, source in enumerate(file.spec.ratings):
            path = _file_of(file, index, source, workspace, Path(scratch))
            columns = cast(Columns, source.columns.model_dump(exclude_defaults=True))
            key = fingerprint(digest(read_file(path)), columns, source.round)
            if workspace.record("declared ratings", key):
                continue
            done = import_files(file, workspace, [Source(path)], layout_from(columns), source.round)
            workspace.remember("declared ratings", {key: True})
            added = counted(done.added, done.table.removesuffix("s"))
            aside = "".join(f"; set aside {n:,} {reason}" for reason, n in done.set_aside.items())
            notes += [f"Imported {added} from {path.name}{aside}.", *done.notes]
    return list(dict.fromkeys(notes))


def _file_of(
    file: SpecFile, index: int, source: RatingSource, workspace: Workspace, scratch: Path
) -> Path:
    where = file.where("ratings", index)
    if source.file and not source.hub:
        return file.folder / source.file
    if source.file or not source.hub:
        raise InputError("Where are these ratings?", where, "Give either `file` or `hub`.")
    rows = fetch_rows(source.hub, None, workspace, where).rows
    # As a file, the rows get the reader, the checks and the raw copy that any file gets.
    lines = "".join(json.dumps(row) + "\n" for row in rows)
    return write_whole(scratch / "hub" / f"{source.hub.repo.replace('/', '--')}.jsonl", lines)
