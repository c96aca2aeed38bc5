"""Compare two images as a matched pair."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from venire.api.locations import Location

if TYPE_CHECKING:
    from venire.validation.images.match import Match


def match(first: Location, second: Location) -> Match:
    """Measure whether two images share layout, lighting and size, and differ at all.

    This is `venire match`. It needs no model, and the order of the two does not matter.
    docs/image-measures.md defines each score.

    Args:
        first: The path of a PNG, JPEG, WebP, TIFF, BMP, GIF or AVIF file.
        second: The path of the other image.

    Returns:
        The checks `layout`, `lighting`, `size` and `distinct`, each with its `score`, `threshold`
        and `passed`. The result's `passed` is true if all four pass, and `failures` says why not.

    Raises:
        InputError: A file is missing, damaged, animated, too large or not an image.
    """
    from venire._util.files import read_file
    from venire._util.images import clean_image
    from venire.validation.images.match import check_match, match_scores

    images = [clean_image(read_file(Path(path)), str(path)) for path in (first, second)]
    return check_match(match_scores(*images))
