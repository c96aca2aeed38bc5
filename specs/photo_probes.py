"""The spec's `probes.photos`: probes on the user's photographs."""

import re
from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from venire.specs.base import Mistake, Model, Name, Private, Text, check_unique
from venire.specs.chat import ChatModel
from venire.specs.generator import Generator

VALUE = "{value}"
CHECK_CHOICES = ("a", "b", "neither")  # of the question on which raters check edits

Pixel = Annotated[int, Field(ge=0)]


class Translation(Model):
    """A probe's question and values, for raters who read another language."""

    question: Text
    """The translated question."""
    value: Text
    """The translated true value."""
    injected: Text
    """The translated injected value."""


class PhotoEdit(Model):
    """One region of a photograph, its true value, and the value that an edit makes true."""

    id: Name
    """The probe's id."""
    file: Text
    """The photograph's path inside `folder`."""
    edit: Literal["recolour", "text", "instruction"]
    """`recolour` changes a colour, `text` rewrites a line of text, and `instruction` has the
    `editor` redraw the region."""
    box: tuple[Pixel, Pixel, Pixel, Pixel] | None = None
    """The region, as left, top, right and bottom, in pixels of the photograph as it is
    displayed."""
    mask: Text | None = None
    """The region as an image, in place of a box. It is inside `folder`, has the photograph's size,
    and is white on the region."""
    subject: Text
    """What is in the region, in words that reveal neither value, like `the guitar`."""
    value: Text
    """What is true in the original, like `red`."""
    injected: Text
    """What the edit makes true, like `blue`."""
    question: Text | None = None
    """A question whose answer is the value. Default: it asks for the subject's colour, or for what
    the subject says."""
    reasoning: Text | None = None
    """Your own wording of the reasoning traces, with {value} as a placeholder."""
    description: Text | None = None
    """For `instruction`: what the region should show, with {value} as a placeholder. Default: the
    value alone."""
    possible_values: Annotated[int, Field(ge=2)] | None = None
    """The number of plausible answers to the question. Default: the number that the spec uses."""
    redo: Annotated[int, Field(ge=0)] = 0
    """Raise this to have the editor generate the probe again, even if it has been rated."""
    translations: dict[Name, Translation] = {}
    """Translations by language, for pools that check the edit and do not read English."""

    @property
    def asked(self) -> str:
        usual = "What colour is {}?" if self.edit == "recolour" else "What does {} say?"
        return self.question or usual.format(self.subject)

    @field_validator("box", mode="before")
    @classmethod
    def _parse_box(cls, box: object) -> object:
        return re.split(r"[\s,;]+", box.strip("[]() ")) if isinstance(box, str) else box

    @model_validator(mode="after")
    def _can_be_made(self) -> Self:
        if (self.box is None) == (self.mask is None):
            fix = "Write `box: [left, top, right, bottom]`, or `mask: <file>`."
            raise Mistake("An edit needs either `box` or `mask`.", fix)
        if self.box and not (self.box[0] < self.box[2] and self.box[1] < self.box[3]):
            fix = "Write left, top, right and bottom, and not a width and a height."
            raise Mistake("This box is empty.", fix, "box")
        if self.value.casefold() == self.injected.casefold():
            raise Mistake("The injected value is the true one.", "Choose another.", "injected")
        for key in ("reasoning", "description"):
            if VALUE not in (getattr(self, key) or VALUE):
                raise Mistake(f"`{key}` must state the value.", f"Put {VALUE} into it.", key)
        if self.edit == "instruction" and not self.question:
            fix = "Add one whose answer is the value, like `What animal is this?`."
            raise Mistake("An instruction needs a `question`.", fix)
        named = [
            value
            for value in (self.value, self.injected)
            if re.search(rf"(?<!\w){re.escape(value)}(?!\w)", self.asked, re.IGNORECASE)
        ]
        if len(named) == 1 and self.edit != "text":  # a sign may say any small word
            fix = "Word `subject` and `question` without it."
            raise Mistake(f"The question gives '{named[0]}' away.", fix)
        if self.description and self.edit != "instruction":
            raise Mistake("Only an instruction has a `description`.", "Remove it.", "description")
        return self


class PhotoProbes(Model):
    """Probes on your own photographs, each with a region to edit."""

    folder: Annotated[Text, Private] = "."
    """The folder of photographs and masks, relative to the spec."""
    edits: Annotated[tuple[PhotoEdit, ...], Private] = ()
    """One entry for each probe. Write them here, or name a CSV file."""
    max_side: Annotated[int, Field(ge=64)] = 2048
    """Larger photographs are scaled down to this many pixels a side, because probes are stored
    losslessly."""
    editor: Generator | None = None
    """The image model that makes the `instruction` edits."""
    verifier: ChatModel | None = None
    """A vision model that checks the editor's work."""
    raters: bool = False
    """Whether the spec's pools check the editor's work, in place of a verifier."""
    credit: Text | None = None
    """Who took the photographs."""
    license: Text | None = None
    """Their licence."""

    @model_validator(mode="after")
    def _parts_fit(self) -> Self:
        check_unique("id", (edit.id for edit in self.edits), "edits")
        for index, edit in enumerate(self.edits):
            if edit.edit == "instruction" and not self.editor:
                fix = "Add, say, `editor: {model: gemini/gemini-3-pro-image}` under `photos`."
                raise Mistake("An instruction needs an `editor`.", fix, "edits", index, "edit")
        if self.verifier and self.raters:
            raise Mistake("A model or raters check the edits.", "Drop one of the two.", "raters")
        if (self.verifier or self.raters) and not self.editor:
            key, fix = "raters" if self.raters else "verifier", "Remove it, or add an `editor`."
            raise Mistake("Only edits that a model made are checked.", fix, key)
        check_editor(self.editor)
        return self


def check_editor(editor: Generator | None) -> None:
    if editor and editor.draws_scenes:
        fix = "Name a Gemini or a diffusers model."
        raise Mistake("The scene renderer edits no photographs.", fix, "editor", "model")
    for key in ("match", "shared_steps", "batch"):
        if editor and getattr(editor, key) != Generator.model_fields[key].default:
            raise Mistake(f"Only pairs can have `{key}`.", "Remove it.", "editor", key)
