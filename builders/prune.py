"""Deletes old attempts, old tables and temporary files. Unknown or needed files are kept.

A file is marked as spare in the ledger before it is deleted, so a killed run loses nothing.
"""

import re
import shutil
from collections import ChainMap, Counter
from collections.abc import Container, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from venire._util.display import displayed
from venire._util.errors import CheckError, InputError
from venire._util.files import atomic_write, read_file, temporary_paths_in
from venire._util.hashing import HASH
from venire._util.images import REVIEW_PIXELS, thumbnail, thumbnail_name
from venire._util.progress import progress
from venire._util.text import pluralize
from venire.builders.pairs.history import histories_of
from venire.builders.pairs.review_status import attempts_of
from venire.specs.loader import SpecFile, load_spec
from venire.specs.spec import Spec
from venire.study.build_state import check_built
from venire.workspace.call_ledger import CallLedger
from venire.workspace.file_refs import referenced_files, required_files
from venire.workspace.integrity import check_files
from venire.workspace.records.building import (
    ATTEMPTS,
    ITEM_IMAGES,
    MATCHED,
    AttemptRecord,
    StoredImage,
    review_id,
)
from venire.workspace.records.calls import CALLS
from venire.workspace.records.tables import BASES, OLD_TABLES, SPARE_FILES, TABLES
from venire.workspace.records.versions import shown_images
from venire.workspace.store import Workspace

IMAGES, REPLIES, DRAFTS = "images of old attempts", "replies of old attempts", "drafts"

# Prune itself decides which files of these kinds may go.
_PRUNABLE = (ATTEMPTS, CALLS)
# Tells a spec that may use attempts from a list of concepts, or some other tool's file.
_PAIRS = re.compile(rb"\bpairs['\"]?\s*:")

_Attempts = Mapping[str, list[AttemptRecord]]  # by concept


@dataclass(frozen=True)
class FreedSpace:
    """The number and total size of files of one kind."""

    files: int
    bytes: int


@displayed
@dataclass(frozen=True)
class PruneResult:
    """What was deleted, or would be."""

    deleted: bool
    kinds: dict[str, FreedSpace]


@dataclass(frozen=True)
class _Prunable:
    """The images and replies of one concept that may be deleted."""

    concept: str
    images: set[str]
    replies: dict[str, str]  # hashes by the key of their call

    @property
    def files(self) -> dict[str, str]:
        return dict.fromkeys(self.replies.values(), REPLIES) | dict.fromkeys(self.images, IMAGES)


def prune_workspace(file: SpecFile, workspace: Workspace, delete: bool) -> PruneResult:
    _refuse_damage(file, workspace)
    check_built(file, workspace)
    calls, records = CallLedger(workspace, None), workspace.records(ATTEMPTS)
    required = required_files(workspace).keys()
    referenced = referenced_files(workspace, ignoring=_PRUNABLE) | _hashes_in_tables(workspace)
    spare = {
        name: kind
        for name, kind in workspace.records(SPARE_FILES).items()
        if name not in required and name not in referenced and workspace.path(name).is_file()
    }
    # Those of a release or an export that was killed, and then never run again under its name.
    folders = [
        path for name in ("releases", "to-rate") for path in temporary_paths_in(file.folder / name)
    ]
    old = list(_old_attempts(file, records, referenced, calls))

    sizes: dict[str, list[int]] = {IMAGES: [], REPLIES: [], OLD_TABLES: []}
    sizes[DRAFTS] = [*workspace.leftover_sizes, *_sizes_in(folders)]
    for name, kind in ChainMap(spare, *(one.files for one in old)).items():
        sizes[kind].append(workspace.size(name))
    kinds = {kind: FreedSpace(len(found), sum(found)) for kind, found in sizes.items()}
    if delete:
        # What takes no writing goes first, and then one concept at a time: the disk may be full.
        for folder in filter(Path.is_dir, folders):
            shutil.rmtree(folder)
        _delete(spare, workspace)
        with progress("Pruning", len(old)) as advance:
            for one in old:
                _mark_spare(one, records[one.concept], calls)
                _delete(one.files, workspace)
                advance()
    return PruneResult(delete, kinds)


def restore_previews(file: SpecFile, workspace: Workspace) -> None:
    """Write the review page's thumbnails of pruned images, from their stored previews."""
    records = (record for found in workspace.records(ATTEMPTS).values() for record in found)
    previews = {image: preview for record in records for image, preview in record.pruned.items()}
    attempts = attempts_of(file.spec, workspace).values() if previews else ()
    on_page = {image for found in attempts for one in found for image in one.images.values()}
    for image in on_page & previews.keys():
        if not (path := file.reports / "pictures" / thumbnail_name(image)).exists():
            atomic_write(path, workspace.get(previews[image]))


def _refuse_damage(file: SpecFile, workspace: Workspace) -> None:
    """Refuse to prune a damaged workspace: an old copy may be all that is left of a file."""
    if problems := check_files(workspace).problems:
        raise CheckError(
            f"Nothing was pruned: the workspace has {pluralize(len(problems), 'damaged file')}.",
            where=str(problems[0].path),
            fix=f"Fix that first: venire verify {file.folder}",
        )


def _hashes_in_tables(workspace: Workspace) -> set[str]:
    """In any column: a table may be of a kind of content that this process does not know."""
    of_bases = (name for base in workspace.records(BASES).values() for name in base.tables.values())
    tables = {*workspace.records(TABLES).values(), *of_bases}
    return {found for table in tables for found in HASH.findall(workspace.frame(table).to_csv())}


def _old_attempts(
    file: SpecFile, records: _Attempts, referenced: set[str], calls: CallLedger
) -> Iterator[_Prunable]:
    finished = dict(_finished_concepts(file.spec, records, calls.workspace.records(ITEM_IMAGES)))
    keep = list(_restorable_attempts(file.spec, records, shown_images(calls.workspace)))
    for spec in _other_specs(file):
        keep += [one for history in histories_of(spec, records) for one in history.attempts]
    needed = referenced.union(*(one.pixels for one in keep))
    for concept, attempts in records.items():
        for one in attempts:
            # One whose images are all needed stays whole, with the image that they came from.
            whole = one.complete and needed.issuperset(one.images.values())
            if whole or concept not in finished or one.pixels == finished[concept].pixels:
                needed |= one.pixels
    replies = calls.reply_files()
    # A file that two concepts or two calls share stays.
    uses = Counter(image for attempts in records.values() for image in _images_of(attempts))
    uses.update(replies.values())
    needed |= {name for name, count in uses.items() if count > 1}
    for concept in finished:
        if images := _images_of(records[concept]) - needed:
            # Each call gave one image that is still there: it is sent again only once pruned.
            keys = {k for one in records[concept] for k in one.calls_for(images - {*one.pruned})}
            spare = {k: replies[k] for k in keys & replies.keys() if replies[k] not in needed}
            yield _Prunable(concept, images, spare)


def _finished_concepts(
    spec: Spec, records: _Attempts, images: Mapping[str, StoredImage]
) -> Iterator[tuple[str, AttemptRecord]]:
    """Each concept that needs no other attempt, with the one that gives it its images."""
    for history in histories_of(spec, records):
        assert spec.pairs
        built = review_id(history.built(images).values())
        choice = history.choice()
        # Until a reviewer has decided, they may yet prefer another attempt.
        decided = spec.pairs.review is None or built in history.decisions
        if choice and history.is_final(choice) and choice.shown == built and decided:
            yield history.concept.id, choice


def _restorable_attempts(
    spec: Spec, records: _Attempts, seen: Container[str]
) -> Iterator[AttemptRecord]:
    """The accepted or rated attempts that undoing an edit or a decision would choose again."""
    for history in histories_of(spec, records):
        yield from (one for one in history.records if history.decided(one, "accept"))
        rated = [one for one in history.records if any(image in seen for image in one.pixels)]
        yield from (one for one in rated if one.outcome == MATCHED or history.decided(one, "redo"))
        for wording in {one.recipe for one in rated} - {history.wording}:
            attempts = [one for one in history.records if one.recipe == wording]
            allowed = (one for one in attempts if history.banned.isdisjoint(one.pixels))
            matched = [one for one in allowed if one.outcome == MATCHED]
            # With no match, all count: else a build would try again, and might displace it.
            yield from matched or attempts


def _images_of(attempts: list[AttemptRecord]) -> set[str]:
    return {image for one in attempts for image in one.pixels - one.pruned.keys()}


def _other_specs(file: SpecFile) -> Iterator[Spec]:
    """Specs in one folder share its workspace."""
    for path in sorted(file.folder.glob("*.y*ml")):
        if path.is_file() and not path.samefile(file.path) and _PAIRS.search(read_file(path)):
            try:
                yield load_spec(path).spec
            except InputError as error:
                what = f"Nothing was pruned, since this spec shares the workspace: {error.what}"
                fix = "Fix it, or move it out of the folder so that its images can be deleted."
                raise InputError(what, error.where or str(path), fix) from None


def _mark_spare(old: _Prunable, records: list[AttemptRecord], calls: CallLedger) -> None:
    workspace = calls.workspace
    previews = {
        image: workspace.put(thumbnail(workspace.get(image), REVIEW_PIXELS))
        for image in sorted(old.images)
    }
    marked = (
        replace(one, pruned=one.pruned | {i: previews[i] for i in sorted(one.pixels & old.images)})
        for one in records
    )
    with workspace.transaction():
        workspace.put_records(ATTEMPTS, {old.concept: list(marked)})
        for key in old.replies:
            calls.forget(key)
        workspace.put_records(SPARE_FILES, old.files)


def _sizes_in(folders: list[Path]) -> Iterator[int]:
    for path in (path for folder in folders for path in folder.rglob("*")):
        with suppress(FileNotFoundError):  # of a command that is at work
            if path.is_file():
                yield path.stat().st_size


def _delete(files: Mapping[str, str], workspace: Workspace) -> None:
    for name in files:
        workspace.path(name).unlink(missing_ok=True)
