"""Records of every version that an item has had."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from venire.workspace.records import annotation, building, tables
from venire.workspace.records.kind import FileRef, RecordKind

if TYPE_CHECKING:
    from venire.workspace.store import Workspace


@dataclass(frozen=True)
class VersionRecord:
    """One version of an item, and when it was first built."""

    item_id: str
    image: str  # "" if it has none
    shown: dict[str, dict[str, str]]  # by language and question
    since: str
    outputs: tuple[str, ...] = ()  # the images among its outputs


def shown_versions(workspace: Workspace, simulated: bool = True) -> list[VersionRecord]:
    """Those that were ever rated or sent out to raters, in whichever round."""
    tasks = workspace.records(annotation.TASKS).values()
    seen = {shown for task in tasks for shown in task.shown.values()}
    for name in ("ratings", "norms"):
        answers = tables.last_stored(workspace, name)
        if answers is not None:
            seen.update(answers["shown"][~answers["simulated"] | simulated])
    return [
        version
        for version in workspace.records(VERSIONS).values()
        if any(not seen.isdisjoint(hashes.values()) for hashes in version.shown.values())
    ]


def shown_images(workspace: Workspace) -> dict[str, str]:
    """The item of every image in those versions."""
    versions = shown_versions(workspace)
    return {image: one.item_id for one in versions for image in (one.image, *one.outputs) if image}


def _shown_files(_: Mapping[str, VersionRecord], workspace: Workspace) -> Iterator[FileRef]:
    attempts = (one for found in workspace.records(building.ATTEMPTS).values() for one in found)
    pruned = {image for attempt in attempts for image in attempt.pruned}
    for image, item in shown_images(workspace).items():
        # Ratings may be imported after their image was pruned.
        what = f"an earlier image of item {item}, which raters saw"
        yield FileRef(image, what, required=image not in pruned)


# By the version's id.
VERSIONS: RecordKind[VersionRecord] = RecordKind("version", VersionRecord, _shown_files)
