"""The `parser` of a user's template: where a reply has its answer, and what that means."""

import json
import re
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from venire._util.errors import InputError
from venire._util.text import after_thoughts
from venire._util.votes import A, B
from venire.judges.parsing import read_choice, read_number
from venire.readers.item_rows import value_at
from venire.specs.base import Mistake, Model, Text, check_known
from venire.specs.questions import Question

_POSITIONS = {"first": A, "second": B, "1": A, "2": B}
_OBJECT = re.compile(r'\{\s*"')


class Parser(Model):
    """Without `regex` and `json`, the whole reply is the answer."""

    regex: Text | None = None
    """Its last match holds the answer: in its group, if it has one."""
    json_field: Annotated[Text | None, Field(alias="json")] = None
    """A key of the reply's last JSON object that has it. A dot reaches inside."""
    answers: dict[str, Text] = {}  # noqa: RUF012
    """What each of the judge's answers stands for."""
    scale: tuple[float, float] | None = None
    """The judge's worst and best score, which are mapped onto the question's ends."""

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        for key in data if isinstance(data, dict) else ():
            check_known("key", str(key), ("regex", "json", "answers", "scale"), key)
        return data

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if self.regex and self.json_field:
            raise Mistake("A parser has `regex` or `json`.", "Remove one of them.")
        if self.scale and self.scale[0] == self.scale[1]:
            raise Mistake("The scale has no length.", "Write it like [1, 10].", "scale")
        try:
            groups = re.compile(self.regex or "").groups
        except (re.error, OverflowError, RecursionError) as error:
            fix = "Correct it, and put it in single quotes."
            raise Mistake(f"This is no regular expression: {error}.", fix, "regex") from None
        if groups > 1:
            fix = "Keep one for the answer, and write the others as (?:...)."
            raise Mistake(f"The regular expression has {groups} groups.", fix, "regex")
        return self

    def check(self, name: str, question: Question, where: str) -> None:
        """Before anything is paid for: that what it maps to are answers to this question."""
        if self.scale and not question.scale:
            raise InputError(f"'{name}' has no scale to map onto.", where, "Remove `scale`.")
        wrong = [one for one in self.answers.values() if self._meaning(question, one) is None]
        # One template may serve comparisons with and without ties.
        if wrong := [one for one in wrong if not (question.compare and one in ("tie", "neither"))]:
            what = (
                f"'{wrong[0]}' is no answer to '{name}', which takes {question.describe_answers()}."
            )
            raise InputError(what, where, "Correct `answers`, or choose another --question.")

    def value(self, question: Question, reply: str) -> float | None:
        """In a comparison, A is whichever output was shown first."""
        if (found := self._extract(after_thoughts(reply))) is None:
            return None
        if not self.answers:
            return self._meaning(question, found)
        place = read_choice(found, {answer: n for n, answer in enumerate(self.answers)})
        return (
            None if place is None else self._meaning(question, [*self.answers.values()][int(place)])
        )

    def _extract(self, reply: str) -> str | None:
        if self.regex:
            return next(reversed(re.findall(self.regex, reply)), None)
        return _last_field(reply, self.json_field.split(".")) if self.json_field else reply

    def _meaning(self, question: Question, answer: str) -> float | None:
        if not question.scale:
            names = {name: value for value, name in question.names.items()}
            return read_choice(answer, names | _POSITIONS if question.compare else names)
        (low, high), number = question.span, read_number(answer)
        if number is not None and self.scale:
            worst, best = self.scale
            number = round(low + (high - low) * (number - worst) / (best - worst), 9)
        return number if number is not None and low <= number <= high else None


def _last_field(reply: str, path: list[str]) -> str | None:
    """Of the JSON objects in a reply, which may stand among words or in a code block."""
    found, start, decoder = None, 0, json.JSONDecoder(strict=False)
    while (start := reply.find("{", start)) >= 0:
        try:
            value, start = decoder.raw_decode(reply, start)
        except (ValueError, RecursionError):
            if _OBJECT.match(reply, start):  # an object inside a broken one is not the answer
                found, start = None, _end_of_braces(reply, start)
            else:
                start += 1
            continue
        if (field := value_at(value, path)) is not None:
            found = field if isinstance(field, str) else json.dumps(field)
    return found


def _end_of_braces(text: str, start: int) -> int:
    depth = 0
    for at in range(start, len(text)):
        depth += (text[at] == "{") - (text[at] == "}")
        if not depth:
            return at + 1
    return len(text)
