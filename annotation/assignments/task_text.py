"""The words that a task shows, in its pool's language."""

from collections.abc import Mapping
from typing import Any

from venire._util.errors import InputError
from venire._util.hashing import fingerprint
from venire.readers.ratings.answers import is_missing
from venire.specs.annotation import ANSWER
from venire.specs.questions import Question
from venire.specs.spec import Spec
from venire.study.item_versions import prompt_of
from venire.workspace.records.annotation import RatingTask

MAX_POINTS = 11  # a finer scale is typed as a number

_ATTENTION = {
    "en": "To show that you are reading, answer “{answer}” here, whatever the picture shows.",
    "zh": "为确认你在认真阅读，无论图片内容如何，本题请回答“{answer}”。",
}


def answer_points(question: Question) -> list[float]:
    """The stored values on offer, or none where the rater types a number."""
    return question.points(MAX_POINTS)


def answer_options(question: Question, language: str) -> list[tuple[str, str]]:
    """The code and caption of each answer. Of a typed number: its ends and labelled values."""
    values = answer_points(question) or sorted({*question.span, *question.labels_in(language)})
    return [(answer_code(question, value), _caption(question, language, value)) for value in values]


def answer_code(question: Question, value: float) -> str:
    """An answer as files hold it."""
    if not question.choices:
        return f"{value:.10g}"
    name = question.choices[int(value) - 1]
    # A choice named `na` must not be read back as no answer.
    return name + "_" if is_missing(name) else name


def _caption(question: Question, language: str, value: float) -> str:
    """An answer as the rater reads it."""
    label = question.labels_in(language).get(value, "")
    return label if question.choices else f"{answer_code(question, value)} {label}".strip()


def form_hash(spec: Spec, language: str) -> str:
    # Recorded tasks carry this hash, so what goes into it can never change.
    form = [
        (name, q.span, float(q.step), q.choices, list(q.labels_in(language).items()))
        for name, q in spec.questions.items()
    ]
    return fingerprint(form)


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
        answer = _caption(spec.questions[name], language, value)
        asked[name] = _attention_text(spec, language).replace(ANSWER, answer)
    return asked


def _attention_text(spec: Spec, language: str) -> str:
    text = spec.annotation.attention_text.get(language) or _ATTENTION.get(language)
    if text is None:
        raise InputError(
            f"There is no wording in '{language}' for the attention checks.",
            fix=f"Under `annotation: attention_text:`, add `{language}:` with a translation of: "
            + _ATTENTION["en"],
        )
    return text
