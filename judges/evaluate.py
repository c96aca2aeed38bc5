"""Run a judge: say what it will cost, ask what is missing, and record the judgments."""

from collections.abc import Sequence

from venire._util.errors import InputError, StoppedError, did_you_mean
from venire._util.hashing import fingerprint
from venire._util.text import pluralize
from venire.inference.chat_client import ChatClient
from venire.judges.judge_result import JudgePlan, JudgeResult, Tally
from venire.judges.options import JudgeOptions, Settings, read_options
from venire.judges.prompts import load_prompts
from venire.judges.recording import record, tallies
from venire.judges.requests import AttemptState, advance
from venire.judges.selection import Selection, select_requests
from venire.providers.chat import ChatRequest, Reply
from venire.providers.cluster import ray_cluster
from venire.study.eval_target import EvalTarget

__all__ = ["JudgeOptions", "JudgeResult", "run_judge"]


def run_judge(subject: EvalTarget, model: str, options: JudgeOptions) -> JudgeResult:
    """Raises a StoppedError if a service or the budget stops it, with all so far recorded."""
    chat_model, settings = read_options(model, options)
    pools = subject.study.spec.pools
    if settings.origin and pools and settings.origin not in pools:
        fix = f"Name the pool of the model's developer. {did_you_mean(settings.origin, pools)}"
        raise InputError(f"Unknown pool '{settings.origin}'.", "--origin", fix)
    prompts = load_prompts(settings.prompts)
    scope = select_requests(subject, prompts, settings)
    standings = [AttemptState(cell) for cell in scope.requests]
    with (
        ray_cluster(settings.ray) as cluster,
        ChatClient(chat_model, subject.workspace, cluster=cluster) as chat,
    ):
        advance(standings, settings.attempts, chat.stored)
        plan = _plan(chat, scope, standings, settings)
        if on_plan := options.get("on_plan"):
            on_plan(plan)
        if settings.dry_run:
            return JudgeResult(plan, subject.workspace.root)
        stopped = _ask(chat, standings, settings.attempts)

    answered = [one for one in standings if one.reply]
    terms = settings.temperature, settings.constrain, chat_model.output_tokens(0)
    setup = fingerprint(chat.identity, terms, prompts.model_dump())[:16]
    notes = record(subject, answered, plan.judge, settings.origin, setup) if answered else []
    if stopped:
        done = sum(not one.is_open(settings.attempts) for one in standings)
        kept = f"{done:,} of {pluralize(len(standings), 'question')} are answered and kept."
        raise StoppedError(f"{stopped.what} {kept}" if done else stopped.what, *stopped.args[1:])
    found = tallies(answered)
    notes += [*_advice(found, answered), *(cluster.notes() if cluster else ())]
    return JudgeResult(
        plan, subject.workspace.root, chat.calls, chat.spent_usd, found, tuple(notes)
    )


def _plan(
    chat: ChatClient, scope: Selection, standings: Sequence[AttemptState], settings: Settings
) -> JudgePlan:
    left = [one for one in standings if one.is_open(settings.attempts)]
    had = (one.cell.attempt(n) for one in standings for n in range(one.attempts))
    cost = chat.estimate([*had, *(one.cell.attempt(one.attempts) for one in left)])
    worst = chat.estimate(
        one.cell.attempt(number)
        for one in left
        # A constrained answer is always readable.
        for number in range(one.attempts, 1 if one.cell.prompt.choices else settings.attempts)
    )
    notes = list(scope.notes)
    if cost.budget_usd is not None and cost.usd and cost.spent_usd + cost.usd > cost.budget_usd:
        notes.append("The budget may not cover it all. The run stops there, and can go on later.")
    if any(cell.prompt.choices for cell in scope.requests):
        notes.append("The model is held to the allowed answers. --no-constrain lets it write.")
    conditions = tuple(dict.fromkeys(str(cell.rows[0]["condition"]) for cell in scope.requests))
    judge = settings.name or chat.name
    return JudgePlan(
        judge, scope.judged, conditions, cost, worst.calls, worst.usd_at_most, tuple(notes)
    )


def _ask(chat: ChatClient, standings: Sequence[AttemptState], attempts: int) -> StoppedError | None:
    stopped: StoppedError | None = None

    def ask(requests: list[ChatRequest]) -> list[Reply | None]:
        nonlocal stopped
        if stopped:
            return chat.stored(requests)
        again = all(request.attempt for request in requests)
        answers = chat.ask(requests, "Asking more strictly" if again else "Judging")
        stopped = answers.stopped
        return answers.replies

    advance(standings, attempts, ask)
    return stopped


def _advice(found: Sequence[Tally], answered: Sequence[AttemptState]) -> list[str]:
    notes = []
    if cut := sum(tally.lost.get("truncated", 0) for tally in found):
        notes.append(
            f"{pluralize(cut, 'reply', 'replies')} ran out of tokens: see --thinking-tokens."
        )
    if unread := next((one.reply for one in answered if one.outcome == "unreadable"), None):
        said = " ".join((unread.text or unread.detail).split())[:80]
        notes.append(f"An unreadable reply, for example: {said!r}")
    return notes
