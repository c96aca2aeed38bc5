"""An item that a spec asks for."""

from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass, field

from venire.specs.pairs import Concept


@dataclass(frozen=True)
class ItemRequest:
    """An item as the spec describes it, whether or not it has an image yet."""

    item_id: str
    group_id: str
    source: str
    recipe: str  # hash of all that shapes its image
    where: str  # the place that asks for it, for errors
    variant: str | None = None
    category: str | None = None
    split: str | None = None
    prompts: Mapping[str, str] = field(default_factory=dict)
    twin_of: str | None = None
    concept: Concept | None = None
    make: Callable[[], bytes] | None = None  # set where making it is free: files and scenes

    def is_named_in(self, names: Container[str]) -> bool:
        return self.item_id in names or self.group_id in names
