"""The review page: every image side by side, to be looked at before raters are paid."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd

from venire._util.files import atomic_write
from venire.cards.html import page_sections, render_html
from venire.cards.thumbnails import ReadImage, written_thumbnails
from venire.specs.pairs import Concept
from venire.specs.spec import Spec
from venire.validation.images.match import Match


@dataclass(frozen=True)
class ImageSet:
    """The images of one attempt at a concept, or those in use, with their match scores."""

    images: dict[str, str]  # hashes by variant
    shown: str
    heading: str
    problems: list[str]
    matches: list[Match]
    complete: bool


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
    urls(made | set(items["image"]))
    review = spec.pairs.review if spec.pairs else None
    page = render_html(
        "review.html",
        title=f"Pictures of {spec.name}",
        concepts=concepts,
        others=items[~items["image"].isin(made)].to_dict("records"),
        sections=page_sections(tables, urls, reviewing=True),
        reviewing=review is not None,
        decisions=[decision.model_dump() for decision in review or ()],
        generated=bool(spec.pairs and not spec.pairs.generator.draws_scenes),
    )
    return atomic_write(folder / "review.html", page)
