"""Reads and checks the review page's decisions."""

from collections.abc import Callable

from venire._util.errors import InputError, combine_errors, did_you_mean
from venire.specs.generator import Review
from venire.specs.pairs import Pairs


def decisions_on(pairs: Pairs, concept: str) -> dict[str, Review]:
    """The last decision on each set of images that was shown, in the order of their rows."""
    decisions: dict[str, Review] = {}
    for row in pairs.review_by_concept.get(concept, ()):
        decisions.pop(row.shown.lower(), None)
        decisions[row.shown.lower()] = row
    return decisions


def check_review(pairs: Pairs, where: Callable[[int], str]) -> None:
    known, problems = pairs.concepts_by_id, []
    for index, row in enumerate(pairs.review or ()):
        if row.concept not in known:
            what = f"Unknown concept '{row.concept}' in the review."
            fix = f"{did_you_mean(row.concept, known)} If the concept is gone, delete its rows."
            problems.append(InputError(what, where(index), fix))
    if problems:
        raise combine_errors(problems, "The review names concepts that the spec lacks")
