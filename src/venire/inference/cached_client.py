"""The base class of every model's client: the call cache, the budget, and lazy opening."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from math import fsum
from typing import Any, Generic, Self, TypeVar

from venire._util.errors import InputError, StoppedError
from venire.inference.cost import Cost
from venire.inference.runner import Call, FollowUp, Request, Service, run_calls
from venire.providers.images import Price
from venire.workspace.call_ledger import CallLedger
from venire.workspace.store import Workspace
from venire.workspace.unrecorded import refuse_unrecorded_replies

Result = TypeVar("Result")


@dataclass(frozen=True)
class PendingCall(Generic[Request]):
    """A call that a workflow needs. It becomes a priced `Call` only if it has to be sent."""

    client: "CachedClient[Request]"
    key: str  # in the cache: a hash of all that shapes the answer
    request: Request
    name: str = ""  # for messages; without one, calls are numbered
    load: Callable[[], Request] | None = None  # adds large inputs, which are not held meanwhile

    @property
    def answered(self) -> bool:
        return self.client.answered(self.key)


# A workflow's generator, or a part of one. Each step is the calls that it needs at once.
Steps = Generator[Sequence[PendingCall[Any]], None, Result]


class CachedClient(ABC, Generic[Request]):
    """A model behind the call cache and the budget. `run_workflows` sends its calls.

    In a `with` block the model is opened at most once, and only if an answer is missing.

    Attributes:
        calls: How many calls this client has been charged for.
        spent_usd: What those cost.
        has_replied: Whether the workspace is known to hold an answer of it.
    """

    def __init__(
        self, workspace: Workspace, budget_usd: float | None, retry_rejected: bool = False
    ) -> None:
        self.workspace, self.budget_usd = workspace, budget_usd
        self._retry_rejected, self.has_replied = retry_rejected, False
        self.calls, self.spent_usd = 0, 0.0
        self._service: Service[Request] | None = None
        self._exit_stack = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._service = None
        self._exit_stack.close()

    @abstractmethod
    def price(self, request: Request) -> Price:
        """The expected and the highest cost of a request. Raises InputError if it is unknown."""

    @abstractmethod
    def _connect(self) -> AbstractContextManager[Service[Request]]:
        """Open the model, and close it at the end of the block."""

    @abstractmethod
    def _no_budget_error(self) -> InputError:
        """The error for a paid model without a budget, saying where to set one."""

    @cached_property
    def ledger(self) -> CallLedger:
        return CallLedger(self.workspace, self.budget_usd, self._retry_rejected)

    def answered(self, key: str) -> bool:
        """Whether the call has a reply, or was rejected."""
        found = self.ledger.answered(key)
        self.has_replied |= found and not self.ledger.rejection(key)
        return found

    def cost_of(self, expected: Iterable[Request], at_worst: Iterable[Request]) -> Cost:
        """The cost of the requests that are expected, and of all that may be needed at worst."""
        prices = [self.price(request) for request in expected]
        worst = [self.price(request).at_most for request in at_worst]
        return Cost(
            calls=len(prices),
            calls_at_worst=len(worst),
            usd=fsum(price.expected for price in prices),
            usd_at_most=fsum(price.at_most for price in prices),
            usd_at_worst=fsum(worst),
            spent_usd=self.ledger.spent_usd,
            budget_usd=self.budget_usd,
        )

    def require_budget(self, requests: Iterable[Request]) -> None:
        """Raises InputError if a request costs money and no budget is set."""
        if any(self.price(request).at_most for request in requests) and self.budget_usd is None:
            raise self._no_budget_error()

    def spending(self) -> str:
        """A few words on the budget, for a progress bar."""
        if not (self.budget_usd and self.ledger.spent_usd):
            return ""
        return f"${self.ledger.spent_usd:,.2f} of ${self.budget_usd:,.2f} spent or reserved"

    def open(self, calls: Iterable[PendingCall[Request]]) -> None:
        """Check that these calls may be sent, and open the model if it is not open yet."""
        requests = [call.request for call in calls]
        self.require_budget(requests)
        if not self._service and any(self.price(request).at_most for request in requests):
            refuse_unrecorded_replies(self.workspace)
        self._service = self._service or self._exit_stack.enter_context(self._connect())
        # Read afresh, because other models spend from the same workspace.
        self.ledger = CallLedger(self.workspace, self.budget_usd, self._retry_rejected)

    def send(
        self,
        calls: Iterable[PendingCall[Request]],
        follow_up: Callable[[str], Iterable[PendingCall[Request]]],
    ) -> StoppedError | None:
        """As `run_calls`, once after each `open`. `follow_up` gets the answered call's key."""
        numbers = count(1)

        def priced(call: PendingCall[Request]) -> Call[Request]:
            name = call.name or f"question {next(numbers)}"
            request = call.load() if call.load else call.request  # its price may depend on that
            usd, kind = self.price(request).at_most, self._kind(request)
            return Call(call.key, call.request, usd, name, call.load, kind)

        def on_answer(call: Call[Request]) -> Iterable[Call[Request]]:
            if not self.ledger.rejection(call.key):
                self._check_answer(call)
            return map(priced, follow_up(call.key))

        try:
            return self._dispatch([priced(call) for call in calls], on_answer)
        finally:
            self.calls += self.ledger.calls_now
            self.spent_usd += self.ledger.spent_now_usd

    def _kind(self, request: Request) -> str:
        return "call"

    def _check_answer(self, call: Call[Request]) -> None:
        """Raise StoppedError if a stored answer shows that the run should not go on."""

    def _dispatch(
        self, calls: list[Call[Request]], follow_up: FollowUp[Request]
    ) -> StoppedError | None:
        assert self._service
        return run_calls(calls, follow_up, self._service, self.ledger, self.has_replied)
