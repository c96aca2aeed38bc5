"""The probes that the spec asks for, and those that an earlier build has left."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from venire._util.errors import InputError, combine_errors
from venire._util.files import read_file
from venire._util.hashing import digest, fingerprint
from venire.builders.build_result import Row
from venire.builders.items.rated import rated_images
from venire.builders.probes.photos.region import Region, load_region
from venire.specs.loader import SpecFile
from venire.specs.photo_probes import PhotoEdit, PhotoProbes
from venire.tables import CONTENT, Outcome
from venire.validation.gates.probes.verified import REFUTED, check_id
from venire.workspace.records.building import PHOTO_PROBES, PhotoProbeRecord
from venire.workspace.store import Workspace

AT = ("probes", "photos")
IMAGES = CONTENT["probes"].images

_VERSION = 1  # of the pixels and words that the same entry gives


@dataclass(frozen=True)
class ProbeRequest:
    edit: PhotoEdit
    where: str
    recipe: str  # hash of all that shapes its row
    folder: Path
    max_side: int

    def region(self) -> Region:
        """Load the region anew, so that memory does not grow with the number of photographs."""
        return load_region(self.edit, self.folder, self.max_side)


@dataclass(frozen=True)
class ProbeResult:
    row: Row | None
    outcomes: list[Outcome]  # each attempt that failed, and why there is no row


def requested_probes(
    file: SpecFile, photos: PhotoProbes, at: tuple[str, str], models: object
) -> list[ProbeRequest]:
    """A request for each edit. `models` identifies the editor and the verifier, as JSON data."""
    folder, requests, problems = file.resolve(photos.folder), [], []
    hashes: dict[str, str] = {}
    for index, edit in enumerate(photos.edits):
        where = file.where(*at, "edits", index)
        names = [name for name in (edit.file, edit.mask) if name]
        try:
            hashes |= {name: digest(read_file(folder / name)) for name in set(names) - set(hashes)}
        except InputError as error:
            problems.append(InputError(f"{error.what} ({error.where})", where, error.fix))
            continue
        words = edit.model_dump(exclude={"file", "mask", "translations"}, exclude_defaults=True)
        by = models if edit.edit == "instruction" else None
        recipe = fingerprint(_VERSION, words, [hashes[name] for name in names], photos.max_side, by)
        requests.append(ProbeRequest(edit, where, recipe, folder, photos.max_side))
    if problems:
        raise combine_errors(problems, "Some photographs or masks cannot be read")
    return requests


def cached_probes(
    file: SpecFile, requests: list[ProbeRequest], workspace: Workspace
) -> dict[str, PhotoProbeRecord]:
    """By id, the stored probes that are not made again: those that are up to date or rated."""
    records, rated = workspace.records(PHOTO_PROBES), rated_images(file.spec, workspace)
    cached = {}
    for probe in requests:
        name = probe.edit.id
        record = records.get(name)
        if not record or not all(workspace.holds(record.row[column]) for column in IMAGES):
            continue
        if record.recipe == probe.recipe:
            # A refuted probe goes through its stored answers again: there may be more attempts.
            keep = record.row.get("verified") != REFUTED
        else:
            items = {(check_id(name, column), record.row[column]) for column in IMAGES}
            keep = record.redo == probe.edit.redo and not rated.isdisjoint(items)
        if keep:
            cached[name] = record
    return cached


def save_probes(
    requests: list[ProbeRequest], made: Mapping[str, ProbeResult], workspace: Workspace
) -> None:
    records = {
        probe.edit.id: PhotoProbeRecord(one.row, one.outcomes, probe.recipe, probe.edit.redo)
        for probe in requests
        if (one := made.get(probe.edit.id)) and one.row
    }
    workspace.put_records(PHOTO_PROBES, records)
