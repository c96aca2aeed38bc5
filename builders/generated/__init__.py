"""Pairs drawn by an image model."""

from collections.abc import Mapping, Sequence

from venire.builders.generated.results import Cost, Generation, Standing
from venire.builders.items import Picture
from venire.core.errors import InputError
from venire.core.workspace import Workspace
from venire.specs.loader import SpecFile
from venire.specs.pairs import Concept
from venire.specs.spec import Spec

__all__ = ["Cost", "Generation", "estimate_cost", "generate", "recipe_of", "standing_of"]

_NO_PROVIDER = InputError("No image model is available.", fix="Use `model: scenes`.")


def recipe_of(spec: Spec, concept: Concept) -> str:
    """A hash of all that decides which images a concept gets."""
    raise _NO_PROVIDER


def estimate_cost(file: SpecFile, concepts: Sequence[Concept], workspace: Workspace) -> Cost:
    raise _NO_PROVIDER


def generate(
    file: SpecFile, concepts: Sequence[Concept], workspace: Workspace, limit: int | None
) -> Generation:
    raise _NO_PROVIDER


def standing_of(spec: Spec, pictures: Mapping[str, Picture], workspace: Workspace) -> Standing:
    return Standing()
