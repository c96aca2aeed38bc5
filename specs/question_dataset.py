"""A dataset of images, questions and answers, from which probes or triplets are made."""

from typing import Annotated, Self

from pydantic import model_validator

from venire.specs.base import Mistake, Model, Private, Text
from venire.specs.hub import HubDataset


class QuestionColumns(Model):
    """The column names of a dataset of images, questions and answers."""

    image: Text = "image"
    """The column of images. In a local table, it holds paths relative to the table."""
    question: Text = "question"
    """The column of questions."""
    answer: Text = "answer"
    """The column of right answers. On the Hub, each may be a list of accepted answers."""


class QuestionDataset(Model):
    file: Annotated[Text | None, Private] = None
    """A table (CSV, Excel, JSON Lines or Parquet), relative to the spec."""
    hub: HubDataset | None = None
    """A dataset on the Hub, in place of a file."""
    columns: QuestionColumns = QuestionColumns()
    """The dataset's column names."""
    credit: Text | None = None
    """Who made the dataset."""
    license: Text | None = None
    """The dataset's licence."""

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if self.file and self.hub:
            raise Mistake("Rows come from a file or from the Hub.", "Drop one of the two.", "hub")
        return self
