"""The rating task: a judge answers the same questions about items as the human raters."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby

import pandas as pd

from venire._util.errors import InputError
from venire._util.votes import POSITIONS, A, B, in_order, orders_of
from venire.judges.conditions import Condition, conditions_of, persona_notes
from venire.judges.embedding import NOTE, embedding_requests
from venire.judges.examples import FewShotExamples, Item, unrelated_items
from venire.judges.options import EMBEDDING, FUNCTION, JudgeSettings, expand_names
from venire.judges.parsing import read_choice, read_number
from venire.judges.prompts import JudgePrompts
from venire.judges.requests import SHORT_TOKENS, JudgeRequest, single
from venire.judges.task import JudgeTask, StoredRow, TaskInputs
from venire.judges.template import JudgeTemplate, item_fields
from venire.judges.template_parser import Parser
from venire.providers.chat import ChatRequest, ImageRef, Turn, user
from venire.specs.questions import FROM_ITEM, Question
from venire.specs.spec import Spec
from venire.study.item_parts import item_parts
from venire.study.item_versions import prompt_of
from venire.study.study import Study

_Parse = Callable[[str], float | None]

_MAX_CHOICES = 101  # a finer scale cannot be listed for a constrained model


def _requests(inputs: TaskInputs) -> Iterator[JudgeRequest | str]:
    study, prompts = inputs.target.study, inputs.prompts
    conditions = conditions_of(study, inputs.settings)
    asked = [(name, one) for name in _questions(study, inputs.settings) for one in conditions]
    for name in prompts.ends:
        expand_names("question", [name], [*study.spec.closed_questions])
    makers: list[Callable[[Item], Iterator[JudgeRequest]]]
    if inputs.provider == EMBEDDING:
        yield NOTE
        makers = [
            partial(
                embedding_requests,
                name=name,
                question=study.spec.questions[name],
                condition=condition,
                prompts=prompts,
            )
            for name, condition in asked
        ]
    elif inputs.template:
        makers = [_template_requests(inputs, inputs.template, *one) for one in asked]
        if not inputs.template.shows("prompt") and any(
            isinstance(row.get("prompt"), str) for row in inputs.rows.to_dict("records")
        ):
            yield "The template has no {{ prompt }}, so the judge never sees the items' prompts."
    else:
        candidates = unrelated_items(study.items, inputs.whole_split)
        makers = [_BuiltInPrompt(inputs, *one, candidates).requests for one in asked]
    yield from persona_notes(study, conditions, prompts)
    if study.simulated and any(condition.examples for condition in conditions):
        yield "The examples carry simulated ratings."
    # Item by item, so that a run that stops has the same items under every condition.
    for item in inputs.rows.to_dict("records"):
        yield from (request for make in makers for request in make(item))


def _template_requests(
    inputs: TaskInputs, template: JudgeTemplate, name: str, condition: Condition
) -> Callable[[Item], Iterator[JudgeRequest]]:
    study, content = inputs.target.study, template.content
    question, preamble = study.spec.questions[name], condition.preamble(study, inputs.prompts)
    content.parser.check(name, question, template.where)
    rows = inputs.whole_split.to_dict("records")
    every = (item_fields(row, None, question, condition.language) for row in rows)
    template.check_used({key for fields in every for key, value in fields.items() if value != ""})

    def requests(item: Item) -> Iterator[JudgeRequest]:
        for order in orders_of(question.compare):
            fields = item_fields(item, order, question, condition.language)
            given = tuple(fields.items()) if inputs.provider == FUNCTION else ()
            prompt = ChatRequest(template.turns(fields, preamble), content.max_tokens, fields=given)
            row = condition.rating_row(item["item_id"], name, order)
            row["parser"] = f"template {template.name}"
            parse = single(partial(_parsed, content.parser, question, order))
            yield JudgeRequest((row,), prompt, content.retry or "", parse)

    return requests


def _parsed(parser: Parser, question: Question, order: str | None, reply: str) -> float | None:
    value = parser.value(question, reply)
    return None if value is None else in_order(value, order)


def _questions(study: Study, settings: JudgeSettings) -> list[str]:
    """The questions to ask. By default, those whose text comes from the item, if there are any."""
    questions = study.spec.closed_questions
    own = [name for name, question in questions.items() if question.text == FROM_ITEM]
    return expand_names("question", settings.question or own or [*questions], [*questions])


class _BuiltInPrompt:
    """Makes the requests for one question under one condition."""

    def __init__(
        self, inputs: TaskInputs, name: str, condition: Condition, candidates: pd.DataFrame
    ) -> None:
        study, prompts = inputs.target.study, inputs.prompts
        self._name, self._condition = name, condition
        self._for_function = inputs.provider == FUNCTION
        self._question = question = study.spec.questions[name]
        language, design = condition.language, condition.examples
        self._answers = _answers(question, language)
        self._follows_up = name in study.spec.follow_up_questions
        self._preamble = condition.preamble(study, prompts)
        self._instruction = _instruction(question, language, prompts)
        self._stricter = prompts.rating_text("stricter", language)
        self._examples = FewShotExamples(study, candidates, name, design) if design else None
        self._values = {answer: value for value, answer in self._answers.items()}

    def requests(self, item: Item) -> Iterator[JudgeRequest]:
        """One, or for a vote one in each order."""
        turns = []
        shown = self._examples.pick(item["item_id"], self._condition.name) if self._examples else []
        for example, label in shown:
            answer = self._answers.get(label, f"{label:g}")
            turns += [self._user_turn(example, None), Turn("assistant", (answer,))]
        question, choices = self._question, tuple(self._answers.values())
        for order in orders_of(question.compare):
            last = self._user_turn(item, order)
            prompt = ChatRequest((*turns, last), SHORT_TOKENS, choices=choices)
            row = self._condition.rating_row(item["item_id"], self._name, order)
            parse = partial(_value, question, self._values, order)
            if self._for_function:  # which may answer in venire's own terms, and between two steps
                fields = item_fields(item, order, question, self._condition.language)
                prompt = replace(prompt, fields=tuple(fields.items()))
                parse = partial(_either, parse, partial(_parsed, Parser(), question, order))
                row["parser"] = "function"
            yield JudgeRequest((row,), prompt, self._stricter, single(parse))

    def _user_turn(self, item: Item, order: str | None) -> Turn:
        language = self._condition.language
        if not (wording := self._question.wording(language, prompt_of(item, language))):
            what = f"The item '{item['item_id']}' has no prompt in '{language}'."
            raise InputError(what, "--language", "Add one, or choose another language.")
        asked = prompt_of(item, language) if self._follows_up else None
        context = _tagged("first_question", asked) if asked and asked != item.get("prompt") else ""
        lines = filter(None, (self._preamble, context, wording, self._instruction))
        return user(*_joined([*_content(item, order), "\n\n".join(lines)]))


def _content(item: Item, order: str | None) -> Iterator[str | ImageRef]:
    """Each part between tags, which need no translation. The input's image needs none."""
    for part in item_parts(item, order):
        if part.image and part.name != "prompt":
            yield f"<{part.name}>"
            yield ImageRef(part.image)
            yield "\n".join(filter(None, (part.text, f"</{part.name}>")))
            continue
        if part.image:
            yield ImageRef(part.image)
        if part.text:
            yield _tagged(part.name, part.text)


def _tagged(name: str, text: str) -> str:
    return f"<{name}>\n{text}\n</{name}>"


def _joined(parts: Sequence[str | ImageRef]) -> Iterator[str | ImageRef]:
    """Texts that follow each other as one, since providers join them in different ways."""
    for is_text, run in groupby(parts, lambda part: isinstance(part, str)):
        own = list(run)
        yield from ["\n\n".join(map(str, own))] if is_text else own


def _answers(question: Question, language: str) -> dict[float, str]:
    """By stored value, each allowed reply. Empty for a scale that is too fine to list."""
    if question.compare:
        return {value: POSITIONS.get(value, name) for value, name in question.names.items()}
    if question.choices:
        return question.labels_in(language)
    return {point: f"{point:g}" for point in question.points(_MAX_CHOICES)}


def _instruction(question: Question, language: str, prompts: JudgePrompts) -> str:
    (low, high), labels = question.span, question.labels_in(language)
    answers, ends = _answers(question, language), {"low": f"{low:g}", "high": f"{high:g}"}
    legend = [] if question.choices else [f"{point:g} = {words}" for point, words in labels.items()]
    if question.compare:
        legend = [
            f"{answers[side]} = {tag}" for side, tag in ((A, "response_1"), (B, "response_2"))
        ]
        legend += [
            f"{answers[v]} = {w}" for v, w in labels.items() if v not in (A, B) and w != answers[v]
        ]
    if question.scale and question.step == 1 and float(low).is_integer():
        reply = prompts.rating_text("whole_number", language, **ends)
    elif answers:
        reply = prompts.rating_text("choice", language, choices=" | ".join(answers.values()))
    else:
        reply = prompts.rating_text("any_number", language, **ends)
    return "\n".join([*legend, reply])


def _value(
    question: Question, values: dict[str, float], order: str | None, reply: str
) -> float | None:
    if question.compare:
        spelled = {f"response{gap}{n}": side for side, n in POSITIONS.items() for gap in "_ "}
        position = read_choice(reply, values | spelled)
        return None if position is None else in_order(position, order)
    if question.choices:
        return read_choice(reply, values)
    number, (low, high) = read_number(reply), question.span
    if number is None:
        return None
    told_of_steps = values or question.step == 1
    return number if (question.allows(number) if told_of_steps else low <= number <= high) else None


def _either(first: _Parse, second: _Parse, reply: str) -> float | None:
    return second(reply) if (value := first(reply)) is None else value


def _reread(spec: Spec, _item: StoredRow, judgment: StoredRow) -> float | None:
    question, language = spec.closed_questions.get(judgment["question"]), judgment["language"]
    if question is None or language not in spec.languages:
        return None
    values = {answer: value for value, answer in _answers(question, language).items()}
    return _value(question, values, judgment["order"], judgment["reply"])


RATING_TASK = JudgeTask(
    "rating",
    "items",
    ("question", "language", "persona", "examples"),
    _requests,
    {"rating": _reread},
)
