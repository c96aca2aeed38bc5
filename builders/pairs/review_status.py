"""Each pair's review status, and the attempts that the review page lists."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from venire.builders.pairs.history import History, histories_of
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


@dataclass(frozen=True)
class ReviewStatus:
    """The state of the generated pairs after all runs so far, by item id."""

    reviews: dict[str, str] = field(default_factory=dict)  # "accepted" or "pending"
    rejected: dict[str, Outcome] = field(default_factory=dict)  # in review
    attempts: tuple[Outcome, ...] = ()  # each attempt that was refused, unmatched or redone


def review_status_of(
    spec: Spec, images: Mapping[str, StoredImage], workspace: Workspace
) -> ReviewStatus:
    if not (pairs := spec.pairs):
        return ReviewStatus()
    check_review(pairs, lambda row: f"pairs.review, row {row + 1}")
    reviews: dict[str, str] = {}
    rejected: dict[str, Outcome] = {}
    for concept in pairs.concepts if pairs.review is not None else ():
        items = [item for item in map(concept.item_id, pairs.variants) if item in images]
        shown = review_id(images[item].image for item in items)
        row = decisions_on(pairs, concept.id).get(shown)
        if row and row.decision == "reject":
            rejected |= {item: Outcome("build", item, "rejected", row.note or "") for item in items}
        else:
            accepted = row and row.decision == "accept"
            reviews |= dict.fromkeys(items, "accepted" if accepted else "pending")
    histories = _attempted(spec, images, workspace)
    return ReviewStatus(
        reviews, rejected, tuple(one for h in histories for one in _failed_attempts(h))
    )


def attempts_of(spec: Spec, workspace: Workspace) -> dict[str, list[Attempt]]:
    """By concept, every attempt at its present wording; or, while a rated pair keeps images of
    an earlier wording, at that one. Scenes have none."""
    return {
        history.concept.id: [
            Attempt(one.number, one.images, one.outcome, one.detail) for one in history.attempts
        ]
        for history in _attempted(spec, workspace.records(ITEM_IMAGES), workspace)
    }


def _attempted(
    spec: Spec, images: Mapping[str, StoredImage], workspace: Workspace
) -> Iterator[History]:
    for history in histories_of(spec, workspace.records(ATTEMPTS)):
        shown = review_id(history.built(images).values())
        sources = [one.recipe for one in history.records if one.complete and one.shown == shown]
        if sources and not history.attempts:
            history.wording = sources[-1]
        if history.attempts:
            yield history


def _failed_attempts(history: History) -> Iterator[Outcome]:
    for attempt in history.attempts:
        concept, lead = history.concept.id, f"Attempt {attempt.number}"
        if attempt.outcome != MATCHED:
            yield Outcome("attempt", concept, attempt.outcome, f"{lead}: {attempt.detail}")
        if history.decided(attempt, "redo"):
            note = history.decisions[attempt.shown].note
            yield Outcome("attempt", concept, "redone", f"{lead}: {note}" if note else lead)
