"""The spec's rater pools and questions."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from venire._util.limits import MAX_NUMBER, MAX_RATERS
from venire._util.votes import VOTES
from venire.specs.base import Mistake, Model, Name, Private, Text, Words, check_known, check_unique
from venire.specs.crowd import Crowd

FROM_ITEM = "from-item"


class Pool(Model):
    """A group of raters whose answers are analysed together, and never merged with another's."""

    language: Name = "en"
    """The language in which this pool reads every question."""
    raters: Annotated[int, Field(ge=1, le=MAX_RATERS)] | None = None
    """The number of raters."""
    per_item: Annotated[int, Field(ge=1, le=MAX_RATERS)] | None = None
    """The number of raters for each item. Default: all of them."""
    members: Annotated[tuple[Text, ...], Private] = ()
    """The raters' emails or ids. If they are listed, nobody else's answers count."""
    renamed: Annotated[dict[Text, Text | None], Private] = {}
    """Maps a member's old id to the corrected one, or to `null` if that person has left."""
    crowd: Annotated[Crowd | None, Private] = None
    """Settings for the rating site, in a pool without `members`."""
    description: Text | None = None
    """Who the raters are, and how they were recruited and paid, for the dataset card."""

    @model_validator(mode="after")
    def _enough_raters(self) -> Self:
        check_unique("member", self.members, "members")
        if self.crowd and self.members:
            raise Mistake("A pool is a crowd, or has `members`.", "Drop one of the two.", "crowd")
        for old, new in self.renamed.items():
            if old.casefold() in map(str.casefold, self.members):
                fix = "Take the old id off `members`."
                raise Mistake(f"'{old}' is still a member.", fix, "renamed", old)
            if new in self.renamed:
                raise Mistake(f"'{new}' is an old id too.", "Give today's id.", "renamed", old)
        if self.per_item and self.size and self.per_item > self.size:
            raise Mistake(
                f"{self.size} raters cannot give an item {self.per_item} ratings.",
                "Lower `per_item`, or raise `raters`.",
                "per_item",
            )
        return self

    def released(self, data: dict[str, Any]) -> dict[str, Any]:
        return data | {"raters": self.size}  # the members stay out, and gates need their number

    @property
    def size(self) -> int | None:
        return self.raters or len(self.members) or None

    @property
    def ratings_per_item(self) -> int | None:
        return self.per_item or self.size


class Question(Model):
    """A question about each item. It has one of `scale`, `choices`, `compare` and `free_text`."""

    later_keys = ("compare", "free_text", "release_text", "optional")

    text: Words | Text
    """The wording by language, one wording for all languages, or `from-item` to use each item's own
    prompt."""
    scale: tuple[float, float] | None = None
    """For a rating scale: the lowest and the highest answer."""
    step: Annotated[float, Field(ge=0)] = 1
    """The distance between neighbouring points of the scale. 0 makes it continuous."""
    choices: Annotated[tuple[Name, ...], Field(min_length=2)] | None = None
    """For a categorical question: its unordered answers."""
    compare: tuple[Literal["a", "b", "tie", "neither"], ...] | None = None
    """For a pairwise comparison: the allowed votes, which are `a` and `b`, and optionally `tie` and
    `neither`."""
    free_text: bool = False
    """Whether raters answer in their own words. No statistic uses such answers, and judges are not
    asked the question."""
    release_text: bool = False
    """Whether the release includes the free-text answers."""
    optional: bool = False
    """Whether raters may leave the question unanswered."""
    level: Literal["nominal", "ordinal", "interval", "ratio"] | None = None
    """The level of measurement for Krippendorff's alpha. Default: nominal for choices, and
    otherwise ordinal."""
    labels: dict[Name, dict[str, Text]] = {}
    """The words shown beside scale points or in place of choices, by language. In a comparison, the
    label of `a` stands for whichever output is shown first."""

    @model_validator(mode="after")
    def _one_kind_of_answer(self) -> Self:
        kinds = (self.scale, self.choices, self.compare, self.free_text or None)
        if sum(kind is not None for kind in kinds) != 1:
            raise Mistake(
                "A question needs either `scale` or `choices`, or else `compare` or `free_text`.",
                "Write, say, `scale: [1, 5]`, `choices: [us, cn]` or `compare: [a, b, tie]`.",
            )
        if self.release_text and not self.free_text:
            raise Mistake("There is no free text to release.", "Drop it.", "release_text")
        if self.free_text:
            if self.labels or self.level:
                raise Mistake("Free text has no `labels` or `level`.", "Drop them.")
        elif self.compare is not None:
            self._check_votes(self.compare)
        elif self.choices:
            check_unique("choice", self.choices, "choices")
            if self.level not in (None, "nominal"):
                raise Mistake("Choices have no order.", "Use a `scale`, or drop `level`.", "level")
        else:
            self._check_scale()
        for language, labels in self.labels.items():
            for answer in labels:
                at = ("labels", language, answer)
                if self.names:
                    check_known("choice", answer, self.names.values(), *at)
                elif not self.allows(_number(answer)):
                    fix = f"Label only {self.describe_answers()}."
                    raise Mistake(f"'{answer}' is not on the scale.", fix, *at)
        return self

    def _check_votes(self, votes: tuple[str, ...]) -> None:
        check_unique("vote", votes, "compare")
        if not {"a", "b"} <= set(votes):
            raise Mistake("A comparison needs `a` and `b`.", "Write [a, b, tie].", "compare")
        if self.level == "ratio":
            raise Mistake("Votes have no zero.", "Use `ordinal` or `nominal`.", "level")

    def _check_scale(self) -> None:
        low, high = self.span
        if low >= high:
            raise Mistake("A scale runs from low to high.", "Write it like [1, 5].", "scale")
        if self.step and (high - low) / self.step > MAX_NUMBER:
            fix = "Raise `step`, or set it to 0 for any number."
            raise Mistake(f"This scale has more than {MAX_NUMBER:,} steps.", fix, "scale")
        if not self.allows(high):
            fix = "Set `step` to a number that divides the scale, or to 0 for any number."
            raise Mistake(f"Steps of {self.step:g} do not reach {high:g}.", fix, "scale")
        if self.level == "ratio" and low < 0:
            raise Mistake("A ratio scale cannot be negative.", "Use `level: interval`.", "level")

    @property
    def names(self) -> dict[float, str]:
        """By stored value, the name of each choice or vote. A scale has none."""
        if self.compare:
            return {value: name for value, name in VOTES.items() if name in self.compare}
        return {float(place): name for place, name in enumerate(self.choices or (), 1)}

    @property
    def span(self) -> tuple[float, float]:
        """The lowest and highest stored value. A choice is stored as its position, from 1."""
        return self.scale or (1.0, max(self.names, default=0.0))

    @property
    def steps(self) -> int | None:
        """The number of steps from the lowest answer to the highest. None if any number will do."""
        (low, high), step = self.span, self.step if self.scale else 1
        return round((high - low) / step) if step else None

    def points(self, most: int) -> list[float]:
        """Each stored value on offer. Empty for a scale of over `most` points."""
        if not self.scale:
            return list(self.names)
        if self.steps is None or self.steps >= most:
            return []
        return [round(self.span[0] + n * self.step, 9) for n in range(self.steps + 1)]

    @property
    def measured_as(self) -> Literal["nominal", "ordinal", "interval", "ratio"]:
        return self.level or ("nominal" if self.choices else "ordinal")

    @property
    def words(self) -> tuple[str, ...]:
        """The choices, and the labels in every language."""
        labels = (label for own in self.labels.values() for label in own.values())
        return (*self.names.values(), *labels)

    def allows(self, value: float) -> bool:
        if self.compare:
            return value in self.names
        low, high = self.span
        if not low <= value <= high:
            return False
        steps = (value - low) / self.step if self.step else 0.0
        return abs(steps - round(steps)) < 1e-6

    def labels_in(self, language: str) -> dict[float, str]:
        """The labels of one language, by stored value."""
        labels = self.labels.get(language, {})
        if self.names:
            return {value: labels.get(name, name) for value, name in self.names.items()}
        return dict(sorted((float(answer), label) for answer, label in labels.items()))

    def wording(self, language: str, prompt: str | None) -> str | None:
        """What a reader of `language` is asked about an item with this prompt."""
        if isinstance(self.text, dict):
            return self.text.get(language)
        return prompt if self.text == FROM_ITEM else self.text

    def describe_answers(self) -> str:
        if not self.scale:
            return f"one of {', '.join(self.names.values())}" if self.names else "free text"
        low, high = self.span
        return f"{low:g} to {high:g}" + (f" in steps of {self.step:g}" if self.step else "")


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return float("nan")
