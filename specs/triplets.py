"""Triplets of ranked responses, from scenes or written by a vision model."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from venire.specs.base import Mistake, Model, Private, Text
from venire.specs.chat import ChatModel
from venire.specs.hub import HubDataset
from venire.specs.probes import Accuracy
from venire.specs.puzzles import SIZES, SceneSets, Sizes


class AnswerColumns(Model):
    """Which column of the dataset holds what."""

    image: Text = "image"
    """In a local table: the image's path, relative to the table."""
    question: Text = "question"
    answer: Text = "answer"
    """The right answer. On the Hub it may be a list of accepted answers."""
    response: Text | None = "response"
    """A correct response with its reasoning. With `null`, the model writes one."""


class WrittenTriplets(Model):
    """Triplets from a dataset of images, questions and answers."""

    writer: ChatModel
    """The vision model that checks each row and writes its two worse responses."""
    file: Annotated[Text | None, Private] = None
    """A table (CSV, Excel, JSON Lines or Parquet), relative to the spec."""
    hub: HubDataset | None = None
    """In place of a file: a dataset on the Hub."""
    columns: AnswerColumns = AnswerColumns()
    max_tokens: Annotated[int, Field(ge=16, le=8000)] = 600
    """The most that the model may write for one response."""
    credit: Text | None = None
    """Who made the dataset."""
    license: Text | None = None
    """The dataset's licence."""

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if self.file and self.hub:
            raise Mistake("Rows come from a file or from the Hub.", "Drop one of the two.", "hub")
        return self


class Triplets(Model):
    """Three responses to one question about an image, from best to worst."""

    scenes: SceneSets = ()
    sizes: Sizes = SIZES
    """How far the wrong fact lies from the true one. Scenes take these in turn."""
    written: WrittenTriplets | None = None
    replace_shared_facts: bool = False
    """Make again the triplets of venire 0.1.0, whose two worse responses share their wrong fact."""

    max_text_accuracy: Accuracy = 0.55
    """How often text alone may tell the correct response from the misperceived one."""
