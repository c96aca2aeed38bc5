"""Small copies of the images: beside a page as files, or inside it."""

from base64 import b64encode
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path

from venire._util.errors import CheckError, InputError, VenireError
from venire._util.files import atomic_write
from venire._util.images import REVIEW_PIXELS, thumbnail, thumbnail_name
from venire._util.parallel import parallel_map

EMBEDDED_PIXELS = 280

ReadImage = Callable[[str], bytes]  # by hash
# Puts thumbnails of these images where the page finds them, and gives the address of each.
ImageUrls = Callable[[Collection[str]], dict[str, str]]


def embedded_thumbnails(read_image: ReadImage, images: Collection[str]) -> dict[str, str]:
    """Data URIs. A damaged image gives an empty one, and a gate names it."""

    def embed(image: str) -> str:
        try:
            data = thumbnail(read_image(image), EMBEDDED_PIXELS)
        except VenireError:
            data = b""
        return f"data:image/jpeg;base64,{b64encode(data).decode()}"

    hashes = sorted(images)
    return dict(zip(hashes, parallel_map(embed, hashes, "Writing the report"), strict=True))


def written_thumbnails(
    read_image: ReadImage, reports: Path, images: Collection[str]
) -> dict[str, str]:
    """Paths from the folder of reports. Files that are there already stay."""

    def write(image: str) -> None:
        with suppress(CheckError, InputError):  # a damaged one, which a gate names
            atomic_write(reports / paths[image], thumbnail(read_image(image), REVIEW_PIXELS))

    paths = {image: f"pictures/{thumbnail_name(image)}" for image in images}
    new = [image for image, path in paths.items() if not (reports / path).exists()]
    list(parallel_map(write, new, "Writing thumbnails"))
    return paths
