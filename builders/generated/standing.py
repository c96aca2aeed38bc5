"""What the review and the attempts so far say about each pair."""

from collections.abc import Iterator, Mapping

from venire.builders.generated.attempts import MATCHED, Attempt, load_records, review_id
from venire.builders.generated.history import History
from venire.builders.generated.results import Standing
from venire.builders.generated.review import check_review, decisions_on
from venire.builders.items import Picture, load_pictures
from venire.core.tables import Outcome
from venire.core.workspace import Workspace
from venire.specs.spec import Spec


def standing_of(spec: Spec, pictures: Mapping[str, Picture], workspace: Workspace) -> Standing:
    if not (pairs := spec.pairs):
        return Standing()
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
    return Standing(reviews, rejected, tuple(one for h in histories for one in _setbacks(h)))


def attempts_of(spec: Spec, workspace: Workspace) -> dict[str, list[Attempt]]:
    """By concept, every attempt at its present wording; or, while a rated pair keeps pictures of
    an earlier wording, at that one. Scenes have none."""
    return {
        history.concept.id: [
            Attempt(one.number, one.images, one.outcome, one.detail) for one in history.attempts
        ]
        for history in _histories(spec, load_pictures(workspace), workspace)
    }


def _histories(
    spec: Spec, pictures: Mapping[str, Picture], workspace: Workspace
) -> Iterator[History]:
    if not spec.pairs or spec.pairs.generator.draws_scenes:
        return
    records = load_records(workspace)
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
