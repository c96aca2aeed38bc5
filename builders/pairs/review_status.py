"""What the review and the attempts so far say about each pair."""

from collections.abc import Iterator, Mapping

from venire.builders.pairs.generation import ReviewStatus
from venire.builders.pairs.history import History
from venire.builders.pairs.review import check_review, decisions_on
from venire.specs.spec import Spec
from venire.tables import Outcome
from venire.workspace.records.building import (
    ATTEMPTS,
    ITEM_IMAGES,
    MATCHED,
    Attempt,
    StoredImage,
    review_id,
)
from venire.workspace.store import Workspace


def review_status_of(
    spec: Spec, pictures: Mapping[str, StoredImage], workspace: Workspace
) -> ReviewStatus:
    if not (pairs := spec.pairs):
        return ReviewStatus()
    check_review(pairs, lambda row: f"pairs.review, row {row + 1}")
    reviews: dict[str, str] = {}
    rejected: dict[str, Outcome] = {}
    for concept in pairs.concepts if pairs.review is not None else ():
        items = [item for item in map(concept.item_id, pairs.variants) if item in pictures]
        shown = review_id(pictures[item].image for item in items)
        row = decisions_on(pairs, concept.id).get(shown)
        if row and row.decision == "reject":
            rejected |= {item: Outcome("build", item, "rejected", row.note or "") for item in items}
        else:
            accepted = row and row.decision == "accept"
            reviews |= dict.fromkeys(items, "accepted" if accepted else "pending")
    histories = _histories(spec, pictures, workspace)
    return ReviewStatus(reviews, rejected, tuple(one for h in histories for one in _setbacks(h)))


def attempts_of(spec: Spec, workspace: Workspace) -> dict[str, list[Attempt]]:
    """By concept, every attempt at its present wording; or, while a rated pair keeps pictures of
    an earlier wording, at that one. Scenes have none."""
    return {
        history.concept.id: [
            Attempt(one.number, one.images, one.outcome, one.detail) for one in history.attempts
        ]
        for history in _histories(spec, workspace.records(ITEM_IMAGES), workspace)
    }


def _histories(
    spec: Spec, pictures: Mapping[str, StoredImage], workspace: Workspace
) -> Iterator[History]:
    if not spec.pairs or spec.pairs.generator.draws_scenes:
        return
    records = workspace.records(ATTEMPTS)
    for concept in spec.pairs.concepts:
        history = History(spec, concept, records.get(concept.id, []))
        items = [item for item in map(concept.item_id, spec.pairs.variants) if item in pictures]
        shown = review_id(pictures[item].image for item in items)
        sources = [one.recipe for one in history.records if one.complete and one.shown == shown]
        if sources and not history.attempts:
            history.wording = sources[-1]
        if history.attempts:
            yield history


def _setbacks(history: History) -> Iterator[Outcome]:
    for attempt in history.attempts:
        concept, lead = history.concept.id, f"Attempt {attempt.number}"
        if attempt.outcome != MATCHED:
            yield Outcome("attempt", concept, attempt.outcome, f"{lead}: {attempt.detail}")
        if history.decided(attempt, "redo"):
            note = history.decisions[attempt.shown].note
            yield Outcome("attempt", concept, "redone", f"{lead}: {note}" if note else lead)
