"""Pairs drawn by an image model. See docs/generation.md."""

from venire.builders.generated.attempts import Attempt, review_id
from venire.builders.generated.cost import estimate_cost
from venire.builders.generated.recipes import recipe_of
from venire.builders.generated.results import Cost, Generation
from venire.builders.generated.run import generate
from venire.builders.generated.standing import attempts_of, standing_of

__all__ = [
    "Attempt",
    "Cost",
    "Generation",
    "attempts_of",
    "estimate_cost",
    "generate",
    "recipe_of",
    "review_id",
    "standing_of",
]
