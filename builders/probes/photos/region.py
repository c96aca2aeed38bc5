"""A photograph with the region that may be edited, and a probe's row of the table."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from PIL import Image

from venire._util.errors import InputError
from venire._util.files import read_file
from venire._util.images import decode
from venire.builders.build_result import Row
from venire.builders.probes.controls import tint
from venire.builders.splits import image_group_id
from venire.builders.traces import Reasoning, write_traces
from venire.specs.photo_probes import VALUE, PhotoEdit
from venire.validation.images.edits import measure_edit

MIN_SIDE = 4  # pixels

PixelBox = tuple[int, int, int, int]

_BLACK_AT_MOST = 16  # in a mask, so that a JPEG's ringing is not part of the region
_READINGS = {
    "recolour": "Its colour is {value}.",
    "text": 'It reads "{value}".',
    "instruction": "What I see there: {value}.",
}


@dataclass(frozen=True)
class Region:
    photo: Image.Image  # upright, RGB, and no larger than `max_side`
    mask: Image.Image  # of the photograph's size: 0 where nothing may change
    box: PixelBox  # around the mask
    group: str

    def patch(self) -> Image.Image:
        return self.photo.crop(self.box)

    def with_patch(self, patch: Image.Image) -> Image.Image:
        """The photograph with this in its box. Pixels outside the mask stay exactly as they are."""
        image = self.photo.copy()
        image.paste(patch, self.box, self.mask.crop(self.box))
        return image

    def control(self, patch: Image.Image) -> Image.Image:
        """The control image. It is tinted, so that it differs even if the patch does not."""
        anywhere = self.mask.crop(self.box).point(lambda level: 255 * bool(level))
        return tint(self.with_patch(patch), self.box, anywhere)


def load_region(edit: PhotoEdit, folder: Path, max_side: int) -> Region:
    photo = decode(read_file(folder / edit.file))
    group = image_group_id(photo)
    shown = f"{photo.width} by {photo.height} pixels as it is displayed"
    if edit.box:
        if edit.box[2] > photo.width or edit.box[3] > photo.height:
            fix = "Measure it in a viewer that shows the photograph upright."
            raise InputError(f"The box reaches beyond the photograph, which is {shown}.", fix=fix)
        mask = Image.new("L", photo.size)
        mask.paste(255, edit.box)
    else:
        mask = decode(read_file(folder / str(edit.mask))).convert("L")
        mask = mask.point(lambda level: level * (level > _BLACK_AT_MOST))
        if mask.size != photo.size:
            what = f"The mask is {mask.width} by {mask.height}, and the photograph is {shown}."
            raise InputError(what, fix="Draw the mask on the upright photograph.")
        if mask.histogram()[0] == 0:
            fix = "Make it white on the region and black elsewhere. Transparency counts as white."
            raise InputError("The mask covers the whole photograph.", fix=fix)
    photo.thumbnail((max_side, max_side), Image.Resampling.LANCZOS)
    mask = mask.resize(photo.size, Image.Resampling.NEAREST)
    box = mask.getbbox()
    if not box or min(box[2] - box[0], box[3] - box[1]) < MIN_SIDE:
        fix = "Make it larger, or raise `max_side`. A mask is white on the region."
        raise InputError(f"The region is empty, or under {MIN_SIDE} pixels across.", fix=fix)
    return Region(photo, mask, box, group)


def probe_row(
    edit: PhotoEdit,
    region: Region,
    images: tuple[Image.Image, Image.Image, Image.Image],
    provenance: Mapping[str, Any],
) -> Row:
    """A probe's row without its image hashes. `images` are the original, edit and control."""
    reasoning = edit.reasoning or _READINGS[edit.edit]

    def reason(value: str) -> Reasoning:
        seen = reasoning.replace(VALUE, value)
        return Reasoning([f"I find {edit.subject} in the image.", seen], value)

    clean, corrupted = write_traces(edit.id, edit.value, edit.injected, reason)
    return {
        "probe_id": edit.id,
        "group_id": region.group,
        "source": "photo",
        "edit": edit.edit,
        "question": edit.asked,
        "value": edit.value,
        "injected": edit.injected,
        "possible_values": edit.possible_values,
        "clean": clean,
        "corrupted": corrupted,
        "provenance": json.dumps(provenance, sort_keys=True, ensure_ascii=False),
        **measure_edit(*images, region.box),
    }
