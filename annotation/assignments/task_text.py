"""The words that a task shows, in its pool's language."""

import html
import re
from collections.abc import Mapping
from typing import Any

from venire._util.errors import InputError
from venire._util.hashing import fingerprint
from venire._util.votes import POSITIONS, A, B
from venire.readers.ratings.answers import is_missing
from venire.specs.annotation import ANSWER
from venire.specs.questions import Question
from venire.specs.spec import Spec
from venire.study.item_parts import shown_content
from venire.study.item_versions import prompt_of
from venire.workspace.records.annotation import RatingTask

MAX_POINTS = 11  # a finer scale is typed as a number

_LETTERS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_FIXED_WIDTH = re.compile(r"^```.*?(?:^```|\Z)|^\|[^\n]*", re.MULTILINE | re.DOTALL)  # Markdown
_ATTENTION = {
    "en": "To show that you are reading, answer “{answer}” here, whatever the picture shows.",
    "zh": "为确认你在认真阅读，无论图片内容如何，本题请回答“{answer}”。",
}
_ATTENTION_WITH_TEXT = {
    "en": "To show that you are reading, answer “{answer}” here, whatever else is shown.",
    "zh": "为确认你在认真阅读，无论其他内容如何，本题请回答“{answer}”。",
}
# Raters know the outputs only by their positions, and answer in those.
_POSITION_CODES = {A: "first", B: "second"}
_VOTE_CAPTIONS = {
    "en": {"tie": "Tie", "neither": "Neither"},
    "zh": {"tie": "差不多", "neither": "都不是"},
}


def answer_points(question: Question) -> list[float]:
    """The stored values on offer, or none where the rater types a number."""
    return question.points(MAX_POINTS)


def answer_options(question: Question, language: str) -> list[tuple[str, str]]:
    """The code and caption of each answer. Of a typed number: its ends and labelled values."""
    if question.free_text:
        return []
    values = answer_points(question) or sorted({*question.span, *question.labels_in(language)})
    return [
        (answer_code(question, value), answer_caption(question, language, value))
        for value in values
    ]


def hotkeys(questions: Mapping[str, Question]) -> dict[str, str]:
    """By question, a row of keys that lie as its answers do. Some questions get none."""
    digits_are_free, letters, found = True, list(_LETTERS), {}
    for name, question in questions.items():
        values = [] if question.free_text else answer_points(question)
        # Digits only where each is the answer that it gives: `1` must never mean -2.
        if values and digits_are_free and not question.compare and {*values} <= {*range(11)}:
            ten = "-" if 0 in values else "0"
            found[name] = "".join(ten if value == 10 else f"{value:g}" for value in values)
        elif values and letters and len(values) <= len(letters[0]):
            found[name] = letters.pop(0)
        # Below a scale, a digit would be taken for its answer.
        digits_are_free &= not (name in found or question.scale)
    return found


def answer_code(question: Question, value: float) -> str:
    """An answer as files hold it."""
    if not question.names:
        return f"{value:.10g}"
    name = question.names[value]
    if question.compare:
        return _POSITION_CODES.get(value, name)
    # A choice named `na` must not be read back as no answer.
    return name + "_" if is_missing(name) else name


def answer_caption(question: Question, language: str, value: float) -> str:
    """An answer as the rater reads it."""
    label = question.labels_in(language).get(value, "")
    if question.compare and label == question.names[value]:
        return POSITIONS.get(value) or _VOTE_CAPTIONS.get(language, {}).get(label, label)
    return label if question.names else f"{answer_code(question, value)} {label}".strip()


def form_hash(spec: Spec, language: str, only_images: bool) -> str:
    # Recorded tasks carry this hash, so what goes into it can never change.
    form = [
        (name, q.span, float(q.step), q.choices, list(q.labels_in(language).items()))
        for name, q in spec.questions.items()
    ]
    optional = [name for name, question in spec.questions.items() if question.optional]
    return (
        fingerprint(form)
        if only_images and not optional
        else fingerprint(form, optional, only_images)
    )


def question_texts(spec: Spec, task: RatingTask, item: Mapping[Any, Any]) -> dict[str, str]:
    """What the task asks, by question."""
    language = spec.pools[task.pool].language
    asked = {}
    for name, question in spec.questions.items():
        text = question.wording(language, prompt_of(item, language))
        if text is None:
            what = f"The item '{task.item_id}' has no prompt in '{language}' for '{name}'."
            raise InputError(what, fix="Add the prompt and build again, or exclude the item.")
        asked[name] = text
    if task.expected:
        name, value = task.expected
        answer = answer_caption(spec.questions[name], language, value)
        asked[name] = _attention_text(spec, language, item).replace(ANSWER, answer)
    return asked


def text_as_html(text: str) -> str:
    """An input or output, escaped. Code blocks and tables line up only in a fixed-width font."""
    return _FIXED_WIDTH.sub(r"<code>\g<0></code>", html.escape(text))


def _attention_text(spec: Spec, language: str, item: Mapping[Any, Any]) -> str:
    built_in = _ATTENTION if shown_content(item).keys() == {"image"} else _ATTENTION_WITH_TEXT
    text = spec.annotation.attention_text.get(language) or built_in.get(language)
    if text is None:
        raise InputError(
            f"There is no wording in '{language}' for the attention checks.",
            fix=f"Under `annotation: attention_text:`, add `{language}:` with a translation of: "
            + built_in["en"],
        )
    return text
