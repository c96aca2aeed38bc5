"""Edits that need no model, and are right by construction."""

from collections.abc import Callable

import numpy as np
from PIL import Image, ImageChops

from venire._util.images import as_png
from venire.builders.build_result import Row
from venire.builders.probes.photos.lettering import reletter
from venire.builders.probes.photos.recolour import COLOURS, recolour
from venire.builders.probes.photos.region import Region, probe_row
from venire.builders.probes.photos.requests import IMAGES, ProbeRequest

CUT_BY_BOX = "cut_by_box"  # in a row's provenance

_CLEAR_CHANGE, _MAX_EDGE_SHARE = 40, 0.2


def exact_probe(probe: ProbeRequest, store: Callable[[bytes], str]) -> Row:
    edit, region = probe.edit, probe.region()
    mask = region.mask.crop(region.box)
    if edit.edit == "recolour":
        given = mask if edit.mask else None
        flip, null = recolour(region.patch(), given, edit.value, edit.injected)
        image, possible = region.photo, edit.possible_values or len(COLOURS)
    else:
        # The original is set anew too. Else the edit would differ from it in its lettering, and
        # might be easier to read.
        null, flip = reletter(region.patch(), mask, (edit.value, edit.injected))
        image, possible = region.with_patch(null), edit.possible_values or _spellings(edit.value)
    images = image, region.with_patch(flip), region.control(null)
    hashes = {column: store(as_png(one)) for column, one in zip(IMAGES, images, strict=True)}
    cut = edit.edit == "recolour" and edit.box and _cuts_through(region, flip)
    row = probe_row(edit, region, images, {CUT_BY_BOX: True} if cut else {})
    return row | hashes | {"possible_values": possible}


def _cuts_through(region: Region, flip: Image.Image) -> bool:
    """Whether much of an edge of the box is recoloured, so that the old colour may go on beyond."""
    changed = np.asarray(ImageChops.difference(region.patch(), flip)).max(axis=2) > _CLEAR_CHANGE
    edges = changed[:, 0], changed[0], changed[:, -1], changed[-1]
    frame = (0, 0, *region.photo.size)
    return any(
        edge.mean() > _MAX_EDGE_SHARE
        for edge, own, outer in zip(edges, region.box, frame, strict=True)
        if own != outer
    )


def _spellings(text: str) -> int:
    """A lower bound on the possible values: those that differ in the first character alone."""
    return 26 if text[0].isalpha() else 10
