"""A study's judge requests as a task for Inspect. Its log holds rows that `audit` reads."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from math import nan
from typing import Any

from inspect_ai import Task
from inspect_ai.dataset import Sample
from inspect_ai.model import (
    ChatMessage,
    ChatMessageAssistant,
    ChatMessageSystem,
    ChatMessageUser,
    Content,
    ContentImage,
    ContentText,
    GenerateConfig,
    ModelOutput,
)
from inspect_ai.scorer import Score, Scorer, Target, mean, scorer
from inspect_ai.solver import Generate, Solver, TaskState, solver

from venire._util.images import data_url
from venire.inference.rejections import MAX_SHARE
from venire.judges.options import read_task_options
from venire.judges.requests import AttemptState
from venire.judges.selection import select_requests
from venire.providers.chat import ChatRequest, ImageRef, Reply
from venire.providers.chat.messages import text_reply
from venire.readers.inspect_log import ROWS
from venire.specs.chat import THINKING_TOKENS
from venire.study.eval_target import EvalTarget

_MESSAGES: dict[str, Callable[..., ChatMessage]] = {
    "system": ChatMessageSystem,
    "user": ChatMessageUser,
    "assistant": ChatMessageAssistant,
}


def as_inspect_task(target: EvalTarget, options: Mapping[str, Any]) -> Task:
    settings, spec = read_task_options(options), target.study.spec
    requests = select_requests(target, settings, "").requests
    address = cache(lambda image: data_url(target.workspace.get(image)))

    def messages(request: ChatRequest) -> list[ChatMessage]:
        return [_MESSAGES[turn.role](content=content(turn.parts)) for turn in request.turns]

    def content(parts: Sequence[str | ImageRef]) -> str | list[Content]:
        if all(isinstance(part, str) for part in parts):
            return "\n".join(map(str, parts))
        return [
            ContentText(text=part)
            if isinstance(part, str)
            else ContentImage(image=address(part.hash))
            for part in parts
        ]

    by_id = {f"{one.item_id}/{n}": one for n, one in enumerate(requests, 1)}

    def ask() -> Solver:
        """As `venire judge` does: again after an unreadable reply, or one that was cut short."""

        async def solve(state: TaskState, generate: Generate) -> TaskState:
            request = by_id[str(state.sample_id)]
            prompt, tokens = request.prompt, request.prompt.max_tokens + THINKING_TOKENS
            attempt = AttemptState(request)
            while attempt.is_open(settings.attempts):
                state.messages = messages(prompt)
                state = await generate(state, max_tokens=tokens)
                attempt.receive(_as_reply(state.output))
                attempt.attempts += 1
                if attempt.outcome == "truncated":
                    tokens *= 2
                else:
                    prompt = request.reworded(attempt.attempts)
            return state

        return solve

    def usable() -> Scorer:
        """1 for a reply that could be read. How good the answers are is for `venire audit`."""

        async def score(state: TaskState, _: Target) -> Score:
            request = by_id[str(state.sample_id)]
            attempt = AttemptState(request)
            attempt.receive(_as_reply(state.output))
            outcome, values = attempt.outcome, attempt.values
            rows = []
            for row, value in zip(request.rows, values or [nan] * len(request.rows), strict=True):
                question = (
                    spec.questions.get(str(row["question"])) if row["task"] == "rating" else None
                )
                answer = question.names.get(value, value) if question else value
                rows.append({**row, "value": answer if values else None, "outcome": outcome})
            return Score(value=int(outcome == "ok"), metadata={ROWS: rows})

        return score

    samples = [
        Sample(messages(one.prompt), id=key, metadata={ROWS: [dict(row) for row in one.rows]})
        for key, one in by_id.items()
    ]
    return Task(
        samples,
        solver=solver(ask)(),
        scorer=scorer(metrics=[mean()])(usable)(),
        config=GenerateConfig(temperature=0),
        fail_on_error=MAX_SHARE,  # so that one rejected input does not end the run
        name=spec.name,
        version=spec.version,
    )


def _as_reply(output: ModelOutput) -> Reply:
    stop = output.stop_reason if output.choices else "unknown"
    if stop in ("content_filter", "model_length"):
        return Reply("", "refused" if stop == "content_filter" else "rejected")
    return text_reply(output.completion, stop == "max_tokens")
