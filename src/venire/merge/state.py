"""A merge under way, and its result."""

from dataclasses import dataclass, field
from typing import TypeVar

from venire._util.display import displayed
from venire.merge.answers import Side
from venire.specs.loader import SpecFile
from venire.workspace.records.kind import RecordKind
from venire.workspace.store import Workspace

Value = TypeVar("Value")


@dataclass(frozen=True)
class Conflict:
    """A disagreement between two copies of a study, which only their authors can settle."""

    what: str
    fix: str


@displayed
@dataclass(frozen=True)
class MergeResult:
    """What a merge brings in.

    Attributes:
        merged: False after a dry run, and while there are conflicts. Nothing has changed then.
        added: The number of new images, replies, tasks, raters, ratings, norms and judgments.
        added_usd: What the other copy paid for calls that this one did not know.
        spent_usd: By both together.
    """

    merged: bool
    added: dict[str, int]
    added_usd: float
    spent_usd: float
    conflicts: tuple[Conflict, ...]
    notes: tuple[str, ...]


@dataclass(frozen=True)
class MergeState:
    """Dry runs of both workspaces. Each step of a merge adds some of `theirs` to `ours`."""

    file: SpecFile
    their_file: SpecFile
    ours: Workspace
    theirs: Workspace
    prefer: Side | None
    conflicts: list[Conflict] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def dispute(self, what: str, fix: str) -> Side:
        """The side that counts. Without a preference, the dispute is a conflict."""
        if self.prefer:
            self.notes.append(f"{what} Settled by --prefer {self.prefer}.")
        else:
            self.conflicts.append(Conflict(what, fix))
        return self.prefer or "ours"

    def add_missing(self, kind: RecordKind[Value]) -> None:
        """Take their records under the keys that we lack."""
        self.ours.put_records(kind, self.theirs.records(kind) | self.ours.records(kind))

    def join_lists(self, kind: RecordKind[list[str]]) -> None:
        ours = self.ours.records(kind)
        for key, values in self.theirs.records(kind).items():
            if not set(values) <= set(ours.get(key, [])) or key not in ours:
                ours[key] = sorted({*ours.get(key, []), *values})
        self.ours.put_records(kind, ours)
