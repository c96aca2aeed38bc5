"""Every try at a pair, as the workspace remembers it."""

from collections.abc import Container, Iterable, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from venire.core.files import fingerprint
from venire.core.workspace import Workspace

MATCHED = "matched"
UNMATCHED = "unmatched"

_KIND = "attempts"


@dataclass(frozen=True)
class Attempt:
    """One try at a pair."""

    number: int
    images: dict[str, str]  # hashes by variant; some are missing unless it was measured
    outcome: str  # "matched", "unmatched", or why an image is missing, like "refused"
    detail: str

    @property
    def complete(self) -> bool:
        return self.outcome in (MATCHED, UNMATCHED)

    @property
    def shown(self) -> str:
        return review_id(self.images.values())


@dataclass(frozen=True)
class Record(Attempt):
    """An attempt, with what it takes to go on from it."""

    recipe: str  # of the concept as it was then worded
    draw: int  # which drawing from words it starts from
    base: str | None  # the image that was edited
    calls: dict[str, str]  # keys by variant, that of a neutral base among them
    provenance: dict[str, dict[str, Any]]  # by variant
    scores: dict[str, dict[str, float]]  # by two variants, like "us and cn"
    pruned: dict[str, str] = field(default_factory=dict)  # by deleted image, its preview

    @property
    def pixels(self) -> set[str]:
        return {*self.images.values(), *([self.base] if self.base else [])}

    def calls_for(self, images: Container[str]) -> set[str]:
        """The keys of the calls that gave these images."""
        return {
            key
            for variant, key in self.calls.items()
            if self.images.get(variant, self.base or "") in images
        }


def review_id(images: Iterable[str]) -> str:
    """A short name for these image hashes together, which no spreadsheet takes for a number."""
    return f"pics-{fingerprint(sorted(images))[:10]}"


def load_records(workspace: Workspace) -> dict[str, list[Record]]:
    """By concept, oldest first."""
    stored: Mapping[str, list[dict[str, Any]]] = workspace.records(_KIND)
    return {concept: [Record(**one) for one in records] for concept, records in stored.items()}


def save_records(workspace: Workspace, concept: str, records: Iterable[Record]) -> None:
    workspace.remember(_KIND, {concept: [asdict(record) for record in records]})
