"""Which generated images a build would change. A rated one changes only if the spec says so."""

from collections.abc import Container, Mapping

from venire.builders.pairs.client import PairsClient
from venire.builders.pairs.history import History
from venire.builders.pairs.order import recorded_firsts
from venire.builders.pairs.steps import Pair
from venire.specs.loader import SpecFile
from venire.specs.pairs import Concept
from venire.specs.spec import Spec
from venire.workspace.records.building import ATTEMPTS, StoredImage
from venire.workspace.store import Workspace


def protected_images(
    spec: Spec,
    concept: Concept,
    images: Mapping[str, StoredImage],
    rated: Container[tuple[str, str]],
) -> dict[str, str]:
    """By variant, the concept's images that are rated and that `replace` does not name."""
    assert spec.pairs
    return {
        variant: images[item].image
        for variant in spec.pairs.variants
        if (item := concept.item_id(variant)) in images and (item, images[item].image) in rated
        if item not in spec.replace and concept.id not in spec.replace
    }


def surviving_variants(
    file: SpecFile, concept: Concept, images: Mapping[str, str], workspace: Workspace
) -> set[str]:
    """Those of these images, by variant, that the concept's next build is known to keep.

    That is so when only an edit is worded anew, and the image that it starts from is cached.
    """
    assert file.spec.pairs
    history = History(file.spec, concept, workspace.record(ATTEMPTS, concept.id) or [])
    if choice := history.choice():
        coming = choice.images
    elif first := recorded_firsts(file.spec.pairs, workspace).get(concept.id):
        coming = Pair(PairsClient(file, workspace), history, first).next_step().images
    else:
        coming = {}
    return {variant for variant, image in images.items() if coming.get(variant) == image}
