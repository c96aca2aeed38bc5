"""The spec's `annotation` section: instructions, attention checks and repeats."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from venire.specs.base import Mistake, Model, Words

ANSWER = "{answer}"


class Annotation(Model):
    """What raters are told and given."""

    instructions: Words = {}
    """Shown before the first item, by language."""
    attention_checks: Annotated[int, Field(ge=0)] = 0
    """How many extra tasks in each rater's queue, or each batch, dictate their first answer."""
    attention_text: Words = {}
    """What such a task says, by language, with `{answer}`. English and Chinese are built in."""
    repeats: Annotated[int, Field(ge=0)] = 0
    """How many items each rater meets a second time. Only the first answer counts."""
    min_seconds: Annotated[float, Field(ge=0)] | None = None
    """The report flags a rater whose median time on an item is less. Default: 1 a question."""

    @model_validator(mode="after")
    def _checks_name_their_answer(self) -> Self:
        for language, text in self.attention_text.items():
            if ANSWER not in text:
                fix = f"Write {ANSWER} where the answer is to stand."
                what = "An attention check must say which answer to give."
                raise Mistake(what, fix, "attention_text", language)
        return self
