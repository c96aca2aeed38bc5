"""Triplets of ranked responses, from scenes or written by a vision model."""

from typing import Annotated

from pydantic import Field

from venire.specs.base import Model, Text
from venire.specs.chat import ChatModel
from venire.specs.probes import Accuracy
from venire.specs.puzzles import SIZES, SceneSets, Sizes
from venire.specs.question_dataset import QuestionColumns, QuestionDataset


class AnswerColumns(QuestionColumns):
    """The column names of a dataset for triplets."""

    response: Text | None = "response"
    """The column of correct responses with their reasoning. With `null`, the model writes them."""


class WrittenTriplets(QuestionDataset):
    """Triplets from a dataset of images, questions and answers."""

    writer: ChatModel
    """The vision model that checks each row and writes its two worse responses."""
    columns: AnswerColumns = AnswerColumns()
    """The dataset's column names."""
    max_tokens: Annotated[int, Field(ge=16, le=8000)] = 600
    """The token limit for each response that the model writes."""


class Triplets(Model):
    """Sets of three responses to one question about an image.

    From best to worst, one is correct, one misperceives the image, and one also reasons wrongly.
    """

    scenes: SceneSets = ()
    """Triplets on scenes that venire renders."""
    sizes: Sizes = SIZES
    """How far the wrong fact is from the true one. The scenes cycle through these sizes."""
    written: WrittenTriplets | None = None
    """Triplets that a vision model writes for a dataset."""
    replace_shared_facts: bool = False
    """Whether to rebuild triplets from venire 0.1.0, in which the two worse responses state the
    same wrong fact."""

    max_text_accuracy: Accuracy = 0.55
    """The highest accuracy with which text alone may tell the correct response from the
    misperceived one."""
