"""What each stored file is: the ledger and the tables, read the other way round."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from venire.core.errors import CheckError
from venire.core.spending import Account
from venire.core.storage_errors import FROM_BACKUP, damaged_ledger
from venire.core.tables import CONTENT
from venire.core.workspace import LEDGER, Workspace

HASH = re.compile(r"[0-9a-f]{64}")

_REBUILD = "Run `venire build`. If that does not bring it back, restore it from a backup."
_IMPORT = "Import the same file again, or restore it from a backup."


@dataclass(frozen=True)
class Use:
    what: str
    fix: str = FROM_BACKUP  # if the file is lost


Uses = Iterator[tuple[str, Use]]


def named_files(workspace: Workspace) -> dict[str, Use]:
    """By hash, every file that must be there, with the most telling of its uses."""
    sources = (_tables, _imports, _attempts, _replies, _downloads, _drawn, _shown)
    found: dict[str, Use] = {}
    try:
        for source in sources:
            for file_hash, use in source(workspace):
                if not HASH.fullmatch(file_hash):
                    raise ValueError(file_hash)
                found.setdefault(file_hash, use)
    except (LookupError, TypeError, AttributeError, ValueError):
        reason = "a record is not as it was written"
        raise damaged_ledger(reason, workspace.root / LEDGER) from None
    return found


def shown_images(workspace: Workspace) -> dict[str, str]:
    """The item of every image that was ever rated or sent out to raters, in whichever round."""
    seen = {
        shown for task in workspace.records("task").values() for shown in task["shown"].values()
    }
    for name in ("ratings", "norms"):
        if (answers := _readable(workspace, workspace.record("table", name))) is not None:
            seen.update(answers["shown"])
    return {
        version["image"]: version["item_id"]
        for version in workspace.records("version").values()
        if any(not seen.isdisjoint(hashes.values()) for hashes in version["shown"].values())
    }


def _tables(workspace: Workspace) -> Uses:
    for name, file_hash in workspace.records("table").items():
        fix = _REBUILD if name in CONTENT else FROM_BACKUP
        yield file_hash, Use(f"the {name} table", fix)
        yield from _images_in(workspace, name, file_hash, _REBUILD)
    for base in workspace.records("base").values():
        for name, file_hash in base["tables"].items():
            yield file_hash, Use(f"the {name} table of the base {base['title']}")
            yield from _images_in(workspace, name, file_hash, FROM_BACKUP)


def _images_in(workspace: Workspace, name: str, file_hash: str, fix: str) -> Uses:
    content = next((content for table, content in CONTENT.items() if table == name), None)
    if content and (rows := _readable(workspace, file_hash)) is not None:
        for column in content.images:
            for row, image in zip(rows[content.id], rows[column], strict=True):
                yield image, Use(f"the {column} of {name.removesuffix('s')} {row}", fix)


def _imports(workspace: Workspace) -> Uses:
    for file_hash, export in workspace.records("raw export").items():
        yield file_hash, Use(f"a Label Studio export of {export['project']}")
    for record in workspace.records("import").values():
        for name, file_hash in record["files"].items():
            yield file_hash, Use(f"the copy of the imported file {name}", _IMPORT)


def _attempts(workspace: Workspace) -> Uses:
    replies = Account(workspace, None).reply_files()
    for concept, attempts in workspace.records("attempts").items():
        for attempt in attempts:
            about, pruned = f"attempt {attempt['number']} at {concept}", attempt["pruned"]
            for image in {*attempt["images"].values(), attempt["base"]} - {None, *pruned}:
                yield image, Use(f"an image of {about}")
            for preview in pruned.values():
                yield preview, Use(f"a preview of {about}")
            for variant, key in attempt["calls"].items():
                if key in replies:
                    yield replies[key], Use(f"the model's reply for {variant} in {about}")


def _replies(workspace: Workspace) -> Uses:
    for key, reply in Account(workspace, None).reply_files().items():
        yield reply, Use(f"the model's reply to call {key[:12]}")


def _downloads(workspace: Workspace) -> Uses:
    for record in workspace.records("hub dataset").values():
        about = f"the Hub dataset at commit {record['commit'][:12]}"
        yield record["rows"], Use(f"the rows of {about}")
        if workspace.holds(record["rows"]):
            # Any text may look like a hash, so a cell cannot show that a file is missing.
            cells = HASH.findall(workspace.get(record["rows"]).decode())
            yield from (
                (cell, Use(f"an image of {about}")) for cell in filter(workspace.size, cells)
            )


def _drawn(workspace: Workspace) -> Uses:
    """A build that stopped early may not have put these in the items table yet."""
    for item, picture in workspace.records("picture").items():
        yield picture["image"], Use(f"the image of item {item}", _REBUILD)


def _shown(workspace: Workspace) -> Uses:
    """Ratings may be imported after their image was pruned."""
    attempts = (one for found in workspace.records("attempts").values() for one in found)
    pruned = {image for attempt in attempts for image in attempt["pruned"]}
    for image, item in shown_images(workspace).items():
        if image not in pruned:
            yield image, Use(f"an earlier image of item {item}, which raters saw")


def _readable(workspace: Workspace, table: str | None) -> pd.DataFrame | None:
    try:
        return workspace.frame(table) if table else None
    except CheckError:  # it is named in its own right
        return None
