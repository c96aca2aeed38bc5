"""The items that a spec asks for, and the pictures that are made for them."""

from collections.abc import Callable, Container, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from venire.core.workspace import Workspace
from venire.specs.pairs import Concept


@dataclass(frozen=True)
class Wanted:
    """An item as the spec describes it, whether or not it has a picture yet."""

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


@dataclass(frozen=True)
class Picture:
    """The image that an item has, and how it came about."""

    recipe: str
    image: str  # hash in the workspace
    edited: bool = False  # made by editing another image
    provenance: Mapping[str, Any] = field(default_factory=dict)  # released: no local paths
    settled: bool = True  # False while another attempt could still improve on it


def load_pictures(workspace: Workspace) -> dict[str, Picture]:
    return {item: Picture(**record) for item, record in workspace.records("picture").items()}


def save_pictures(workspace: Workspace, pictures: Mapping[str, Picture]) -> None:
    workspace.remember("picture", {item: asdict(picture) for item, picture in pictures.items()})
