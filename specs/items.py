"""The spec's `items`: prompts and models' outputs, from a table that the user already has."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from venire._util.limits import MAX_COMPARISONS
from venire.readers.options import ITEM_FIELDS
from venire.specs.base import Mistake, Model, Name, Private, Text, check_known
from venire.specs.hub import HubDataset


class ItemTable(Model):
    """A table whose rows hold an input, and one output to score or two to compare."""

    file: Annotated[Text | None, Private] = None
    """Relative to the spec. The paths of images in it are relative to the table."""
    hub: HubDataset | None = None
    """In place of a file: a dataset on the Hub."""
    columns: dict[str, Text | None] = {}
    """The file's own name for a column, like `{prompt: question}`; or null, to leave it out."""
    comparisons: Annotated[int, Field(ge=1, le=MAX_COMPARISONS)] | None = None
    """Each row is one model's output: draw at most so many pairs of them to compare."""
    sheet: Text | None = None
    """The sheet of a workbook."""
    encoding: Text | None = None
    """Of a file that is not UTF-8, like `gbk`. Default: a guess, which the build prints."""
    source: Name = "table"
    """The value of the `source` column."""
    credit: Text | None = None
    """For the card: who made these prompts and outputs."""
    license: Text | None = None
    """For the card: their licence."""

    @model_validator(mode="after")
    def _known_columns(self) -> Self:
        if self.file and self.hub:
            raise Mistake("Items come from a file or from the Hub.", "Drop one of the two.", "hub")
        for name in self.columns:
            check_known("column", name, ITEM_FIELDS, "columns", name)
        return self
