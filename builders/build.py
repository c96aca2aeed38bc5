"""Make the pictures that are missing, and write the items table."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from venire.builders.generated import Generation, generate, standing_of
from venire.builders.items import Picture, Wanted, save_pictures
from venire.builders.splits import assign_splits
from venire.builders.survey import shown_row, take_survey
from venire.core.errors import InputError, StoppedError
from venire.core.parallel import in_parallel
from venire.core.reading import write_csv
from venire.core.tables import Outcome, make_table, outcomes_table
from venire.core.workspace import Workspace
from venire.specs.built import save_built_items, version_listing
from venire.specs.loader import SpecFile


@dataclass(frozen=True)
class Built:
    """What a build did."""

    items: int  # now in the items table
    made: int
    cached: int
    held: tuple[str, ...]  # rated items whose new image waits for `replace`
    missing: tuple[Outcome, ...]  # items without an image, and why
    calls: int
    spent_usd: float  # by this build
    notes: tuple[str, ...]
    review: Path | None = None  # the page that shows every picture


def build_items(
    file: SpecFile, workspace: Workspace, limit: int | None = None
) -> tuple[Built, StoppedError | None]:
    """Build at most `limit` new groups. Work that is stopped early is still recorded."""
    survey = take_survey(file, workspace)
    made, failed = _make_free(survey.free_work(), workspace, limit)
    pairs = file.spec.pairs
    generation = Generation()
    if pairs and not pairs.generator.draws_scenes:
        generation = generate(file, survey.concepts_to_generate(), workspace, limit)
    made |= generation.pictures

    pictures = survey.kept | made
    standing = standing_of(file.spec, pictures, workspace)
    failed |= generation.failed | standing.rejected
    usable = pictures.keys() - failed.keys()
    present = [item for item in survey.wanted if item.item_id in usable]
    missing = [
        failed.get(item.item_id, Outcome("build", item.item_id, "not_built"))
        for item in survey.wanted
        if item.item_id not in usable
    ]
    with workspace.transaction():
        save_pictures(workspace, pictures)
        splits = assign_splits(file.spec, survey.wanted, workspace)
        rows = _rows(present, pictures, splits, standing.reviews)
        save_built_items(file.spec, make_table("items", rows), workspace)
        groups = {item.item_id: item.group_id for item in survey.wanted}
        workspace.remember("build", {"groups": groups})
        earlier = workspace.table("outcomes")
        outcomes = [
            outcomes_table([*standing.attempts, *missing]),
            earlier[earlier["stage"] == "annotate"],
        ]
        workspace.save_table("outcomes", pd.concat(outcomes, ignore_index=True))
    write_csv(version_listing(workspace), file.reports / "versions.csv")
    excluded = {item.item_id for item in survey.wanted if item.is_named_in(file.spec.exclude.items)}
    built = Built(
        items=len(present),
        made=len(made),
        cached=len(survey.kept),
        held=tuple(survey.held),
        missing=tuple(outcome for outcome in missing if outcome.id not in excluded),
        calls=generation.calls,
        spent_usd=generation.spent_usd,
        notes=(*survey.notes, *generation.notes),
    )
    return built, generation.stopped


def _make_free(
    work: list[Wanted], workspace: Workspace, limit: int | None
) -> tuple[dict[str, Picture], dict[str, Outcome]]:
    def make(item: Wanted) -> Picture | Outcome:
        assert item.make
        try:
            return Picture(item.recipe, workspace.put(item.make()))
        except InputError as error:
            if item.concept:
                raise
            return Outcome("build", item.item_id, "unreadable", error.what)

    groups = set(list(dict.fromkeys(item.group_id for item in work))[:limit])
    work = [item for item in work if item.group_id in groups]
    ids = [item.item_id for item in work]
    results = dict(zip(ids, in_parallel(make, work, "Making images"), strict=True))
    return (
        {item: result for item, result in results.items() if isinstance(result, Picture)},
        {item: result for item, result in results.items() if isinstance(result, Outcome)},
    )


def _rows(
    items: list[Wanted],
    pictures: dict[str, Picture],
    splits: dict[str, str],
    reviews: dict[str, str],
) -> Iterator[dict[str, Any]]:
    for item in items:
        picture = pictures[item.item_id]
        yield shown_row(item, picture.image) | {
            "group_id": item.group_id,
            "variant": item.variant,
            "category": item.category,
            "source": item.source,
            "split": item.split or splits[item.group_id],
            "twin_of": item.twin_of,
            "edited": picture.edited,
            "review": reviews.get(item.item_id),
            "recipe": picture.recipe,
            "provenance": json.dumps(picture.provenance, sort_keys=True, ensure_ascii=False),
        }
