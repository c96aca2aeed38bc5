"""A dataset of images, questions and answers, from which probes or triplets are made."""

from typing import Annotated, Self

from pydantic import model_validator

from venire.specs.base import Mistake, Model, Private, Text
from venire.specs.hub import HubDataset


class QuestionColumns(Model):
    """Which column of the dataset holds what."""

    image: Text = "image"
    """In a local table: the image's path, relative to the table."""
    question: Text = "question"
    answer: Text = "answer"
    """The right answer. On the Hub it may be a list of accepted answers."""


class QuestionDataset(Model):
    file: Annotated[Text | None, Private] = None
    """A table (CSV, Excel, JSON Lines or Parquet), relative to the spec."""
    hub: HubDataset | None = None
    """In place of a file: a dataset on the Hub."""
    columns: QuestionColumns = QuestionColumns()
    credit: Text | None = None
    """Who made the dataset."""
    license: Text | None = None
    """The dataset's licence."""

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if self.file and self.hub:
            raise Mistake("Rows come from a file or from the Hub.", "Drop one of the two.", "hub")
        return self
