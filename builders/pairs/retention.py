"""Tells `prune` which attempts a study may still need."""

from collections.abc import Container, Iterator, Mapping, Sequence

from venire.builders.pairs.history import histories_of
from venire.specs.spec import Spec
from venire.workspace.records.building import MATCHED, AttemptRecord, StoredImage, review_id


def finished_concepts(
    spec: Spec, records: Mapping[str, list[AttemptRecord]], images: Mapping[str, StoredImage]
) -> Iterator[tuple[str, AttemptRecord]]:
    """Each concept that needs no other attempt, with the one that gives it its images."""
    for history in histories_of(spec, records):
        assert spec.pairs
        built = review_id(history.built(images).values())
        choice = history.choice()
        # Until a reviewer has decided, they may yet prefer another attempt.
        decided = spec.pairs.review is None or built in history.decisions
        if choice and choice.settled and choice.record.shown == built and decided:
            yield history.concept.id, choice.record


def restorable_attempts(
    spec: Spec, records: Mapping[str, list[AttemptRecord]], seen: Container[str]
) -> Iterator[AttemptRecord]:
    """The accepted or rated attempts that undoing an edit or a decision would choose again."""
    for history in histories_of(spec, records):
        yield from (one for one in history.records if history.decided(one, "accept"))
        rated = [one for one in history.records if any(image in seen for image in one.pixels)]
        yield from (one for one in rated if one.outcome == MATCHED or history.decided(one, "redo"))
        for wording in {one.recipe for one in rated} - {history.wording}:
            attempts = [one for one in history.records if one.recipe == wording]
            matched = [
                one
                for one in attempts
                if one.outcome == MATCHED and history.banned.isdisjoint(one.pixels)
            ]
            # With no match, all count: else a build would try again, and might displace it.
            yield from matched or attempts


def images_used_by(specs: Sequence[Spec], records: Mapping[str, list[AttemptRecord]]) -> set[str]:
    """The images of all attempts at the concepts as these specs word them."""
    histories = (history for spec in specs for history in histories_of(spec, records))
    return {image for history in histories for one in history.attempts for image in one.pixels}
