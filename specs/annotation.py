"""The spec's `annotation` section: what raters are told and asked, beside the items."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from venire.specs.base import Mistake, Model, Name, Private, Text, Words, check_known, check_unique

ANSWER = "{answer}"


class RaterQuestion(Model):
    """A background question, which each rater is asked once, before the items."""

    text: Words = {}
    """The wording by language. Leave it out if the answers are only imported from files."""
    choices: tuple[Text, ...] = ()
    """The answers to choose from. Without them, raters type a few words."""
    labels: dict[Name, dict[Text, Text]] = {}
    """The words shown in place of the choices, by language."""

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
    """A question that tests whether a rater understood the instructions."""

    text: Words
    """The wording by language."""
    choices: Annotated[tuple[Text, ...], Field(min_length=2)]
    """The answers to choose from."""
    answer: Text
    """The correct choice."""

    @model_validator(mode="after")
    def _answer_is_a_choice(self) -> Self:
        check_known("choice", self.answer, self.choices, "answer")
        return self


class Annotation(Model):
    """Instructions, consent and quality checks for the raters."""

    later_keys = ("consent", "background", "min_group", "comprehension")

    instructions: Words = {}
    """The instructions shown before the first item, by language."""
    attention_checks: Annotated[int, Field(ge=0)] = 0
    """The number of attention checks in each rater's queue or batch. Each is an extra task that
    says what to answer to its first required question."""
    attention_text: Words = {}
    """The wording of an attention check by language, with the placeholder `{answer}`. English and
    Chinese are built in."""
    repeats: Annotated[int, Field(ge=0)] = 0
    """The number of items that each rater sees a second time, to measure test-retest consistency.
    Only the first answer counts."""
    min_seconds: Annotated[float, Field(ge=0)] | None = None
    """The report flags a rater whose median time on an item is below this. Default: 1 second for
    each required question."""
    consent: Words = {}
    """The consent text that raters agree to on the rating site, by language."""
    background: dict[Name, RaterQuestion] = {}
    """Optional questions about the rater, such as their age. A release holds only counts."""
    min_group: Annotated[int, Field(ge=3)] = 5
    """The smallest group that a release shows. A background answer that fewer of a pool's raters
    gave is suppressed."""
    comprehension: tuple[ComprehensionQuestion, ...] = ()
    """Questions that test whether a rater understood the instructions. On the rating site, a rater
    has two tries to get them all right."""
    site_text: Annotated[dict[Name, dict[Name, Text]], Private] = {}
    """Translations of the rating site's buttons and messages, by language. English and Chinese are
    built in."""

    @model_validator(mode="after")
    def _checks_name_their_answer(self) -> Self:
        for language, text in self.attention_text.items():
            if ANSWER not in text:
                fix = f"Write {ANSWER} where the answer is to stand."
                what = "An attention check must say which answer to give."
                raise Mistake(what, fix, "attention_text", language)
        return self
