"""Compare two images as a matched pair."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from venire.api.locations import Location

if TYPE_CHECKING:
    from venire.validation.images import Match


def match(first: Location, second: Location) -> Match:
    """Measure whether two images share layout, lighting and size, and differ at all."""
    from venire._util.files import read_file
    from venire._util.images import clean_image
    from venire.validation.images import judge_match, match_scores

    images = [clean_image(read_file(Path(path)), str(path)) for path in (first, second)]
    return judge_match(match_scores(*images))
