"""How a kind of ledger record is declared."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar, cast

from pydantic import TypeAdapter

from venire.workspace.errors import FROM_BACKUP

if TYPE_CHECKING:
    from typing_extensions import TypeForm

    from venire.workspace.store import Workspace

Value = TypeVar("Value")

REBUILD = "Run `venire build`. If that does not bring it back, restore it from a backup."


@dataclass(frozen=True)
class FileRef:
    """A stored file that a record refers to.

    Attributes:
        what: What the file is, for the message if it is damaged.
        fix: How to get it back.
        required: Whether its absence is damage. If not, it is made again when it is needed.
    """

    hash: str
    what: str
    fix: str = FROM_BACKUP
    required: bool = True


@dataclass(frozen=True)
class RecordKind(Generic[Value]):
    """A kind of ledger record: values of one type, each under a text key.

    Attributes:
        name: As it is stored. One that ends in a colon or a space is a prefix: see `of`.
        type: Of the values, which are checked against it when they are read.
        files: The stored files that all its records refer to. `verify` checks them, and `prune`
            keeps them.
        cached: Whether an open workspace parses each record only once. For kinds that are large
            and read often, and whose values no caller changes.
    """

    name: str
    type: TypeForm[Value]
    files: Callable[[Mapping[str, Value], Workspace], Iterable[FileRef]] | None = None
    cached: bool = False

    def of(self, suffix: str) -> Self:
        """One member of a family of kinds, such as the drawn rows of one table."""
        return replace(self, name=self.name + suffix)

    def covers(self, name: str) -> bool:
        """Whether a stored kind is this one, or a member of its family."""
        return name.startswith(self.name) if self.name.endswith((":", " ")) else name == self.name

    def parse(self, data: object) -> Value:
        """Raises a ValueError if the JSON data is not of this kind's type."""
        return cast(Value, _adapter(cast(Hashable, self.type)).validate_python(data))


@dataclass(frozen=True)
class SingleRecord(Generic[Value]):
    """A record under a fixed key, for a kind whose keys hold values of different types."""

    kind: RecordKind[Value]
    key: str


@cache
def _adapter(value_type: Any) -> TypeAdapter[Any]:
    return TypeAdapter(value_type)
