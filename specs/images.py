"""The spec's `images`: items from images that the user already has."""

import re
from typing import Annotated, Self

from pydantic import model_validator

from venire.specs.base import (
    Mistake,
    Model,
    Name,
    Private,
    Split,
    Text,
    Words,
    check_known,
    check_unique,
)
from venire.specs.hub import HubDataset, ImageColumns

PLACEHOLDER = re.compile(r"\{([^{}]*)\}")
# How a Hugging Face image folder describes its images.
METADATA_FILES = ("metadata.jsonl", "metadata.csv", "metadata.parquet")
_FIELDS = ("item", "group", "variant", "category", "split")


class ImageEntry(Model):
    """One listed file, and what is known about it."""

    file: Text
    """Its path inside the folder."""
    item: Text | None = None
    """Its id. Default: `<group>-<variant>`, or else the path without its ending."""
    group: Text | None = None
    variant: Name | None = None
    category: Text | None = None
    split: Split | None = None
    prompt: Words = {}


class ImageSource(Model):
    """Images that exist already, in a folder or on the Hub."""

    folder: Annotated[Text | None, Private] = None
    """Where the images are, relative to the spec."""
    hub: HubDataset | None = None
    """In place of a folder: an image dataset on the Hub."""
    columns: ImageColumns = ImageColumns()
    """Which column of that dataset holds what."""
    pattern: Text = "{item}"
    """How to read a path without its ending, from {item}, {group}, {variant}, {category} and
    {split}. For example `{group}_{variant}` or `{category}/{group}/{variant}`."""
    items: Annotated[tuple[ImageEntry, ...], Private] = ()
    """In place of `pattern`: the files one by one, here or in a CSV file."""
    variants: tuple[Name, ...] = ()
    """The variants that each group must have. Default: all that are found."""
    prompt: Words = {}
    """The prompt of every item that has none of its own."""
    twins: bool = False
    """These are real photographs of the concepts under `pairs`; a group is a concept's id."""
    source: Name | None = None
    """The value of the `source` column. Default: `photo` for twins, else `hub` or `file`."""
    credit: Text | None = None
    """For the card: who made these images."""
    license: Text | None = None
    """For the card: their licence."""

    @model_validator(mode="after")
    def _readable_pattern(self) -> Self:
        if self.hub and (self.folder or self.items):
            fix = "Drop one of the two."
            raise Mistake("Images come from a folder or from the Hub.", fix, "hub")
        fields = PLACEHOLDER.findall(self.pattern)
        for field in fields:
            check_known("placeholder", field, _FIELDS, "pattern")
        check_unique("placeholder", fields, "pattern")
        check_unique("variant", self.variants, "variants")
        if "item" not in fields and not {"group", "variant"} <= set(fields):
            fix = "Use {item}, or both {group} and {variant}."
            raise Mistake("This pattern does not tell the images apart.", fix, "pattern")
        return self

    @property
    def name(self) -> str:
        return self.source or ("photo" if self.twins else "hub" if self.hub else "file")
