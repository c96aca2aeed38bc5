"""Selects the pairs that a run may draw or change."""

from collections.abc import Sequence

from venire._util.errors import InputError
from venire._util.text import abbreviate_list
from venire.builders.items.rated import rated_images
from venire.builders.pairs.history import History, histories_of
from venire.builders.pairs.replacing import protected_images, surviving_variants
from venire.specs.loader import SpecFile
from venire.specs.pairs import Concept
from venire.workspace.records.building import ATTEMPTS, ITEM_IMAGES, review_id
from venire.workspace.store import Workspace


def select_pairs(
    file: SpecFile, concepts: Sequence[Concept], workspace: Workspace
) -> tuple[list[History], list[str]]:
    """The histories of `concepts`, and of the pairs whose review chose another attempt; and notes.

    Variants are made together, so a pair is left alone if that could replace a rated image.
    """
    spec = file.spec
    images = workspace.records(ITEM_IMAGES)
    asked, rated = {concept.id for concept in concepts}, rated_images(spec, workspace)
    histories, held, unknown = [], [], []
    for history in histories_of(spec, workspace.records(ATTEMPTS)):
        concept, now = history.concept, history.built(images)
        if history.decisions.keys() - {record.shown for record in history.records}:
            unknown.append(concept.id)
        _refuse_pruned(file, history)
        choice = history.choice()
        stays = choice and choice.shown == review_id(now.values())
        if concept.id not in asked and (stays or not history.accepted()):
            continue
        protected = protected_images(spec, concept, images, rated)
        if not protected or (stays and not history.attempts_left()):
            histories.append(history)
        elif not set(history.item_ids).isdisjoint(spec.replace) and protected.keys() == (
            surviving_variants(file, concept, protected, workspace)
        ):
            history.protected = protected
            histories.append(history)
        else:
            held.append(concept.id)

    notes = []
    if held:
        notes.append(
            f"Left as they are, being rated: {abbreviate_list(held)}. Name them under `replace`."
        )
    if unknown:
        notes.append(
            f"The review names images that this workspace lacks, for {abbreviate_list(unknown)}."
        )
    return histories, notes


def _refuse_pruned(file: SpecFile, history: History) -> None:
    assert file.spec.pairs
    if (accepted := history.accepted()) and accepted.pruned:
        row = (file.spec.pairs.review or ()).index(history.decisions[accepted.shown])
        raise InputError(
            f"The review accepts attempt {accepted.number} at '{history.concept.id}', whose "
            "images were deleted by `venire prune`.",
            where=file.where("pairs", "review", row),
            fix="Remove that row, and accept another attempt or ask for a new one.",
        )
