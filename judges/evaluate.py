"""Runs a judge: estimates the cost, sends the uncached requests, and records the judgments."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from venire._util.errors import InputError, StoppedError, did_you_mean
from venire._util.hashing import fingerprint
from venire._util.text import pluralize
from venire.inference.chat_client import ChatClient
from venire.inference.cost import over_budget_note
from venire.inference.workflow import Workflow, run_workflows
from venire.judges.from_base import resume_from_base
from venire.judges.judge_result import JudgePlan, JudgeResult
from venire.judges.options import JudgeSettings, read_options
from venire.judges.prompts import load_prompts
from venire.judges.recording import count_outcomes, record_judgments
from venire.judges.requests import AttemptState
from venire.judges.selection import Selection, select_requests
from venire.providers.cluster import ray_cluster
from venire.study.eval_target import EvalTarget


def run_judge(target: EvalTarget, model: str, options: Mapping[str, Any]) -> JudgeResult:
    """Run a judge. If a service or the budget stops it, record the rest and raise StoppedError."""
    chat_model, settings = read_options(model, options)
    pools = target.study.spec.pools
    if settings.origin and pools and settings.origin not in pools:
        fix = f"Name the pool of the model's developer. {did_you_mean(settings.origin, pools)}"
        raise InputError(f"Unknown pool '{settings.origin}'.", "--origin", fix)
    prompts = load_prompts(settings.prompts)
    selection = select_requests(target, prompts, settings)
    states = [AttemptState(request) for request in selection.requests]
    with (
        ray_cluster(settings.ray) as cluster,
        ChatClient(chat_model, target.workspace, cluster=cluster) as chat,
    ):
        terms = settings.temperature, settings.constrain, chat_model.output_tokens(0)
        setup = fingerprint(chat.identity, terms, prompts.model_dump())[:16]
        resume_from_base(target, states, chat, setup)
        workflows = [Workflow.start(state.steps(chat, settings.attempts)) for state in states]
        plan = _plan(chat, selection, states, settings)
        if on_plan := options.get("on_plan"):
            on_plan(plan)
        if settings.dry_run:
            return JudgeResult(plan, target.workspace.root)
        stopped = run_workflows(workflows, [chat], "Judging")

    answered = [one for one in states if one.reply]
    notes = record_judgments(target, answered, chat, plan.judge, settings.origin, setup)
    if stopped:
        done = sum(not one.is_open(settings.attempts) for one in states)
        kept = f"{done:,} of {pluralize(len(states), 'question')} are answered and kept."
        raise StoppedError(f"{stopped.what} {kept}" if done else stopped.what, *stopped.args[1:])
    notes += [*_advice(answered), *(cluster.notes() if cluster else ())]
    root, tallies = target.workspace.root, count_outcomes(answered)
    return JudgeResult(plan, root, chat.calls, chat.spent_usd, tallies, tuple(notes))


def _plan(
    chat: ChatClient, selection: Selection, states: Sequence[AttemptState], settings: JudgeSettings
) -> JudgePlan:
    left = [one for one in states if one.is_open(settings.attempts)]
    cached = (one.request.attempt(n) for one in states for n in range(one.inherited, one.attempts))
    upcoming = (one.request.attempt(one.attempts) for one in left)
    at_worst = (
        one.request.attempt(number)
        for one in left
        # A constrained answer is always readable.
        for number in range(one.attempts, 1 if one.request.prompt.choices else settings.attempts)
    )
    cost = chat.estimate([*cached, *upcoming], at_worst)
    cost = replace(cost, cached=(cost.cached or 0) + sum(one.inherited for one in states))
    then = "The run stops there, and can go on later."
    notes = [*selection.notes, *over_budget_note(cost, "it all", then)]
    if any(request.prompt.choices for request in selection.requests):
        notes.append("The model is held to the allowed answers. --no-constrain lets it write.")
    conditions = tuple(dict.fromkeys(str(one.rows[0]["condition"]) for one in selection.requests))
    judge, worst = settings.name or chat.name, (cost.calls_at_worst, cost.usd_at_worst)
    return JudgePlan(judge, selection.judged, conditions, cost, *worst, tuple(notes))


def _advice(answered: Sequence[AttemptState]) -> list[str]:
    notes = []
    if truncated := sum(one.outcome == "truncated" for one in answered):
        replies = pluralize(truncated, "reply", "replies")
        notes.append(f"{replies} ran out of tokens: see --thinking-tokens.")
    if unread := next((one.reply for one in answered if one.outcome == "unreadable"), None):
        excerpt = " ".join((unread.text or unread.detail).split())[:80]
        notes.append(f"An unreadable reply, for example: {excerpt!r}")
    return notes
