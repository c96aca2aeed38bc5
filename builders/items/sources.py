"""Every item that a spec asks for, checked against the others."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from venire._util.errors import InputError, combine_errors
from venire._util.hashing import fingerprint
from venire._util.text import abbreviate_list
from venire.builders.items.requests import ItemRequest
from venire.builders.items.user_images import folder_items, hub_items
from venire.builders.pairs.recipes import recipe_of
from venire.builders.scenes import RENDERER_VERSION, render
from venire.specs.loader import SpecFile
from venire.specs.pairs import Pairs
from venire.specs.questions import FROM_ITEM
from venire.specs.scenes import Scene
from venire.workspace.store import Workspace


def requested_items(file: SpecFile, workspace: Workspace) -> tuple[list[ItemRequest], list[str]]:
    """The items in the spec's order, and notes on files that were passed over."""
    requests = list(concept_items(file, file.spec.pairs)) if file.spec.pairs else []
    notes = []
    for index, source in enumerate(file.spec.images):
        if source.hub:
            requests += hub_items(file, index, workspace)
            continue
        items, passed_over = folder_items(file, index)
        requests += items
        if passed_over:
            notes.append(f"Passed over, as unlisted or no image: {abbreviate_list(passed_over)}.")
    if problems := [*_clashes(requests), *_missing_prompts(file, requests)]:
        raise combine_errors(problems, "Some items cannot be built")
    return requests, notes


def concept_items(file: SpecFile, pairs: Pairs) -> Iterator[ItemRequest]:
    for index, concept in enumerate(pairs.concepts):
        for variant in pairs.variants:
            item = ItemRequest(
                item_id=concept.item_id(variant),
                group_id=concept.id,
                source="generated",
                recipe="",
                where=file.where("pairs", "concepts", index),
                variant=variant,
                category=concept.category,
                split=concept.split,
                prompts=concept.prompt,
                concept=concept,
            )
            if pairs.generator.draws_scenes:
                scene = concept.scene_of(variant)
                recipe = fingerprint("scene", RENDERER_VERSION, scene.model_dump(mode="json"))
                make = partial(_draw, scene, item.where)
                yield replace(item, source="scene", recipe=recipe, make=make)
            else:
                yield replace(item, recipe=recipe_of(file.spec, concept))


def _draw(scene: Scene, where: str) -> bytes:
    try:
        return render(scene)
    except InputError as error:
        raise InputError(error.what, where, error.fix) from None


def _clashes(requests: list[ItemRequest]) -> Iterator[InputError]:
    by_id: dict[str, ItemRequest] = {}
    by_place: dict[tuple[str, str, str], ItemRequest] = {}
    for item in requests:
        place = (item.source, item.group_id, item.variant or item.item_id)
        first = by_id.setdefault(item.item_id, item)
        if first is not item:
            fix = f"The other is {first.where}. Rename or remove one."
            yield InputError(f"Two items have the id '{item.item_id}'.", item.where, fix)
        elif (first := by_place.setdefault(place, item)) is not item:
            what = f"The group '{item.group_id}' has the variant '{item.variant}' twice."
            yield InputError(what, item.where, f"The other is {first.where}.")


def _missing_prompts(file: SpecFile, requests: list[ItemRequest]) -> Iterator[InputError]:
    asking = [name for name, question in file.spec.questions.items() if question.text == FROM_ITEM]
    for language in file.spec.languages if asking else []:
        if lacking := [item for item in requests if language not in item.prompts]:
            yield InputError(
                f"The question '{asking[0]}' takes its text from the item, but there is no "
                f"prompt in '{language}' for "
                f"{abbreviate_list([item.item_id for item in lacking])}.",
                where=lacking[0].where,
                fix=f"Add `prompt: {{{language}: ...}}`, or a CSV column `prompt.{language}`.",
            )
