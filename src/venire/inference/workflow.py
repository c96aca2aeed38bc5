"""The driver of all model calls.

A workflow is a generator that yields the calls that it needs next, and is resumed once all of them
have an answer in the cache. It keeps no state on disk: a later run gets as far by replaying it.

    def describe(chat: ChatClient, image: ImageRef) -> Steps[str]:
        reply = yield from chat.reply(ChatRequest((user(image, "Describe it."),)))
        return reply.text

    workflows = [Workflow.start(describe(chat, image)) for image in images]  # sends nothing
    with chat:
        stopped = run_workflows(workflows, [chat], "Describing")
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Generic, Self

from venire._util.errors import StoppedError
from venire._util.progress import progress
from venire.inference.cached_client import CachedClient, PendingCall, Result, Steps

_GROUP_SIZE = 32  # workflows that take turns between models, so that a stop leaves few half done


@dataclass(eq=False)
class Workflow(Generic[Result]):
    """A generator of model calls, and how far it has come."""

    _steps: Steps[Result]
    waiting: Sequence[PendingCall[Any]] = ()  # unanswered calls; none once it has ended
    result: Result | None = None  # what the generator returned
    steps_answered: int = 0

    @classmethod
    def start(cls, steps: Steps[Result]) -> Self:
        """Run `steps` as far as the cached answers go. Nothing is sent."""
        workflow = cls(steps)
        workflow._take_step()
        workflow.replay_cached()
        return workflow

    def replay_cached(self) -> None:
        """Go on to the first step that lacks an answer, or to the end."""
        while self.waiting:
            self.waiting = [call for call in self.waiting if not call.answered]
            if self.waiting:
                return
            self.steps_answered += 1
            self._take_step()

    def calls_to(self, client: CachedClient[Any]) -> list[PendingCall[Any]]:
        return [call for call in self.waiting if call.client is client]

    def _take_step(self) -> None:
        try:
            while not self.waiting:
                self.waiting = next(self._steps)
        except StopIteration as end:
            self.result = end.value


def run_workflows(
    workflows: Sequence[Workflow[Any]], clients: Sequence[CachedClient[Any]], label: str
) -> StoppedError | None:
    """Send the calls that the workflows wait for, and their follow-ups, until all have ended.

    Follow-ups go before the calls of later workflows, so that a stop leaves little half done. One
    model is called at a time, because all spend from the same budget.

    Args:
        workflows: In the order in which they should finish.
        clients: Every model that they call. Where several are waited for, the earliest goes first.
            Each is opened when it is first needed, and the caller closes it.
        label: Of the progress bar.

    Returns:
        Why a service or the budget stopped the run, if one did. Either way, every workflow has
        gone as far as the stored answers allow.

    Raises:
        InputError: A model has no known price, costs money and has no budget, or cannot be opened.
    """
    size = _GROUP_SIZE if len(clients) > 1 else len(workflows) or 1
    stopped = None
    for start in range(0, len(workflows), size):
        group = workflows[start : start + size]
        while not stopped and (client := _next_client(group, clients)):
            try:
                stopped = _send(client, group, label, start, len(workflows))
            except StoppedError as error:
                stopped = error
    for workflow in workflows:
        workflow.replay_cached()
    return stopped


def _next_client(
    group: Sequence[Workflow[Any]], clients: Sequence[CachedClient[Any]]
) -> CachedClient[Any] | None:
    for workflow in group:
        workflow.replay_cached()
    return next((one for one in clients if any(w.calls_to(one) for w in group)), None)


def _send(
    client: CachedClient[Any], group: Sequence[Workflow[Any]], label: str, done: int, total: int
) -> StoppedError | None:
    """Send the calls that a group waits for from one model, and their follow-ups to it."""
    waiters: dict[str, list[Workflow[Any]]] = defaultdict(list)  # several may need the same call

    def calls_of(workflow: Workflow[Any]) -> list[PendingCall[Any]]:
        calls = workflow.calls_to(client)
        for call in calls:
            waiters[call.key].append(workflow)
        return calls

    calls = [call for workflow in group for call in calls_of(workflow)]
    client.open(calls)  # before the bar, since a download shows its own
    with progress(label, total) as advance:

        def follow_up(key: str) -> list[PendingCall[Any]]:
            resumed = [one for one in dict.fromkeys(waiters.pop(key, ())) if one.waiting]
            for workflow in resumed:
                workflow.replay_cached()
            advance(sum(not workflow.waiting for workflow in resumed), client.spending())
            return [call for workflow in resumed for call in calls_of(workflow)]

        advance(done + sum(not workflow.waiting for workflow in group), client.spending())
        return client.send(calls, follow_up)
