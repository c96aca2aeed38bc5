"""Runs a judge: estimates the cost, sends the uncached requests, and records the judgments."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

from venire._util.errors import InputError, StoppedError, did_you_mean
from venire._util.hashing import fingerprint
from venire._util.text import pluralize
from venire.inference.chat_client import ChatClient
from venire.inference.cost import over_budget_note
from venire.inference.workflow import Workflow, run_workflows
from venire.judges.from_base import check_baseline_setup, resume_from_base
from venire.judges.from_neighbours import resume_from_neighbours
from venire.judges.judge_result import JudgePlan, JudgeResult
from venire.judges.options import FUNCTION, JudgeSettings, read_options
from venire.judges.recording import count_outcomes, record_judgments
from venire.judges.requests import AttemptState, with_more_room
from venire.judges.run_notes import run_notes
from venire.judges.selection import Selection, select_requests
from venire.providers.chat import ChatRequest, ImageRef
from venire.providers.cluster import ray_cluster
from venire.study.eval_target import OWN_RUN, EvalTarget
from venire.workspace.dry_run import dry_run_of


def run_judge(
    target: EvalTarget, model: str | Callable[[Any], Any], options: Mapping[str, Any]
) -> JudgeResult:
    """Run a judge. If a service or the budget stops it, record the rest and raise StoppedError."""
    function = model if callable(model) else None
    if function and not options.get("name"):
        fix = "Pass name='my-judge'. Its answers are cached under that name."
        raise InputError("A function needs a name.", fix=fix)
    named = f"{FUNCTION}/{options['name']}" if function else str(model)
    chat_model, settings = read_options(named, options)
    pools = target.study.spec.pools
    if settings.origin and pools and settings.origin not in pools:
        fix = f"Name the pool of the model's developer. {did_you_mean(settings.origin, pools)}"
        raise InputError(f"Unknown pool '{settings.origin}'.", "--origin", fix)
    selection = select_requests(target, settings, chat_model.provider)
    states = [AttemptState(request) for request in selection.requests]
    only_plans = settings.dry_run and chat_model.remote  # so it keeps no reply of a neighbour
    with (
        ray_cluster(settings.ray) as cluster,
        (dry_run_of if only_plans else nullcontext)(target.workspace) as workspace,
        ChatClient(
            chat_model,
            workspace,
            cluster=cluster,
            function=function,
            retry_rejected=settings.retry_rejected,
        ) as chat,
    ):
        setup = _setup(chat, selection, settings)
        resume_from_base(target, states, chat, setup)
        workflows = [Workflow.start(state.steps(chat, settings.attempts)) for state in states]
        reused = resume_from_neighbours(target.neighbours, workflows, chat)
        plan = _plan(target, chat, selection, states, settings)
        plan = replace(plan, notes=(*reused, *plan.notes))
        check_baseline_setup(target, plan.judge, chat, setup)
        if on_plan := options.get("on_plan"):
            on_plan(plan)
        if settings.dry_run:
            return JudgeResult(plan, target.workspace.root)
        stopped = run_workflows(workflows, [chat], "Judging")

    answered = [one for one in states if one.reply]
    if function:
        _refuse_index_votes(answered)
    notes = record_judgments(target, answered, chat, plan.judge, settings.origin, setup)
    if stopped:
        done = sum(not one.is_open(settings.attempts) for one in states)
        kept = f"{done:,} of {pluralize(len(states), 'question')} are answered and kept."
        raise StoppedError(f"{stopped.what} {kept}" if done else stopped.what, *stopped.args[1:])
    notes += [*run_notes(answered, chat, function), *(cluster.notes() if cluster else ())]
    root, tallies = target.workspace.root, count_outcomes(answered)
    return JudgeResult(plan, root, chat.calls, chat.spent_usd, tallies, tuple(notes))


def _refuse_index_votes(answered: Sequence[AttemptState]) -> None:
    """A function that counts from 0 means the second output by 1, which is read as the first."""
    for one in answered:
        vote = one.request.rows[0]["task"] == "rating" and one.request.rows[0].get("order")
        if vote and one.reply and one.reply.text == "0":
            raise InputError(
                "The function returned 0 for a comparison, so it is unclear what its 1 means.",
                one.request.item_id,
                "Return 'first', 'second' or 'tie', and pass another `revision`.",
            )


def _setup(chat: ChatClient, selection: Selection, settings: JudgeSettings) -> str:
    """A hash of the model, its settings and the wording. Stored judgments are found by it."""
    terms = chat.model.temperature, settings.constrain, chat.model.output_tokens(0)
    wording = selection.prompts.model_dump(exclude=None if selection.prompts.ends else {"ends"})
    template = [selection.template.content.model_dump()] if selection.template else []
    return fingerprint(chat.identity, terms, wording, *template)[:16]


def _plan(
    target: EvalTarget,
    chat: ChatClient,
    selection: Selection,
    states: Sequence[AttemptState],
    settings: JudgeSettings,
) -> JudgePlan:
    left = [one for one in states if one.is_open(settings.attempts)]
    cached = (request for one in states for request in one.asked)
    upcoming = (one.next_attempt(chat) for one in left)
    at_worst = (request for one in left for request in _at_worst(one, chat, settings.attempts))
    cost = chat.estimate([*cached, *upcoming], at_worst)
    inherited = sum(one.attempts - len(one.asked) for one in states)
    cost = replace(cost, cached=(cost.cached or 0) + inherited)
    then = "The run stops there, and can go on later."
    notes = [*selection.notes, *over_budget_note(cost, "it all", then)]
    if any(request.prompt.choices for request in selection.requests):
        notes.append("The model is held to the allowed answers. --no-constrain lets it write.")
    conditions = tuple(dict.fromkeys(str(one.rows[0]["condition"]) for one in selection.requests))
    template = f"+{selection.template.name}" if selection.template else ""
    judge = settings.name or chat.name + template
    if judge in target.baselines:
        notes.append(
            f"The release has a baseline of this name. An audit calls this run '{judge}{OWN_RUN}'."
        )
    worst = cost.calls_at_worst, cost.usd_at_worst
    example = _rendered(states[0].request.prompt) if settings.dry_run and states else ""
    return JudgePlan(judge, selection.judged, conditions, cost, *worst, tuple(notes), example)


def _at_worst(state: AttemptState, chat: ChatClient, attempts: int) -> Iterator[ChatRequest]:
    """The attempts that are left, each at its greatest length."""
    request = state.next_attempt(chat)
    yield request
    # A constrained answer is always readable.
    for number in range(state.attempts + 1, 0 if request.choices else attempts):
        tokens = with_more_room(request, chat).max_tokens
        yield (request := replace(state.request.reworded(number), max_tokens=tokens))


def _rendered(request: ChatRequest) -> str:
    def shown(part: str | ImageRef) -> str:
        return part if isinstance(part, str) else f"[image {part.hash[:12]}]"

    return "\n".join(f"--- {t.role}\n" + "\n".join(map(shown, t.parts)) for t in request.turns)
