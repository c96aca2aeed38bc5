"""The images that the cells of a dataset name, cleaned and stored."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from venire._util.errors import InputError
from venire._util.files import read_file
from venire._util.hashing import HASH, digest
from venire._util.images import clean_image, decode
from venire._util.parallel import parallel_map
from venire.builders.splits import image_group_id
from venire.workspace.records.building import SOURCE_IMAGES, SourceImage
from venire.workspace.store import Workspace


def local_image(folder: Path, cell: str) -> bytes:
    return read_file(folder / cell)


def fetched_image(workspace: Workspace, cell: str) -> bytes:
    if not (HASH.fullmatch(cell) and workspace.size(cell)):
        raise InputError("The cell does not hold exactly one image.")
    return workspace.get(cell)


def load_images(
    cells: Iterable[str], load: Callable[[str], bytes], workspace: Workspace, store_images: bool
) -> dict[str, SourceImage | str]:
    """By cell, the image or why it cannot be read. A file is decoded only once ever.

    A new file with the pixels of an earlier one is that image, however it is compressed.
    """
    known = workspace.records(SOURCE_IMAGES)
    by_pixels = {one.group: one.image for one in known.values()}

    def load_one(cell: str) -> SourceImage | str:
        try:
            data = load(cell)
            if (seen := known.get(digest(data))) and workspace.holds(seen.image):
                return seen
            clean = clean_image(data, cell)
        except InputError as error:
            return error.what
        group, store = image_group_id(decode(clean)), workspace.put if store_images else digest
        if (earlier := by_pixels.get(group)) and not workspace.holds(earlier):
            by_pixels.pop(group, None)
        return SourceImage(digest(data), by_pixels.get(group) or store(clean), group)

    names = list(dict.fromkeys(filter(None, cells)))
    loaded = dict(zip(names, parallel_map(load_one, names, "Reading images"), strict=True))
    for name, one in loaded.items():
        if isinstance(one, SourceImage) and one != known.get(one.file):
            loaded[name] = replace(one, image=by_pixels.setdefault(one.group, one.image))
    if store_images:
        by_file = {one.file: one for one in loaded.values() if isinstance(one, SourceImage)}
        workspace.put_records(SOURCE_IMAGES, by_file)
    return loaded
