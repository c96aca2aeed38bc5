"""Small copies of the images: beside a page as files, or inside it."""

from base64 import b64encode
from collections.abc import Callable, Iterable
from pathlib import Path

from venire._util.errors import VenireError
from venire._util.files import atomic_write
from venire._util.images import REVIEW_PIXELS, thumbnail, thumbnail_name
from venire._util.parallel import parallel_map
from venire.workspace.store import Workspace

EMBEDDED_PIXELS = 280


def embedded(image: str, read_image: Callable[[str], bytes]) -> str:
    """A data URI. A damaged image gives an empty one, and a gate names it."""
    try:
        data = thumbnail(read_image(image), EMBEDDED_PIXELS)
    except VenireError:
        data = b""
    return f"data:image/jpeg;base64,{b64encode(data).decode()}"


def write_thumbnails(images: Iterable[str], workspace: Workspace, folder: Path) -> None:
    """Write those that are not there yet."""

    def write(image: str) -> Path:
        return atomic_write(
            folder / thumbnail_name(image), thumbnail(workspace.get(image), REVIEW_PIXELS)
        )

    new = [image for image in images if not (folder / thumbnail_name(image)).exists()]
    list(parallel_map(write, new, "Writing the review page"))
