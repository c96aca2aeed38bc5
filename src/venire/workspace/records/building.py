"""Records of what builds have made and decided."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from venire._util.hashing import HASH, fingerprint
from venire.tables import CONTENT, Outcome
from venire.workspace.records import calls
from venire.workspace.records.kind import REBUILD, FileRef, RecordKind, SingleRecord

if TYPE_CHECKING:
    from venire.workspace.store import Workspace

MATCHED = "matched"
UNMATCHED = "unmatched"


@dataclass(frozen=True)
class StoredImage:
    """The image that an item has, and how it came about."""

    recipe: str
    image: str  # hash in the workspace
    edited: bool = False  # made by editing another image
    provenance: Mapping[str, Any] = field(default_factory=dict)  # released: no local paths
    settled: bool = True  # False while another attempt could still improve on it


@dataclass(frozen=True)
class Attempt:
    """One try at generating a pair."""

    number: int
    images: dict[str, str]  # hashes by variant; some are missing unless it was measured
    outcome: str  # "matched", "unmatched", or why an image is missing, like "refused"
    detail: str

    @property
    def complete(self) -> bool:
        return self.outcome in (MATCHED, UNMATCHED)

    @property
    def shown(self) -> str:
        return review_id(self.images.values())


@dataclass(frozen=True)
class AttemptRecord(Attempt):
    """An attempt, with what it takes to go on from it."""

    recipe: str  # of the concept as it was then worded
    draw: int  # which text-to-image generation it starts from
    base: str | None  # the image that was edited
    calls: dict[str, str]  # keys by variant, that of a neutral base among them
    provenance: dict[str, dict[str, Any]]  # by variant
    scores: dict[str, dict[str, float]]  # by two variants, like "us and cn"
    pruned: dict[str, str] = field(default_factory=dict)  # by deleted image, its preview
    cue: dict[str, float] = field(default_factory=dict)  # by variant, if that was checked

    @property
    def pixels(self) -> set[str]:
        return {*self.images.values(), *([self.base] if self.base else [])}

    def calls_for(self, images: Container[str]) -> set[str]:
        """The keys of the calls that gave these images."""
        return {
            key
            for variant, key in self.calls.items()
            if self.images.get(variant, self.base or "") in images
        }


def review_id(images: Iterable[str]) -> str:
    """A short name for these image hashes together, which no spreadsheet takes for a number."""
    return f"pics-{fingerprint(sorted(images))[:10]}"


@dataclass(frozen=True)
class PhotoProbeRecord:
    """A probe on a photograph, as its last build left it."""

    row: dict[str, Any]
    outcomes: list[Outcome]  # each try that failed
    recipe: str
    redo: int


@dataclass(frozen=True)
class SourceImage:
    """A dataset's image, once it has been cleaned."""

    file: str  # the hash of the file as it came
    image: str
    group: str


@dataclass(frozen=True)
class HubDownload:
    """Rows of a dataset on the Hub."""

    commit: str
    rows: str  # the hash of a JSON file, in which an image cell is a stored file's hash


def _attempt_files(
    attempts: Mapping[str, list[AttemptRecord]], workspace: Workspace
) -> Iterator[FileRef]:
    answered = workspace.records(calls.CALLS)
    for concept, records in attempts.items():
        for attempt in records:
            about = f"attempt {attempt.number} at {concept}"
            for image in attempt.pixels - attempt.pruned.keys():
                yield FileRef(image, f"an image of {about}")
            for preview in attempt.pruned.values():
                yield FileRef(preview, f"a preview of {about}")
            for variant, key in attempt.calls.items():
                if key in answered and (reply := answered[key].reply):
                    yield FileRef(reply, f"the model's reply for {variant} in {about}")


def _download_files(
    downloads: Mapping[str, HubDownload], workspace: Workspace
) -> Iterator[FileRef]:
    for download in downloads.values():
        about = f"the Hub dataset at commit {download.commit[:12]}"
        yield FileRef(download.rows, f"the rows of {about}")
        if workspace.holds(download.rows):
            # Any text may look like a hash, so a cell cannot show that a file is missing.
            cells = HASH.findall(workspace.get(download.rows).decode())
            for cell in filter(workspace.size, cells):
                yield FileRef(cell, f"an image of {about}")


def _item_files(images: Mapping[str, StoredImage], _: Workspace) -> Iterator[FileRef]:
    """A build that stopped early may not have put these in the items table yet."""
    for item, stored in images.items():
        yield FileRef(stored.image, f"the image of item {item}", REBUILD)


def _row_files(rows: Mapping[str, dict[str, Any]], _: Workspace) -> Iterator[FileRef]:
    columns = {column for content in CONTENT.values() for column in content.images}
    for row in rows.values():
        for column in columns & row.keys():
            yield FileRef(row[column], "a cached image", REBUILD, required=False)


def _photo_probe_files(
    probes: Mapping[str, PhotoProbeRecord], workspace: Workspace
) -> Iterator[FileRef]:
    return _row_files({name: probe.row for name, probe in probes.items()}, workspace)


def _source_files(images: Mapping[str, SourceImage], _: Workspace) -> Iterator[FileRef]:
    for source in images.values():
        yield FileRef(source.image, "a cached image", REBUILD, required=False)


# By concept, oldest first.
ATTEMPTS = RecordKind("attempts", list[AttemptRecord], _attempt_files)
# By concept, the variant that is generated from text. The others are edits of it.
FIRST_VARIANTS = RecordKind("drawn first", str)
# By a renamed concept, the id that it first had. Its seeds and call keys go on from that.
FIRST_IDS = RecordKind("first id", str)
# By a hash of the dataset and the columns that were asked for.
HUB_DOWNLOADS = RecordKind("hub dataset", HubDownload, _download_files)
# By `<repo>@<revision>`, the commit that it stood for when it was first fetched.
HUB_COMMITS = RecordKind("hub commit", str)
# By item id.
ITEM_IMAGES = RecordKind("picture", StoredImage, _item_files)
# For each table, by recipe: a row that was rendered from a scene.
SCENE_ROWS = RecordKind("drawn:", dict[str, Any], _row_files)
# By probe id.
PHOTO_PROBES = RecordKind("photo probe", PhotoProbeRecord, _photo_probe_files)
# By recipe, what a dataset's row gave: a probe's row, or an `outcome` and its `detail`.
DATASET_PROBES = RecordKind("dataset probe", dict[str, Any], _row_files)
# By the hash of an image's pixels, the lines that OCR read in it.
OCR_LINES = RecordKind("ocr", list[dict[str, Any]])
# By the hash of the file as it came.
SOURCE_IMAGES = RecordKind("source image", SourceImage, _source_files)
# For each set of split names, by group.
SPLITS = RecordKind("split:", str)
# For images or pairs and each version of the measures, by image hashes.
MEASURES = RecordKind("measured ", dict[str, Any])

# Of the last build: hashes of the spec's content sections and of its image folders,
BUILT_SPEC = SingleRecord(RecordKind("build", str), "spec")
BUILT_FILES = SingleRecord(RecordKind("build", str | None), "files")
# the ids of its item versions, the group of each id that it asked for,
BUILT_VERSIONS = SingleRecord(RecordKind("build", list[str]), "versions")
BUILT_GROUPS = SingleRecord(RecordKind("build", dict[str, str]), "groups")
# and the state of each source under the spec's `ratings`.
BUILT_RATINGS = SingleRecord(RecordKind("build", dict[str, str | None]), "ratings")
