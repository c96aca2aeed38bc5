"""The review page: every image side by side, to be looked at before raters are paid."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd

from venire._util.files import atomic_write
from venire.cards.html import page_sections, render_html
from venire.cards.item_views import item_view, spread_over_groups
from venire.cards.thumbnails import ReadImage, written_thumbnails
from venire.specs.pairs import Concept
from venire.specs.spec import Spec
from venire.tables.items import SHOWN_COLUMNS
from venire.validation.images.match import Match

ITEMS, CHARACTERS = 200, 10_000  # the most that are shown, of items with texts and of each text


@dataclass(frozen=True)
class ImageSet:
    """The images of one attempt at a concept, or those in use, with their match scores."""

    images: dict[str, str]  # hashes by variant
    shown: str
    heading: str
    problems: list[str]
    matches: list[Match]
    complete: bool
    cue: float | None = None  # the lowest of its images


def write_review_page(
    folder: Path,
    spec: Spec,
    concepts: Sequence[tuple[Concept, Sequence[ImageSet]]],
    tables: Mapping[str, pd.DataFrame],
    read_image: ReadImage,
) -> Path:
    """Write the page, with its images in a folder beside it so that they load as one scrolls."""
    items, urls = tables["items"], partial(written_thumbnails, read_image, folder)
    made = {image for _, sets in concepts for one in sets for image in one.images.values()}
    with_parts = items.filter(SHOWN_COLUMNS[1:]).notna().any(axis=1)
    items, rows = items[~with_parts], spread_over_groups(items[with_parts], ITEMS)
    views = [item_view(row, CHARACTERS) for row in rows.to_dict("records")]
    addresses = urls(made.union(items["image"], *(view.images for view in views)))
    review = spec.pairs.review if spec.pairs else None
    page = render_html(
        "review.html",
        title=f"{'Items' if views else 'Images'} of {spec.name}",
        views=views,
        urls=addresses,
        with_parts=int(with_parts.sum()),
        concepts=concepts,
        others=items[~items["image"].isin(made)].to_dict("records"),
        sections=page_sections(tables, urls, reviewing=True),
        reviewing=review is not None,
        decisions=[decision.model_dump() for decision in review or ()],
        generated=bool(spec.pairs and not spec.pairs.generator.draws_scenes),
    )
    return atomic_write(folder / "review.html", page)
