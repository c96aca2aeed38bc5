"""Pairs drawn by an image model. See docs/generation.md."""

from venire.builders.pairs.cost import estimate_cost
from venire.builders.pairs.generate import Generation, generate
from venire.builders.pairs.recipes import recipe_of
from venire.builders.pairs.review_status import attempts_of, review_status_of
from venire.workspace.records.building import Attempt, review_id

__all__ = [
    "Attempt",
    "Generation",
    "attempts_of",
    "estimate_cost",
    "generate",
    "recipe_of",
    "review_id",
    "review_status_of",
]
