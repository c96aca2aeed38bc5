"""Triplets of ranked responses, from scenes or written by a vision model."""

from typing import Annotated

from pydantic import Field

from venire.specs.base import Model, Text
from venire.specs.chat import ChatModel
from venire.specs.probes import Accuracy
from venire.specs.puzzles import SIZES, SceneSets, Sizes
from venire.specs.question_dataset import QuestionColumns, QuestionDataset


class AnswerColumns(QuestionColumns):
    """Which column of the dataset holds what."""

    response: Text | None = "response"
    """A correct response with its reasoning. With `null`, the model writes one."""


class WrittenTriplets(QuestionDataset):
    """Triplets from a dataset of images, questions and answers."""

    writer: ChatModel
    """The vision model that checks each row and writes its two worse responses."""
    columns: AnswerColumns = AnswerColumns()
    max_tokens: Annotated[int, Field(ge=16, le=8000)] = 600
    """The most that the model may write for one response."""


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
