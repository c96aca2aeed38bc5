"""What a Hugging Face image folder's own metadata files say of its images."""

from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import Any

from venire._util.errors import InputError
from venire.specs.document import Document, read_rows, validated
from venire.specs.images import ImageEntry
from venire.specs.list_files import ListHeaders
from venire.specs.loader import SpecFile

_SPLITS = ("train", "validation", "test")


def metadata_entries(file: SpecFile, name: str, path: Path) -> Iterator[tuple[ImageEntry, str]]:
    """Each row with its place. `name` is the metadata file's path inside the folder of images."""
    headers, home = ListHeaders(ImageEntry, file.document.data), PurePosixPath(name).parent

    def keys_of(header: str) -> list[str] | None:
        """Nobody wrote this file for venire, so `prompt_id` is another column and no slip."""
        keys = headers(header)
        return keys if keys and keys[0] in ImageEntry.model_fields else None

    rows = read_rows(path, keys_of)
    split = {"split": home.name} if home.name in _SPLITS else {}
    seen: dict[str, Mapping[str, Any]] = {}
    for index, row in enumerate(rows.data):
        if "file" not in row:
            continue
        where = rows.where((index,))
        if seen.setdefault(row["file"], row) is row:
            data = {**split, **row, "file": str(home / row["file"])}
            yield validated(ImageEntry, Document(data, {(): where}, 0), "A row has mistakes"), where
        elif seen[row["file"]] != row:
            what = f"'{row['file']}' is described twice, differently."
            raise InputError(what, where, "Remove one row, or list the images under `items`.")
