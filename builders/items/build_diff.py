"""What a build has to do: the spec's items compared with the workspace."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from venire._util.errors import InputError, did_you_mean
from venire._util.images import same_pixels
from venire._util.parallel import parallel_map
from venire._util.text import join_words
from venire.builders.build_result import Row
from venire.builders.items.rated import rated_images
from venire.builders.items.requests import ItemRequest
from venire.builders.items.sources import requested_items
from venire.builders.pairs.replacing import surviving_variants
from venire.specs.loader import SpecFile
from venire.specs.pairs import Concept
from venire.study.base_release import base_release_of, spec_with_base
from venire.study.item_versions import PROMPT
from venire.workspace.records.building import ITEM_IMAGES, StoredImage
from venire.workspace.store import Workspace


@dataclass(frozen=True)
class BuildDiff:
    """The items that the spec asks for, by what a build has to do about each."""

    requests: list[ItemRequest]
    kept: dict[str, StoredImage]  # by item id: the images that stay as they are
    held: list[str]  # kept although the spec has moved on, because they are rated
    rejected: list[str]  # in the base release, and so not drawn again
    to_make: list[ItemRequest]
    notes: list[str]

    def concepts_to_generate(self) -> list[Concept]:
        paid = {item.group_id: item.concept for item in self.to_make if not item.make}
        return [concept for concept in paid.values() if concept]


def diff_build(file: SpecFile, workspace: Workspace) -> BuildDiff:
    spec = file.spec
    requests, notes = requested_items(file, workspace)
    _check_names(file, requests)
    base = base_release_of(spec, workspace)
    excluded = spec_with_base(spec, workspace).exclude.items
    images = _intact_images(requests, workspace)
    rated = rated_images(spec, workspace)
    protected, refusals = _protected(file, requests, images, rated, workspace)

    kept, held, rejected, to_make = {}, [], [], []
    for item in requests:
        stored = images.get(item.item_id)
        if stored and stored.recipe != item.recipe and _looks_the_same(item, stored, workspace):
            stored = replace(stored, recipe=item.recipe)
        current = stored is not None and stored.recipe == item.recipe
        if stored and (item.item_id in protected or (current and stored.settled)):
            kept[item.item_id] = stored
            held += [] if current else [item.item_id]
        elif base.rejected.get(item.item_id) == item.recipe:
            rejected.append(item.item_id)
        elif item.make or not item.is_named_in(excluded):  # nothing excluded is paid for
            to_make.append(item)
    return BuildDiff(requests, kept, held, rejected, to_make, [*notes, *refusals])


def _protected(
    file: SpecFile,
    requests: list[ItemRequest],
    images: Mapping[str, StoredImage],
    rated: set[tuple[str, str]],
    workspace: Workspace,
) -> tuple[set[str], list[str]]:
    """The items whose images stay whatever the spec asks, and why `replace` fails for some."""
    units: dict[tuple[str, str], list[ItemRequest]] = {}
    for item in requests:
        if item.item_id in images:
            units.setdefault(_unit(item), []).append(item)
    protected, notes = set[str](), []
    for unit in units.values():
        named = [item for item in unit if item.is_named_in(file.spec.replace)]
        kept = [item for item in unit if (item.item_id, images[item.item_id].image) in rated]
        if not (kept := [item for item in kept if item not in named]):
            continue
        # The images of a concept are made to match, so a rated one holds the others too.
        if not named or unit[0].make:
            protected |= {item.item_id for item in unit if item not in named}
            continue
        assert unit[0].concept
        needed = {str(item.variant): images[item.item_id].image for item in kept}
        outdated = any(images[item.item_id].recipe != item.recipe for item in unit)
        if not outdated or needed.keys() - surviving_variants(
            file, unit[0].concept, needed, workspace
        ):
            protected |= {item.item_id for item in unit}
            notes += [_cannot_replace_alone(named, kept)] * outdated
    return protected, notes


def _cannot_replace_alone(named: list[ItemRequest], kept: list[ItemRequest]) -> str:
    first, second = (join_words([item.item_id for item in items]) for items in (named, kept))
    return (
        f"{first} cannot be replaced without also replacing the rated {second}, so nothing is. "
        f"To replace them all, list {named[0].group_id} under `replace`."
    )


def shown_row(item: ItemRequest, image: str) -> Row:
    """The columns of the items table that a rater sees."""
    prompts = {PROMPT + language: text for language, text in sorted(item.prompts.items())}
    return {"item_id": item.item_id, "image": image, **prompts}


def _unit(item: ItemRequest) -> tuple[str, str]:
    return ("concept", item.group_id) if item.concept else ("item", item.item_id)


def _check_names(file: SpecFile, requests: list[ItemRequest]) -> None:
    known = {name for item in requests for name in (item.item_id, item.group_id)}
    named = [(name, file.where("replace")) for name in file.spec.replace]
    if file.spec.content_keys <= {"images", "pairs"}:  # else `validate` checks
        named += [(name, file.where("exclude", "items", name)) for name in file.spec.exclude.items]
    for name, where in named:
        if name not in known:
            fix = did_you_mean(name, sorted(known))
            raise InputError(f"Unknown item or group '{name}'.", where, fix)


def _intact_images(requests: list[ItemRequest], workspace: Workspace) -> dict[str, StoredImage]:
    """A damaged image counts as absent, so that the build restores it."""
    stored = workspace.records(ITEM_IMAGES)
    ids = [item.item_id for item in requests if item.item_id in stored]
    intact = parallel_map(workspace.holds, [stored[item].image for item in ids], "Checking images")
    return {item: stored[item] for item, whole in zip(ids, intact, strict=True) if whole}


def _looks_the_same(item: ItemRequest, stored: StoredImage, workspace: Workspace) -> bool:
    """A file that was only saved again, or lost its metadata, is still the same image."""
    try:
        return item.make is not None and same_pixels(item.make(), workspace.get(stored.image))
    except InputError:
        return False
