"""Items from an image dataset on the Hub."""

from functools import partial
from typing import Any

from venire._util.errors import InputError
from venire._util.images import clean_image
from venire.builders.items.folders import source_item, source_place
from venire.builders.items.requests import ItemRequest
from venire.providers.hub.datasets import fetch_rows
from venire.specs.images import ImageEntry
from venire.specs.loader import SpecFile
from venire.workspace.store import Workspace


def hub_items(file: SpecFile, index: int, workspace: Workspace) -> list[ItemRequest]:
    source = file.spec.images[index]
    assert source.hub
    image, prompts = source.columns.image, source.columns.prompt
    labels: dict[str, str] = source.columns.model_dump(
        exclude={"image", "prompt"}, exclude_none=True
    )
    place = file.where(*source_place(file, index), "hub")
    rows = fetch_rows(
        source.hub, [image, *labels.values(), *prompts.values()], workspace, place
    ).rows
    if rows and not any(_is_stored(row[image], workspace) for row in rows):
        fix = "Name the right one with `columns: {image: ...}`."
        raise InputError(f"The column '{image}' of {source.hub.repo} holds no images.", place, fix)

    requests = []
    for number, row in enumerate(rows):
        where = f"{source.hub.repo}, row {number}"
        fields: dict[str, Any] = {key: _text(row[column]) for key, column in labels.items()}
        words = {
            language: text for language, column in prompts.items() if (text := _text(row[column]))
        }
        entry = ImageEntry.model_construct(None, file=str(number), prompt=words, **fields)
        make = partial(_cleaned_image, row[image], where, workspace)
        requests.append(source_item(file, source, entry, str(row[image]), make, where))
    return requests


def _text(cell: object) -> str | None:
    return None if cell is None else str(cell).strip() or None


def _is_stored(cell: object, workspace: Workspace) -> bool:
    return (
        isinstance(cell, str) and len(cell) == 64 and cell.isalnum() and bool(workspace.size(cell))
    )


def _cleaned_image(cell: Any, where: str, workspace: Workspace) -> bytes:
    if not _is_stored(cell, workspace):
        raise InputError("The row holds no image.", where)
    return clean_image(workspace.get(cell), where)
