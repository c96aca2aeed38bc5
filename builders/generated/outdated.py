"""The attempts that a study has left behind for good."""

from collections.abc import Container, Iterator, Mapping, Sequence

from venire.builders.generated.attempts import MATCHED, Record, review_id
from venire.builders.generated.history import History
from venire.builders.items import Picture
from venire.specs.spec import Spec


def finished_concepts(
    spec: Spec, records: Mapping[str, list[Record]], pictures: Mapping[str, Picture]
) -> Iterator[tuple[str, Record]]:
    """Each concept that needs no other attempt, with the one that gives it its pictures."""
    if not (pairs := spec.pairs) or pairs.generator.draws_scenes:
        return
    for concept in pairs.concepts:
        history = History(spec, concept, records.get(concept.id, []))
        items = map(concept.item_id, pairs.variants)
        built = review_id(pictures[item].image for item in items if item in pictures)
        choice = history.choice()
        # Until a reviewer has decided, they may yet prefer another attempt.
        decided = pairs.review is None or built in history.decisions
        if choice and choice.settled and choice.record.shown == built and decided:
            yield concept.id, choice.record


def to_come_back(
    spec: Spec, records: Mapping[str, list[Record]], seen: Container[str]
) -> Iterator[Record]:
    """What an undone edit or decision would choose again, and people have accepted or seen."""
    if not spec.pairs or spec.pairs.generator.draws_scenes:
        return
    for concept in spec.pairs.concepts:
        history = History(spec, concept, records.get(concept.id, []))
        yield from (one for one in history.records if history.decided(one, "accept"))
        rated = {one.recipe for one in history.records if any(i in seen for i in one.pixels)}
        for wording in rated - {history.wording}:
            attempts = [one for one in history.records if one.recipe == wording]
            matched = [
                one
                for one in attempts
                if one.outcome == MATCHED and history.banned.isdisjoint(one.pixels)
            ]
            # With no match, all count: else a build would try again, and might displace it.
            yield from matched or attempts


def wanted_by(specs: Sequence[Spec], records: Mapping[str, list[Record]]) -> set[str]:
    """The images of all attempts at the concepts as these specs word them."""
    return {
        image
        for spec in specs
        if spec.pairs and not spec.pairs.generator.draws_scenes
        for concept in spec.pairs.concepts
        for record in History(spec, concept, records.get(concept.id, [])).attempts
        for image in record.pixels
    }
