"""An image-text model as a judge: what it is given, and how its similarities become an answer."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from math import tanh

from venire._util.errors import InputError
from venire._util.votes import TIE, A, B, in_order, orders_of
from venire.judges.conditions import Condition
from venire.judges.prompts import JudgePrompts
from venire.judges.requests import SHORT_TOKENS, JudgeRequest, single
from venire.providers.chat import ChatRequest, ImageRef, user
from venire.specs.questions import Question
from venire.study.item_parts import Item, item_parts

PARSER = "embedding"
NOTE = (
    "An embedding model does not read the question, and its scores are not calibrated to the "
    "scale. Go by the correlations, and not by the errors."
)


def embedding_requests(
    item: Item, name: str, question: Question, condition: Condition, prompts: JudgePrompts
) -> Iterator[JudgeRequest]:
    """An image against the question's labels, or else output images against their prompt."""
    ends = prompts.ends.get(name)
    parse: Callable[[str], float | None]
    for order in orders_of(question.compare):
        parts = item_parts(item, order)
        outputs = [part for part in parts if part.name != "prompt"]
        images = [ImageRef(part.image) for part in outputs or parts if part.image]
        if len(images) != (2 if question.compare else 1):
            what = f"An embedding model judges images, and '{item['item_id']}' has none to judge."
            raise InputError(what, "--model", "Choose a chat model.")
        if question.choices:
            texts, parse = [*question.labels_in(condition.language).values()], _nearest_label
        elif question.compare:
            texts, parse = [_prompt(item)], partial(_nearer_image, question, order)
        elif outputs and not ends:
            texts, parse = [_prompt(item)], partial(_similarity, question)
        else:
            texts = [*(ends or _end_labels(name, question, condition.language))]
            parse = partial(_between_ends, question)
        row = condition.rating_row(item["item_id"], name, order) | {"parser": PARSER}
        prompt = ChatRequest((user(*images, *texts),), SHORT_TOKENS)
        yield JudgeRequest((row,), prompt, "", single(parse))


def was_cut(reply: str) -> bool:
    return bool(json.loads(reply)["text_cut"])


def _prompt(item: Item) -> str:
    if not isinstance(prompt := item.get("prompt"), str):
        what = f"'{item['item_id']}' has no prompt to hold its output against."
        raise InputError(what, "--model", "Choose a chat model.")
    return prompt


def _end_labels(name: str, question: Question, language: str) -> list[str]:
    labels = question.labels_in(language)
    if not all(end in labels for end in question.span):
        raise InputError(
            f"An embedding model needs words for both ends of '{name}', in '{language}'.",
            fix=f"Give --prompts a YAML file like `ends: {{{name}: [a bad photo, a good photo]}}`.",
        )
    return [labels[end] for end in question.span]


def _between_ends(question: Question, reply: str) -> float:
    """The softmax over the two ends, at the model's own temperature, mapped onto the scale."""
    found, (low, high) = json.loads(reply), question.span
    ((to_low, to_high),) = found["cosines"]
    return round(low + (high - low) * (1 + tanh(found["scale"] * (to_high - to_low) / 2)) / 2, 6)


def _similarity(question: Question, reply: str) -> float:
    """The cosine, from -1 to 1, mapped onto the scale."""
    ((cosine,),), (low, high) = json.loads(reply)["cosines"], question.span
    return round(low + (high - low) * (1 + float(cosine)) / 2, 6)


def _nearest_label(reply: str) -> float:
    (cosines,) = json.loads(reply)["cosines"]
    return float(1 + cosines.index(max(cosines)))


def _nearer_image(question: Question, order: str | None, reply: str) -> float | None:
    (first,), (second,) = json.loads(reply)["cosines"]
    if first == second:
        return TIE if question.allows(TIE) else None
    return in_order(A if first > second else B, order)
