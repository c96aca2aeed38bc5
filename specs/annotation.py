"""The spec's `annotation` section: what raters are told and asked, beside the items."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from venire.specs.base import Mistake, Model, Name, Private, Text, Words, check_known, check_unique

ANSWER = "{answer}"


class RaterQuestion(Model):
    """A question that each rater is asked once, before the items."""

    text: Words = {}
    """The wording by language. One that is only imported needs none."""
    choices: tuple[Text, ...] = ()
    """The answers on offer. Without any, raters type a few words."""
    labels: dict[Name, dict[Text, Text]] = {}
    """By language, the words shown in place of the choices."""

    @model_validator(mode="after")
    def _labels_fit(self) -> Self:
        check_unique("choice", self.choices, "choices")
        for language, labels in self.labels.items():
            for choice in labels:
                check_known("choice", choice, self.choices, "labels", language, choice)
        return self

    def labels_in(self, language: str) -> dict[str, str]:
        return {
            choice: self.labels.get(language, {}).get(choice, choice) for choice in self.choices
        }


class ComprehensionQuestion(RaterQuestion):
    """A question on the instructions."""

    text: Words
    """The wording by language."""
    choices: Annotated[tuple[Text, ...], Field(min_length=2)]
    """The answers on offer."""
    answer: Text
    """The right one of the choices."""

    @model_validator(mode="after")
    def _answer_is_a_choice(self) -> Self:
        check_known("choice", self.answer, self.choices, "answer")
        return self


class Annotation(Model):
    """What raters are told and given."""

    later_keys = ("consent", "background", "min_group", "comprehension")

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
    consent: Words = {}
    """What raters agree to on the rating site, by language."""
    background: dict[Name, RaterQuestion] = {}
    """Optional questions about the rater, such as their age. A release holds only counts."""
    min_group: Annotated[int, Field(ge=3)] = 5
    """A background answer that fewer of a pool's raters gave is not shown."""
    comprehension: tuple[ComprehensionQuestion, ...] = ()
    """On the rating site, a rater has two tries to answer all of these right."""
    site_text: Annotated[dict[Name, dict[Name, Text]], Private] = {}
    """By language, the rating site's own words. English and Chinese are built in."""

    @model_validator(mode="after")
    def _checks_name_their_answer(self) -> Self:
        for language, text in self.attention_text.items():
            if ANSWER not in text:
                fix = f"Write {ANSWER} where the answer is to stand."
                what = "An attention check must say which answer to give."
                raise Mistake(what, fix, "attention_text", language)
        return self
