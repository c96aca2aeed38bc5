"""Free the space of old attempts. A file goes only if it is known to be one, and nothing needs it.

The ledger first calls a file spare, and only then is it deleted, so a kill loses nothing.
"""

import json
import re
import shutil
from collections import ChainMap, Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from venire.builders.generated import attempts_of
from venire.builders.generated.attempts import Record, load_records, save_records
from venire.builders.generated.outdated import finished_concepts, to_come_back, wanted_by
from venire.builders.items import load_pictures
from venire.core.checkup import check_files
from venire.core.errors import CheckError, InputError
from venire.core.files import drafts_in, read_file, write_whole
from venire.core.images import REVIEW_PIXELS, thumbnail, thumbnail_name
from venire.core.inventory import HASH, named_files, shown_images
from venire.core.progress import progress
from venire.core.spending import Account
from venire.core.wording import counted
from venire.core.workspace import OLD_TABLES, SPARE, Workspace
from venire.specs.built import built_items
from venire.specs.loader import SpecFile, load_spec
from venire.specs.spec import Spec

IMAGES, REPLIES, DRAFTS = "images of old attempts", "replies of old attempts", "drafts"

# These name an image without needing it. `shown_images` has the versions that raters saw.
_MERELY_NAMING = ("attempts", "call", "version", "measured ", SPARE)
# Tells a spec that may use attempts from a list of concepts, or some other tool's file.
_PAIRS = re.compile(rb"\bpairs['\"]?\s*:")


@dataclass(frozen=True)
class Freed:
    files: int
    bytes: int


@dataclass(frozen=True)
class Pruned:
    """What was deleted, or would be."""

    deleted: bool
    kinds: dict[str, Freed]


@dataclass(frozen=True)
class _Old:
    """What one concept can do without."""

    concept: str
    images: set[str]
    replies: dict[str, str]  # hashes by the key of their call

    @property
    def files(self) -> dict[str, str]:
        return dict.fromkeys(self.replies.values(), REPLIES) | dict.fromkeys(self.images, IMAGES)


def prune_workspace(file: SpecFile, workspace: Workspace, delete: bool) -> Pruned:
    _refuse_damage(file, workspace)
    built_items(file, workspace)
    account, records = Account(workspace, None), load_records(workspace)
    named = named_files(workspace).keys()
    mentioned = _mentioned(workspace)
    spare = {
        name: kind
        for name, kind in workspace.records(SPARE).items()
        if name not in named and name not in mentioned and workspace.path(name).is_file()
    }
    # Those of a release or an export that was killed, and then never run again under its name.
    folders = [draft for name in ("releases", "to-rate") for draft in drafts_in(file.folder / name)]
    old = list(_old_attempts(file, records, mentioned, account))

    sizes: dict[str, list[int]] = {
        IMAGES: [],
        REPLIES: [],
        OLD_TABLES: [],
        DRAFTS: [*workspace.drafts, *_sizes_in(folders)],
    }
    for name, kind in ChainMap(spare, *(one.files for one in old)).items():
        sizes[kind].append(workspace.size(name))
    kinds = {kind: Freed(len(found), sum(found)) for kind, found in sizes.items()}
    if delete:
        # What takes no writing goes first, and then one concept at a time: the disk may be full.
        for folder in filter(Path.is_dir, folders):
            shutil.rmtree(folder)
        _delete(spare, workspace)
        with progress("Pruning", len(old)) as advance:
            for one in old:
                _let_go(one, records[one.concept], account)
                _delete(one.files, workspace)
                advance()
    return Pruned(delete, kinds)


def restore_previews(file: SpecFile, workspace: Workspace) -> None:
    """Give the review page the small copies that it can no longer make from the images."""
    records = (record for found in load_records(workspace).values() for record in found)
    previews = {image: preview for record in records for image, preview in record.pruned.items()}
    attempts = attempts_of(file.spec, workspace).values() if previews else ()
    on_page = {image for found in attempts for one in found for image in one.images.values()}
    for image in on_page & previews.keys():
        if not (path := file.reports / "pictures" / thumbnail_name(image)).exists():
            write_whole(path, workspace.get(previews[image]))


def _refuse_damage(file: SpecFile, workspace: Workspace) -> None:
    """An old copy may be all that is left of a damaged file, or a damaged record all that
    names a good one."""
    if problems := check_files(workspace).problems:
        raise CheckError(
            f"Nothing was pruned: the workspace has {counted(len(problems), 'damaged file')}.",
            where=str(problems[0].path),
            fix=f"Mend that first: venire verify {file.folder}",
        )


def _mentioned(workspace: Workspace) -> set[str]:
    """Whatever looks like a hash in a table or a record, of whichever kind, known here or not."""
    texts = [
        json.dumps(workspace.records(kind))
        for kind in workspace.kinds()
        if not kind.startswith(_MERELY_NAMING)
    ]
    inherited = (base["tables"] for base in workspace.records("base").values())
    for tables in (workspace.records("table"), *inherited):
        texts += [workspace.frame(name).to_csv() for name in tables.values()]
    texts += [
        workspace.get(one["rows"]).decode() for one in workspace.records("hub dataset").values()
    ]
    return {name for text in texts for name in HASH.findall(text)} | shown_images(workspace).keys()


def _old_attempts(
    file: SpecFile, records: Mapping[str, list[Record]], mentioned: set[str], account: Account
) -> Iterator[_Old]:
    finished = dict(finished_concepts(file.spec, records, load_pictures(account.workspace)))
    needed = mentioned | wanted_by(list(_other_specs(file)), records)
    for one in to_come_back(file.spec, records, shown_images(account.workspace)):
        needed |= one.pixels
    for concept, attempts in records.items():
        for one in attempts:
            # One whose pictures are all needed stays whole, with the image that they came from.
            whole = one.complete and needed.issuperset(one.images.values())
            if whole or concept not in finished or one.pixels == finished[concept].pixels:
                needed |= one.pixels
    replies = account.reply_files()
    # A file that two concepts or two calls share stays.
    uses = Counter(image for attempts in records.values() for image in _images_of(attempts))
    uses.update(replies.values())
    needed |= {name for name, count in uses.items() if count > 1}
    for concept in finished:
        if images := _images_of(records[concept]) - needed:
            keys = _calls_for(images, records[concept]) & replies.keys()
            yield _Old(concept, images, {k: replies[k] for k in keys if replies[k] not in needed})


def _images_of(attempts: list[Record]) -> set[str]:
    return {image for one in attempts for image in one.pixels - one.pruned.keys()}


def _calls_for(images: set[str], attempts: list[Record]) -> set[str]:
    """Each call gave one image that is still there: one is asked again only once it is pruned."""
    return {key for one in attempts for key in one.calls_for(images - one.pruned.keys())}


def _other_specs(file: SpecFile) -> Iterator[Spec]:
    """Specs in one folder share its workspace."""
    for path in sorted(file.folder.glob("*.y*ml")):
        if path.is_file() and not path.samefile(file.path) and _PAIRS.search(read_file(path)):
            try:
                yield load_spec(path).spec
            except InputError as error:
                what = f"Nothing was pruned, since this spec shares the workspace: {error.what}"
                fix = "Mend it, or move it out of the folder to let its pictures go."
                raise InputError(what, error.where or str(path), fix) from None


def _let_go(old: _Old, records: list[Record], account: Account) -> None:
    workspace = account.workspace
    previews = {
        image: workspace.put(thumbnail(workspace.get(image), REVIEW_PIXELS))
        for image in sorted(old.images)
    }
    marked = (
        replace(one, pruned=one.pruned | {i: previews[i] for i in sorted(one.pixels & old.images)})
        for one in records
    )
    with workspace.transaction():
        save_records(workspace, old.concept, marked)
        for key in old.replies:
            account.forget(key)
        workspace.remember(SPARE, old.files)


def _sizes_in(folders: list[Path]) -> Iterator[int]:
    for path in (path for folder in folders for path in folder.rglob("*")):
        with suppress(FileNotFoundError):  # of a command that is at work
            if path.is_file():
                yield path.stat().st_size


def _delete(files: Mapping[str, str], workspace: Workspace) -> None:
    for name in files:
        workspace.path(name).unlink(missing_ok=True)
