"""What planning and generating pairs give back."""

from dataclasses import dataclass, field

from venire._util.errors import StoppedError
from venire.tables import Outcome
from venire.workspace.records.building import StoredImage


@dataclass(frozen=True)
class Generation:
    """One run's results, by item id."""

    pictures: dict[str, StoredImage] = field(default_factory=dict)
    failed: dict[str, Outcome] = field(default_factory=dict)  # every attempt ended without images
    calls: int = 0
    spent_usd: float = 0.0
    stopped: StoppedError | None = None
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class ReviewStatus:
    """Where the generated pairs stand after all runs so far, by item id."""

    reviews: dict[str, str] = field(default_factory=dict)  # "accepted" or "pending"
    rejected: dict[str, Outcome] = field(default_factory=dict)  # in review
    attempts: tuple[Outcome, ...] = ()  # each attempt that was refused, unmatched or redone
