"""The pairs that a run may touch."""

from collections.abc import Sequence

from venire.builders.generated.attempts import load_records, review_id
from venire.builders.generated.history import History
from venire.builders.items import load_pictures
from venire.builders.rated import rated_images
from venire.core.errors import InputError, some
from venire.core.workspace import Workspace
from venire.specs.loader import SpecFile
from venire.specs.pairs import Concept


def scope_of(
    file: SpecFile, concepts: Sequence[Concept], workspace: Workspace
) -> tuple[list[History], list[str]]:
    """The histories of `concepts`, and of the pairs whose review chose another attempt; and notes.

    Variants are made together, so a pair is left alone if that could replace a rated image.
    """
    spec = file.spec
    assert spec.pairs
    records, pictures = load_records(workspace), load_pictures(workspace)
    asked, rated = {concept.id for concept in concepts}, rated_images(spec, workspace)
    histories, held, unknown = [], [], []
    for concept in spec.pairs.concepts:
        history = History(spec, concept, records.get(concept.id, []))
        items = [concept.item_id(variant) for variant in spec.pairs.variants]
        now = {item: pictures[item].image for item in items if item in pictures}
        if history.decisions.keys() - {record.shown for record in history.records}:
            unknown.append(concept.id)
        _refuse_pruned(file, history)
        choice = history.choice()
        stays = choice and choice.record.shown == review_id(now.values())
        if concept.id not in asked and (stays or not history.accepted()):
            continue
        named = not {concept.id, *items}.isdisjoint(spec.replace)
        if named or rated.isdisjoint(now.items()) or (stays and not history.attempts_left()):
            histories.append(history)
        else:
            held.append(concept.id)

    notes = []
    if held:
        notes.append(f"Left as they are, being rated: {some(held)}. Name them under `replace`.")
    if unknown:
        notes.append(f"The review names pictures that this workspace lacks, for {some(unknown)}.")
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
