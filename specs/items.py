"""The spec's `items`: prompts and models' outputs, from a table that the user already has."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from venire._util.limits import MAX_COMPARISONS
from venire.readers.options import ITEM_FIELDS
from venire.specs.base import Mistake, Model, Name, Private, Text, check_known
from venire.specs.hub import HubDataset


class ItemTable(Model):
    """A table in which each row has an input, and either one output to score or two to compare."""

    file: Annotated[Text | None, Private] = None
    """The table's path, relative to the spec. Image paths in it are relative to the table."""
    hub: HubDataset | None = None
    """A dataset on the Hub, in place of a file."""
    columns: dict[str, Text | None] = {}
    """Maps venire's column names to your table's, like `{prompt: question}`. Map a name to null to
    ignore that column."""
    comparisons: Annotated[int, Field(ge=1, le=MAX_COMPARISONS)] | None = None
    """For a table with one model's output in each row: sample at most this many pairs of outputs to
    compare."""
    sheet: Text | None = None
    """The sheet to read, if the file is a workbook."""
    encoding: Text | None = None
    """The file's text encoding if it is not UTF-8, like `gbk`. Default: a guess, which the build
    prints."""
    source: Name = "table"
    """The value of these items' `source` column."""
    credit: Text | None = None
    """Who made these prompts and outputs, for the dataset card."""
    license: Text | None = None
    """Their licence, for the dataset card."""

    @model_validator(mode="after")
    def _known_columns(self) -> Self:
        if self.file and self.hub:
            raise Mistake("Items come from a file or from the Hub.", "Drop one of the two.", "hub")
        for name in self.columns:
            check_known("column", name, ITEM_FIELDS, "columns", name)
        return self
