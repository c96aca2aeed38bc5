"""Holds the images to their hashes, and the measures and the card's examples to the images."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from venire._util.errors import VenireError
from venire._util.hashing import digest
from venire._util.images import decode, thumbnail, thumbnail_name
from venire._util.parallel import parallel_map
from venire._util.progress import progress
from venire._util.text import abbreviate_list
from venire.publish.checks import Findings, Unchecked
from venire.publish.reader import Release
from venire.tables import CONTENT
from venire.validation.images import MEASURES_VERSION
from venire.validation.images.edits import control_change, measure_edit
from venire.validation.images.measures_table import measure_items
from venire.workspace.store import Workspace

# Decoders and encoders differ a little between machines, so no match need be exact.
_TOLERANCE = 0.02
_HASH_BITS = 2
_MEAN_PIXEL_DIFFERENCE = 2.0  # of 255
_EDIT_TOLERANCE = {
    "changed_area": 1e-6,
    "colour_distance": 0.5,
    "control_distance": 0.5,
    "control_change": 0.01,
}


def unpack_images(release: Release, scratch: Workspace) -> Findings:
    """Put every image in `scratch`, for the other checks here."""
    swapped, tables = [], release.study.tables
    total = sum(len(content.image_cells(tables[name])) for name, content in CONTENT.items())
    with progress("Checking images", total) as advance:
        for name in CONTENT:
            for row, stated, data in release.images(name):
                path = scratch.path(digest(data))
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(data)  # a scratch copy need not survive a crash, as `put`'s would
                swapped += [row] if path.name != stated else []
                advance()
    if swapped:
        yield f"these are not the images that their hashes name: {abbreviate_list(swapped)}"


def check_examples(release: Release, paths: Iterable[str], scratch: Workspace) -> Findings:
    tables = release.study.tables
    hashes = (h for name, own in CONTENT.items() for h in own.image_cells(tables[name])["hash"])
    images = {thumbnail_name(image): image for image in hashes}
    for path in paths:
        image = images.get(path.rpartition("/")[2])
        if not image or not _shows((release.folder / path).read_bytes(), scratch.get(image)):
            yield f"{path} does not show the image that it is named after"


def _shows(example: bytes, image: bytes) -> bool:
    try:
        stated = decode(example)
        actual = decode(thumbnail(image, max(stated.size))).resize(stated.size)
    except VenireError:
        return False
    difference = np.abs(np.asarray(stated, float) - np.asarray(actual, float))
    return bool(difference.mean() <= _MEAN_PIXEL_DIFFERENCE)


def check_measures(release: Release, scratch: Workspace) -> Findings:
    earlier = release.manifest.measures in range(1, MEASURES_VERSION)
    if earlier:
        yield Unchecked("the measures of the items, which an earlier venire took in another way")
    items = [] if earlier else _mismeasured_items(release, scratch)
    if wrong := [*items, *_mismeasured_probes(release, scratch)]:
        yield f"the measures do not follow from the images: {abbreviate_list(wrong)}"
    if "cue" in release.study.items:
        yield Unchecked("the cue scores, which a model gave")


def _mismeasured_items(release: Release, scratch: Workspace) -> list[str]:
    keys = ["item_id", "other_id"]
    actual = measure_items(release.study.items, scratch).fillna({"other_id": ""}).set_index(keys)
    stated = release.study.tables["measures"].fillna({"other_id": ""}).drop_duplicates(keys)
    stated = stated.set_index(keys).reindex(actual.index)
    numbers = actual.columns.drop("phash")
    close = np.isclose(stated[numbers], actual[numbers], _TOLERANCE, _TOLERANCE, True).all(axis=1)
    hashes = zip(stated["phash"].fillna("0"), actual["phash"].fillna("0"), strict=True)
    close &= np.array(
        [(int(a, 16) ^ int(b, 16)).bit_count() <= _HASH_BITS for a, b in hashes], bool
    )
    return list(actual.index[~close].unique(0))


def _mismeasured_probes(release: Release, scratch: Workspace) -> list[str]:
    def fits(probe: dict[Any, Any]) -> bool:
        try:
            image, flip, null = (decode(scratch.get(probe[c])) for c in CONTENT["probes"].images)
            actual: dict[str, Any] = measure_edit(image, flip, null, probe["box"])
            if pd.notna(probe.get("control_change")):
                actual["control_change"] = control_change(image, flip, null)
        except (VenireError, TypeError, ValueError):  # a stranger's box may be anything
            return False
        return all(
            np.isclose(probe[name], actual[name], _TOLERANCE, _EDIT_TOLERANCE.get(name, 0))
            for name in actual.keys() - {"box"}
        )

    probes = release.study.tables["probes"].to_dict("records")
    fitting = list(parallel_map(fits, probes, "Measuring probes"))
    return [probe["probe_id"] for probe, fit in zip(probes, fitting, strict=True) if not fit]
