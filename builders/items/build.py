"""Give each item that the spec asks for its image."""

import json
from typing import Any

from venire._util.errors import LISTED_PROBLEMS, InputError
from venire._util.parallel import parallel_map
from venire.builders.build_result import BuildResult, first_groups
from venire.builders.items.build_diff import diff_build, shown_row
from venire.builders.items.requests import ItemRequest
from venire.builders.pairs.generate import GenerationResult, generate_pairs
from venire.builders.pairs.review_status import review_status_of
from venire.providers.cluster import Cluster
from venire.specs.loader import SpecFile
from venire.tables import Outcome
from venire.workspace.records.building import ITEM_IMAGES, StoredImage
from venire.workspace.store import Workspace


def build_items(
    file: SpecFile, workspace: Workspace, limit: int | None, cluster: Cluster | None
) -> BuildResult:
    diff = diff_build(file, workspace)
    made, failed, refusals = _make_free(diff.free_work(), workspace, limit)
    pairs = file.spec.pairs
    generation = GenerationResult()
    if pairs and not pairs.generator.draws_scenes:
        generation = generate_pairs(file, diff.concepts_to_generate(), workspace, limit, cluster)
    made |= generation.images
    images = diff.kept | made
    before = {item: stored.image for item, stored in workspace.records(ITEM_IMAGES).items()}
    new = [item for item, stored in made.items() if stored.image != before.get(item)]
    workspace.put_records(ITEM_IMAGES, images)

    review = review_status_of(file.spec, images, workspace)
    failed |= generation.failed | review.rejected
    failed |= {item: Outcome("build", item, "rejected", "In the base.") for item in diff.rejected}
    usable = images.keys() - failed.keys()
    missing = [
        failed.get(item.item_id, Outcome("build", item.item_id, "not_built"))
        for item in diff.requests
        if item.item_id not in usable
    ]
    return BuildResult(
        rows=[
            _row(item, images[item.item_id], review.reviews.get(item.item_id))
            for item in diff.requests
            if item.item_id in usable
        ],
        made=len(new),
        cached=len(images) - len(new),
        outcomes=(*review.attempts, *missing, *(Outcome("held", i, "held") for i in diff.held)),
        groups={item.item_id: item.group_id for item in diff.requests},
        held=tuple(diff.held),
        calls=generation.calls,
        spent_usd=generation.spent_usd,
        stopped=generation.stopped,
        notes=(*refusals, *diff.notes, *generation.notes),
    )


def _make_free(
    work: list[ItemRequest], workspace: Workspace, limit: int | None
) -> tuple[dict[str, StoredImage], dict[str, Outcome], list[str]]:
    """The images, the items that have none, and notes that name those items' files."""

    def make(item: ItemRequest) -> StoredImage | InputError:
        assert item.make
        try:
            return StoredImage(item.recipe, workspace.put(item.make()))
        except InputError as error:
            if item.concept:
                raise
            return InputError(error.what, error.where, error.fix)  # its traceback holds the file

    groups = first_groups((item.group_id for item in work), limit)
    work = [item for item in work if item.group_id in groups]
    ids = [item.item_id for item in work]
    results = dict(zip(ids, parallel_map(make, work, "Making images"), strict=True))
    errors = {item: result for item, result in results.items() if isinstance(result, InputError)}
    # An outcome is released, so the path stands only in a note.
    notes = [f"Cannot use {error.where}. {error.fix or ''}".strip() for error in errors.values()]
    return (
        {item: result for item, result in results.items() if isinstance(result, StoredImage)},
        {item: Outcome("build", item, "unreadable", error.what) for item, error in errors.items()},
        notes[:LISTED_PROBLEMS],
    )


def _row(item: ItemRequest, stored: StoredImage, review: str | None) -> dict[str, Any]:
    return shown_row(item, stored.image) | {
        "group_id": item.group_id,
        "variant": item.variant,
        "category": item.category,
        "source": item.source,
        "split": item.split,
        "twin_of": item.twin_of,
        "edited": stored.edited,
        "review": review,
        "recipe": stored.recipe,
        "provenance": json.dumps(stored.provenance, sort_keys=True, ensure_ascii=False),
    }
