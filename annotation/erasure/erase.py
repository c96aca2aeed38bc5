"""Finds a rater everywhere in a study's folder, and removes them on request.

Each step can be repeated, and the ledger forgets their id last. So a run that is cut short is
finished by the next.
"""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from venire._util.display import displayed
from venire._util.errors import InputError
from venire._util.files import atomic_write, read_file
from venire._util.images import IMAGE_SUFFIXES
from venire.annotation.assignments.rater_slots import SlotOwners, listed_members
from venire.annotation.erasure import stored
from venire.annotation.erasure.known import known_pseudonyms, people_in
from venire.annotation.erasure.raw_files import without_rater
from venire.annotation.erasure.spec_file import with_pseudonym
from venire.annotation.erasure.stored import WithdrawnRater
from venire.annotation.erasure.traces import RaterTraces
from venire.annotation.importing.importer import write_rater_key
from venire.annotation.label_studio.local_server import local_address
from venire.annotation.label_studio.server_backend import USERS
from venire.annotation.label_studio.unchanged import PULLED
from venire.annotation.web.people import erase_from_site, site_answers, site_raters
from venire.specs.loader import SpecFile
from venire.workspace.erased import ErasedIds
from venire.workspace.pseudonyms import (
    RATER_KEY,
    Person,
    normalize_rater_id,
)
from venire.workspace.records import annotation as kinds
from venire.workspace.records.annotation import ImportRecord
from venire.workspace.store import Workspace


@displayed
@dataclass(frozen=True)
class EraseResult:
    """What was removed, or would be, and what venire cannot remove.

    Attributes:
        pseudonyms: One for each pool that they are in.
        found: How many of each kind of thing hold their id or their answers.
        releases: Those that hold their answers, under their pseudonym.
        servers: Those that may hold their account or their answers.
        own_files: The user's files in the study's folder that name them.
    """

    deleted: bool
    pseudonyms: tuple[str, ...]
    found: dict[str, int]
    releases: tuple[Path, ...]
    servers: tuple[str, ...]
    own_files: tuple[Path, ...]
    notes: tuple[str, ...]


def erase_rater(file: SpecFile, workspace: Workspace, name: str) -> EraseResult:
    """Deletes if the workspace is open for writing. The caller adds the releases."""
    people = _find(file, workspace, name)
    found = sum((_erase(file, workspace, who) for who in people), Counter[str]())
    traces = RaterTraces("", {one for who in people for one in who.ids})
    notes = ["Backups, git history and co-authors' copies are out of reach: erase there too."]
    if len(traces.distinctive) < len(traces.ids):
        notes.append(
            "So short an id could be any answer, and your own files are not searched for it."
        )
    return EraseResult(
        deleted=workspace.writing,
        pseudonyms=tuple(who.pseudonym for who in people),
        found=dict(found),
        releases=(),
        servers=tuple(_servers(workspace, {who.pool for who in people})),
        own_files=tuple(_own_files(file, people, traces)),
        notes=tuple(notes),
    )


def _find(file: SpecFile, workspace: Workspace, name: str) -> list[WithdrawnRater]:
    """The rater with this id or pseudonym. An email may be in several pools."""
    name = workspace.records(kinds.OTHER_PSEUDONYMS).get(name) or normalize_rater_id(name.strip())
    aliases = _all_pseudonyms(file, workspace, name)
    matches = sorted(
        {(pool, alias) for (pool, who), alias in aliases.items() if name in (who, alias)}
    )
    if not matches:
        fix = f"{workspace.root / RATER_KEY} lists everyone who has rated."
        raise InputError(f"Unknown rater '{name}'.", fix=fix)
    if len(matches) > 1 and "@" not in name:
        fix = f"Use the pseudonym: {' or '.join(alias for _, alias in matches)}."
        raise InputError(f"Several pools have a rater '{name}'.", fix=fix)

    def ids_of(alias: str) -> frozenset[str]:
        return frozenset(who for (_, who), own in aliases.items() if own == alias) - {alias}

    return [WithdrawnRater(pool, alias, ids_of(alias)) for pool, alias in matches]


def _all_pseudonyms(file: SpecFile, workspace: Workspace, name: str) -> dict[Person, str]:
    """Of everyone whom the study knows, and of an erased rater who had this id."""
    erased = ErasedIds(workspace)
    others = {(erased.records[alias].pool, name) for alias in erased.pseudonyms(name)}
    others |= set(site_raters(workspace.root))
    aliases = known_pseudonyms(file.spec, workspace, others)
    if any(name in (who, alias) for (_, who), alias in aliases.items()):
        return aliases
    # Only now, since it reads every imported file.
    others |= {one for one in stored.raters_in_imports(workspace) if one[1] == name}
    return known_pseudonyms(file.spec, workspace, others)


def _erase(file: SpecFile, workspace: Workspace, who: WithdrawnRater) -> Counter[str]:
    """Counts what holds them, and deletes it if the workspace is open for writing."""
    delete, ratings = workspace.writing, workspace.table("ratings")
    ratings = ratings[ratings["rater"].eq(who.pseudonym)]
    traces, theirs = who.traces(ratings), {(who.pool, one) for one in who.ids}
    spec_text = _spec_text(file)
    unnamed = spec_text and with_pseudonym(spec_text, who.pool, who.ids, who.pseudonym)
    on_site = site_answers(workspace.root, who.pool, who.ids)
    consents, background = workspace.records(kinds.CONSENTS), workspace.records(kinds.BACKGROUND)
    found = {
        "ratings and comments": len(ratings),
        "tasks answered on the rating site": on_site,
        "consent records": sum(one in theirs for one in people_in(consents)),
        "sets of background answers": sum(one in theirs for one in people_in(background)),
    }
    if delete:
        owners = {(slot.pool, owner) for slot, owner in SlotOwners.load(workspace).items()}
        took_part = bool(len(ratings) or on_site or theirs & {*owners, *listed_members(file.spec)})
        erased = stored.mark_erased(workspace, who, len(ratings), took_part)
        erase_from_site(workspace.root, who.ids, erased)
    found["earlier copies of the ratings"] = stored.erase_old_tables(workspace, who, delete)
    found["raw imports and exports"] = stored.erase_raw_files(workspace, traces, delete)
    found["raw imports and exports"] += _erase_pulled(workspace, traces, delete)
    found["reports, which `validate` writes again"] = _erase_reports(file, who, delete)
    found["spec, where their pseudonym takes the place of their id"] = int(unnamed != spec_text)
    if delete:
        if unnamed != spec_text:
            atomic_write(file.path, unnamed)
        stored.erase_ratings(workspace, who)
        stored.erase_identity(workspace, who)
        write_rater_key(workspace)
    return Counter(found)


def _spec_text(file: SpecFile) -> str:
    """Empty unless it is UTF-8. It is then named among the user's own files."""
    with suppress(UnicodeDecodeError):
        return read_file(file.path).decode()
    return ""


def _erase_pulled(workspace: Workspace, traces: RaterTraces, delete: bool) -> int:
    count = 0
    for path in sorted((workspace.root / PULLED).glob("*.json")):
        data = path.read_bytes()
        if path.name == USERS:
            kept: bytes | None = _other_users(data, traces)
        else:
            kept = without_rater(data, path.name, traces, ImportRecord({}))
        count += kept != data
        if delete and kept is None:
            path.unlink()
        elif delete and kept is not None and kept != data:
            atomic_write(path, kept)
    return count


def _other_users(data: bytes, traces: RaterTraces) -> bytes:
    """Label Studio's list of accounts, without theirs."""
    if not traces.in_file(data):
        return data
    others = [user for user in json.loads(data) if not traces.in_text(user["email"])]
    return json.dumps(others).encode()


def _erase_reports(file: SpecFile, who: WithdrawnRater, delete: bool) -> int:
    traces = RaterTraces(who.pool, [who.pseudonym])
    found = [path for path in _files_in(file.reports) if traces.may_be_in_file(path.read_bytes())]
    for path in found if delete else ():
        path.unlink()
    return len(found)


def _own_files(file: SpecFile, people: list[WithdrawnRater], traces: RaterTraces) -> Iterator[Path]:
    if not traces.distinctive:
        return
    for path in _files_in(file.folder, file.workspace, file.folder / ".git"):
        data = path.read_bytes()
        if path == file.path and (text := _spec_text(file)):
            for who in people:
                text = with_pseudonym(text, who.pool, who.ids, who.pseudonym)
            data = text.encode()
        if path.suffix != ".parquet":
            named = traces.may_be_in_file(data)
        elif "releases" in path.relative_to(file.folder).parts:  # which know only pseudonyms
            named = False
        else:
            named = without_rater(data, path.name, traces, ImportRecord({})) != data
        if named or traces.in_name(path.name):
            yield path


def _files_in(folder: Path, *skipped: Path) -> Iterator[Path]:
    """All but images."""
    for path in sorted(folder.iterdir()) if folder.is_dir() else ():
        if path.is_dir() and not path.is_symlink():
            yield from _files_in(path, *skipped) if path not in skipped else ()
        elif path.is_file() and path.suffix.lower() not in IMAGE_SUFFIXES:
            yield path


def _servers(workspace: Workspace, pools: set[str]) -> Iterator[str]:
    if any(project.pool in pools for project in workspace.records(kinds.PROJECTS).values()):
        if url := workspace.single(kinds.SERVER_URL):
            yield f"the Label Studio at {url}"
        if local_address(workspace.root):
            yield f"the local Label Studio, whose database is in {workspace.root / 'label-studio'}"
    tasks = workspace.records(kinds.TASKS)
    if any(tasks[key].pool in pools for key in workspace.records(kinds.EXPORTED_TASKS)):
        yield "any Label Studio into which exported projects were loaded"
