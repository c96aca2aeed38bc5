"""Each pair's review status, and the attempts that the review page lists."""

from collections.abc import Callable, Iterator, Mapping

from venire._util.errors import InputError, combine_errors, did_you_mean
from venire.builders.pairs.history import History, histories_of
from venire.builders.pairs.recipes import decisions_on
from venire.specs.pairs import Pairs
from venire.specs.spec import Spec
from venire.tables import Outcome
from venire.workspace.records.building import (
    ATTEMPTS,
    ITEM_IMAGES,
    MATCHED,
    AttemptRecord,
    StoredImage,
    review_id,
)
from venire.workspace.store import Workspace


def check_review(pairs: Pairs, where: Callable[[int], str]) -> None:
    known, problems = pairs.concepts_by_id, []
    for index, row in enumerate(pairs.review or ()):
        if row.concept not in known:
            what = f"Unknown concept '{row.concept}' in the review."
            fix = did_you_mean(row.concept, known)
            fix += " If you renamed it, rename its rows too. If it is gone, delete them."
            problems.append(InputError(what, where(index), fix))
    if problems:
        raise combine_errors(problems, "The review names concepts that the spec lacks")


def review_status_of(
    spec: Spec, images: Mapping[str, StoredImage]
) -> tuple[dict[str, str], list[Outcome]]:
    """By item id, "accepted" or "pending"; and an outcome for each item that was rejected."""
    if not (pairs := spec.pairs) or pairs.review is None:
        return {}, []
    check_review(pairs, lambda row: f"pairs.review, row {row + 1}")
    reviews: dict[str, str] = {}
    rejected = []
    for concept in pairs.concepts:
        items = [item for item in map(concept.item_id, pairs.variants) if item in images]
        shown = review_id(images[item].image for item in items)
        row = decisions_on(pairs, concept.id).get(shown)
        if row and row.decision == "reject":
            rejected += [Outcome("build", item, "rejected", row.note or "") for item in items]
        else:
            accepted = row and row.decision == "accept"
            reviews |= dict.fromkeys(items, "accepted" if accepted else "pending")
    return reviews, rejected


def failed_attempts(
    spec: Spec, images: Mapping[str, StoredImage], workspace: Workspace
) -> Iterator[Outcome]:
    """An outcome for each attempt that was refused, unmatched or redone."""
    for history in _attempted(spec, images, workspace):
        for attempt in history.attempts:
            concept, lead = history.concept.id, f"Attempt {attempt.number}"
            if attempt.outcome != MATCHED:
                yield Outcome("attempt", concept, attempt.outcome, f"{lead}: {attempt.detail}")
            if history.decided(attempt, "redo"):
                note = history.decisions[attempt.shown].note
                yield Outcome("attempt", concept, "redone", f"{lead}: {note}" if note else lead)


def attempts_of(spec: Spec, workspace: Workspace) -> dict[str, list[AttemptRecord]]:
    """By concept, the attempts that the review page lists. Scenes have none."""
    histories = _attempted(spec, workspace.records(ITEM_IMAGES), workspace)
    return {history.concept.id: list(history.attempts) for history in histories}


def _attempted(
    spec: Spec, images: Mapping[str, StoredImage], workspace: Workspace
) -> Iterator[History]:
    """Each at its present wording, or at an earlier one while a rated pair keeps those images."""
    for history in histories_of(spec, workspace.records(ATTEMPTS)):
        shown = review_id(history.built(images).values())
        sources = [one.recipe for one in history.records if one.complete and one.shown == shown]
        if sources and not history.attempts:
            history.wording = sources[-1]
        if history.attempts:
            yield history
