"""The ratings that a spec lists. The build keeps the tables in step with them."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from venire._util.errors import InputError
from venire._util.files import atomic_write
from venire._util.hashing import file_digest, fingerprint
from venire._util.text import count_reason, pluralize
from venire.annotation.importing.importer import import_files
from venire.providers.hub.datasets import fetch_rows
from venire.readers.inputs import RatingInput
from venire.readers.options import RatingOptions
from venire.specs.hub import RatingSource
from venire.specs.loader import SpecFile
from venire.tables import TableName
from venire.workspace.records.building import BUILT_RATINGS
from venire.workspace.store import Workspace

_TABLES: tuple[TableName, ...] = ("ratings", "norms")
_FROM_SPEC = "declared"  # a column that only the workspace has


def spec_ratings_changed(file: SpecFile, workspace: Workspace) -> bool:
    """Whether the tables lag behind the list. A file that is not at hand counts as unchanged."""
    done = workspace.single(BUILT_RATINGS) or {}
    now = _file_hashes(file)
    return now.keys() != done.keys() or any(now[key] not in (None, done[key]) for key in now)


def import_spec_ratings(file: SpecFile, workspace: Workspace) -> list[str]:
    """Import the sources that are new. If one has changed or gone, all are taken in afresh."""
    if not spec_ratings_changed(file, workspace):
        return []
    done = workspace.single(BUILT_RATINGS) or {}
    now, notes = _file_hashes(file), []
    with TemporaryDirectory() as scratch:
        afresh = any(now.get(key, "gone") not in (None, state) for key, state in done.items())
        paths = {
            index: _file_of(file, index, workspace, Path(scratch))
            for index, source in enumerate(file.spec.ratings)
            if afresh or _source_key(source) not in done
        }
        with workspace.transaction():
            if afresh:
                _withdraw(workspace)
                notes.append(
                    "The list under `ratings` or a file in it changed, so it was read anew."
                )
            for index, path in paths.items():
                notes += _import_source(file, file.spec.ratings[index], path, workspace)
            states = {key: state or done.get(key) for key, state in now.items()}
            workspace.put_single(BUILT_RATINGS, states)
    return list(dict.fromkeys(notes))


def _source_key(source: RatingSource) -> str:
    return fingerprint(source.model_dump(exclude={"credit"}, exclude_defaults=True))


def _file_hashes(file: SpecFile) -> dict[str, str | None]:
    paths = {
        _source_key(source): source.file and file.resolve(source.file)
        for source in file.spec.ratings
    }
    return {key: file_digest(p) if p and p.is_file() else None for key, p in paths.items()}


def _withdraw(workspace: Workspace) -> None:
    """Remove the rows that came from the spec. The workspace keeps the files that they were in."""
    for name in _TABLES:
        if _FROM_SPEC in (rows := workspace.table(name)):
            workspace.save_table(name, rows[rows[_FROM_SPEC].isna()].reset_index(drop=True))


def _import_source(
    file: SpecFile, source: RatingSource, path: Path, workspace: Workspace
) -> list[str]:
    options = RatingOptions.from_keywords(source.columns.model_dump())
    done = import_files(file, workspace, [RatingInput(path)], options, source.round)
    if done.added:
        name: TableName = "norms" if done.table == "norms" else "ratings"
        rows = workspace.table(name)
        rows.loc[rows.index[-done.added :], _FROM_SPEC] = 1.0  # an import appends
        workspace.save_table(name, rows)
    added = pluralize(done.added, done.table.removesuffix("s"))
    aside = "".join(
        f"; set aside {count_reason(n, reason)}" for reason, n in done.set_aside.items()
    )
    return [f"Imported {added} from {path.name}{aside}.", done.read, *done.notes]


def _file_of(file: SpecFile, index: int, workspace: Workspace, scratch: Path) -> Path:
    source, where = file.spec.ratings[index], file.where("ratings", index)
    if source.file and not source.hub:
        return file.resolve(source.file)
    if source.file or not source.hub:
        raise InputError("Where are these ratings?", where, "Give either `file` or `hub`.")
    rows = fetch_rows(source.hub, None, workspace, where).rows
    # As a file, the rows get the reader, the checks and the raw copy that any file gets.
    lines = "".join(json.dumps(row) + "\n" for row in rows)
    name = f"{source.hub.repo.replace('/', '--')}.jsonl"
    return atomic_write(scratch / str(index) / name, lines)
