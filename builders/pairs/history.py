"""A pair's attempts so far, judged by the match thresholds and the review."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from venire.builders.pairs.recipes import decisions_on, wording_of
from venire.specs.pairs import Concept
from venire.specs.spec import Spec
from venire.validation.gates.images import match_thresholds
from venire.validation.images.match import check_cue, check_match, cue_failures
from venire.workspace.records.building import MATCHED, UNMATCHED, AttemptRecord, StoredImage


class History:
    """The attempts at one concept: which is chosen, and how many more may be made."""

    def __init__(self, spec: Spec, concept: Concept, records: list[AttemptRecord]) -> None:
        assert spec.pairs
        self.concept = concept
        self.item_ids = [concept.item_id(variant) for variant in spec.pairs.variants]
        self.wording = wording_of(spec.pairs, concept)
        self.thresholds = match_thresholds(spec)
        self.checks_cue = spec.pairs.cue_check is not None
        self.decisions = decisions_on(spec.pairs, concept.id)
        # A loosened threshold lets an attempt pass after all. A tightened one undoes nothing.
        self.records = [
            replace(record, outcome=MATCHED, detail="")
            if record.outcome == UNMATCHED and not self.failures(record.scores, record.cue)
            else record
            for record in records
        ]
        redone = [record for record in records if self.decided(record, "redo")]
        self.banned = {image for record in redone for image in record.pixels}
        redos = {record.shown for record in redone if record.recipe == self.wording}
        self.protected: dict[str, str] = {}  # by variant, images that every attempt must keep
        self.max_attempts = spec.pairs.generator.attempts * (1 + len(redos))

    @property
    def attempts(self) -> list[AttemptRecord]:
        """The attempts at the concept as it is worded now."""
        return [record for record in self.records if record.recipe == self.wording]

    @property
    def unpruned(self) -> list[AttemptRecord]:
        """The attempts that can be chosen. Only these count towards the limit."""
        return [record for record in self.attempts if not record.pruned]

    def built(self, images: Mapping[str, StoredImage]) -> dict[str, str]:
        """By item id, the hashes of this pair's images among the built `images`."""
        return {item: images[item].image for item in self.item_ids if item in images}

    def decided(self, record: AttemptRecord, decision: str) -> bool:
        row = self.decisions.get(record.shown)
        return row is not None and row.decision == decision

    def accepted(self) -> AttemptRecord | None:
        """The attempt that the review accepted last."""
        # Of two attempts with the same images, the first that still has them.
        attempts = sorted(self.attempts, key=lambda record: bool(record.pruned))
        complete = {record.shown: record for record in reversed(attempts) if record.complete}
        named = [complete[shown] for shown in reversed(self.decisions) if shown in complete]
        return next((record for record in named if self.decided(record, "accept")), None)

    def choice(self) -> AttemptRecord | None:
        """The attempt that gives the pair its images: the accepted one, or else the best match."""
        if (accepted := self.accepted()) and not accepted.pruned:
            return accepted
        usable = [one for one in self.unpruned if one.complete and not one.pixels & self.banned]
        return min(usable, key=self._shortfall, default=None)

    def is_final(self, choice: AttemptRecord) -> bool:
        """Whether no further attempt would replace the chosen one."""
        return choice.outcome == MATCHED or choice is self.accepted()

    def attempts_left(self) -> int:
        choice = self.choice()
        if choice and (self.is_final(choice) or self.decided(choice, "reject")):
            return 0
        return max(self.max_attempts - len(self.unpruned), 0)

    def failures(
        self, scores: Mapping[str, Mapping[str, float]], cue: Mapping[str, float]
    ) -> list[str]:
        """What the scores, by pair of variants, and the cues, by variant, fall short of."""
        return cue_failures(min(cue.values() if self.checks_cue else (), default=1)) + [
            f"{variants}: {failure}" if len(scores) > 1 else failure
            for variants, found in scores.items()
            for failure in check_match(found, self.thresholds).failures
        ]

    def _shortfall(self, record: AttemptRecord) -> tuple[int, float]:
        if record.outcome == MATCHED:
            return 0, 0.0
        matches = [check_match(scores, self.thresholds) for scores in record.scores.values()]
        failed = [check for match in matches for check in vars(match).values() if not check.passed]
        cues = map(check_cue, record.cue.values() if self.checks_cue else ())
        failed += [check for check in cues if not check.passed]
        return len(failed), sum(check.threshold - check.score for check in failed)


def histories_of(spec: Spec, records: Mapping[str, list[AttemptRecord]]) -> Iterator[History]:
    """The history of each concept that a model draws."""
    if spec.pairs and not spec.pairs.generator.draws_scenes:
        for concept in spec.pairs.concepts:
            yield History(spec, concept, records.get(concept.id, []))
