"""The ranking task: a judge ranks a triplet's responses, and answers its direct fact question."""

import json
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import permutations
from typing import Any

from venire._util.hashing import seed_from
from venire.judges.conditions import Condition
from venire.judges.parsing import find_scores, read_choice, read_short_answer
from venire.judges.prompts import JudgePrompts
from venire.judges.requests import SHORT_TOKENS, JudgeRequest, single
from venire.judges.task import JudgeTask, StoredRow, TaskInputs
from venire.providers.chat import ChatRequest, ImageRef, user
from venire.specs.spec import Spec
from venire.tables.judgments import RESPONSES

ORDERS = tuple(permutations(RESPONSES))
LETTERS = "ABC"

_RANKING_TOKENS = 1024
# A model under constrained decoding cannot reason first, so it names an order instead.
_ORDERING = "Reply with the three letters from the best response to the worst, between commas."
_RANKINGS = {", ".join(order): order for order in permutations(LETTERS)}
_SHORT_ANSWER = "Reply with the answer alone, in as few words as possible."

Triplet = Mapping[Any, Any]


def ranking_prompt(
    triplet: Triplet, order: Sequence[str], prompts: JudgePrompts, instruction: str | None = None
) -> str:
    """The prompt for judging and for training alike, so that a trained judge sees no other."""
    lettered = zip(LETTERS, order, strict=True)
    responses = "\n\n".join(f"Response {letter}:\n{triplet[name]}" for letter, name in lettered)
    text = prompts.task_text("responses", question=triplet["question"], responses=responses)
    return f"{text} {instruction or prompts.task_text('scoring')}"


def _requests(inputs: TaskInputs) -> Iterator[JudgeRequest]:
    prompts, settings, seed = inputs.prompts, inputs.settings, inputs.target.study.spec.seed
    for triplet in inputs.rows.to_dict("records"):
        # An order and its reverse put each response before each other once.
        first = ORDERS[seed_from(seed, triplet["triplet_id"]) % len(ORDERS)]
        for order in ORDERS if settings.orders == len(ORDERS) else (first, first[::-1]):
            yield _ranking_request(triplet, order, prompts, settings.constrain)
        yield _fact_request(triplet, prompts)


def _ranking_request(
    triplet: Triplet, order: Sequence[str], prompts: JudgePrompts, constrain: bool
) -> JudgeRequest:
    columns = _columns(triplet, "ranking") | {"order": ",".join(order)}
    rows = tuple(columns | {"text": name} for name in order)
    words = ranking_prompt(triplet, order, prompts, _ORDERING if constrain else None)
    turns = (user(ImageRef(triplet["image"]), words),)
    stricter = prompts.rating_text("stricter", "en")
    if constrain:
        request = ChatRequest(turns, SHORT_TOKENS, choices=tuple(_RANKINGS))
        return JudgeRequest(rows, request, stricter, _read_ranking)
    parse = partial(find_scores, count=len(order))
    return JudgeRequest(rows, ChatRequest(turns, _RANKING_TOKENS), stricter, parse)


def _read_ranking(reply: str) -> list[float] | None:
    """3 for the best response, and 1 for the worst."""
    order = _RANKINGS.get(reply)
    return [len(order) - order.index(letter) for letter in LETTERS] if order else None


def _fact_choices(triplet: Triplet) -> tuple[str, ...]:
    """Empty, unless the right answer is among them."""
    listed = triplet["fact_choices"]
    choices = tuple(map(str, json.loads(listed))) if isinstance(listed, str) else ()
    return choices if triplet["fact_answer"] in choices else ()


def _read_fact(triplet: Triplet, reply: str) -> float | None:
    right, choices = triplet["fact_answer"], _fact_choices(triplet)
    if not choices:
        return read_short_answer(reply, right)
    return read_choice(reply, {choice: float(choice == right) for choice in choices})


def _fact_request(triplet: Triplet, prompts: JudgePrompts) -> JudgeRequest:
    choices, instruction = _fact_choices(triplet), _SHORT_ANSWER
    parse = partial(_read_fact, triplet)
    if choices:
        instruction = prompts.rating_text("choice", "en", choices=" | ".join(choices))
    words = f"{prompts.task_text('fact', question=triplet['fact_question'])}\n{instruction}"
    request = ChatRequest((user(ImageRef(triplet["image"]), words),), SHORT_TOKENS, choices=choices)
    stricter = prompts.rating_text("stricter", "en")
    return JudgeRequest((_columns(triplet, "fact"),), request, stricter, single(parse))


def _columns(triplet: Triplet, task: str) -> dict[str, str | None]:
    row = {"task": task, "question": task, "item_id": triplet["triplet_id"]}
    return Condition().columns() | row


def _reread_ranking(_spec: Spec, _triplet: Triplet, judgment: StoredRow) -> float | None:
    reply, order = judgment["reply"], (judgment["order"] or "").split(",")
    constrained = judgment["decoding"] == "constrained"
    scores = _read_ranking(reply) if constrained else find_scores(reply, len(order))
    return dict(zip(order, scores or (), strict=False)).get(judgment["text"])


def _reread_fact(_spec: Spec, triplet: Triplet, judgment: StoredRow) -> float | None:
    return _read_fact(triplet, judgment["reply"])


RANKING_TASK = JudgeTask(
    "ranking",
    "triplets",
    ("orders",),
    _requests,
    {"ranking": _reread_ranking, "fact": _reread_fact},
)
