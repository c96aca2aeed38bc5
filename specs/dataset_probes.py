"""The spec's `probes.dataset` and `probes.imported`: probes from data that the user has."""

from typing import Annotated, Literal, Self

from pydantic import model_validator

from venire.specs.base import Mistake, Model, Private, Text
from venire.specs.chat import ChatModel
from venire.specs.generator import Generator
from venire.specs.photo_probes import check_editor
from venire.specs.question_dataset import QuestionDataset


class DatasetProbes(QuestionDataset):
    """Probes from a dataset of images, questions and answers."""

    edit: Literal["swap-labels", "model"]
    """How images are edited. `swap-labels` swaps two labels of a chart. With `model`, a vision
    model proposes the edit and an image model makes it."""
    write_questions: bool = False
    """For `swap-labels`: whether to write a look-up question for a row whose own answer no swap
    changes."""
    proposer: ChatModel | None = None
    """For `model`: the vision model that proposes the region, the injected value and the traces."""
    editor: Generator | None = None
    """For `model`: the image model that redraws the region."""
    verifier: ChatModel | None = None
    """For `model`: the vision model that checks the editor's work."""

    @model_validator(mode="after")
    def _fits_the_edit(self) -> Self:
        by_models = self.edit == "model"
        for key in ("proposer", "editor", "verifier"):
            if getattr(self, key) and not by_models:
                raise Mistake("Labels are swapped without a model.", "Remove it.", key)
            if by_models and not getattr(self, key) and key != "verifier":
                raise Mistake(
                    f"`edit: model` needs `{key}`.", "Add it, like `{model: gemini/NAME}`."
                )
        if by_models and self.write_questions:
            raise Mistake(
                "A model's edit keeps the row's question.", "Remove it.", "write_questions"
            )
        check_editor(self.editor)
        return self


class ImportedProbes(Model):
    """Probes whose images you have already edited."""

    file: Annotated[Text | None, Private] = None
    """A table of the probes, relative to the spec. Image paths in it are relative to the table."""
    redrawn_controls: bool = False
    """Set this if an image model redrew each control (`image_null`), and you have checked that it
    still shows the true value."""
    credit: Text | None = None
    """Who made the probes."""
    license: Text | None = None
    """Their licence."""
