"""A chat model together with the answers that it has given."""

import json
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from math import fsum
from pathlib import Path
from typing import Self

from venire._util.errors import InputError, StoppedError
from venire._util.hashing import fingerprint
from venire._util.progress import progress
from venire.inference.call import Call
from venire.inference.runner import Service, run_calls
from venire.providers.chat.messages import ChatRequest, ImageRef, Reply
from venire.providers.cluster import Cluster
from venire.providers.errors import LostError
from venire.providers.fields import MISSHAPEN
from venire.providers.registry import chat_provider
from venire.specs.chat import ChatModel, TokenPrice
from venire.workspace.call_ledger import CallLedger
from venire.workspace.store import Workspace

_REQUESTS_PER_MINUTE = 60
_CONCURRENCY = 8
_FRAME_TOKENS = 200  # that a server may put around each turn
# Assumed for the expected price only.
_USUAL_BYTES_PER_TOKEN = 4
_USUAL_IMAGE_TOKENS = 1100
_USUAL_THINKING_TOKENS = 300


@dataclass(frozen=True)
class ChatCost:
    """The calls that some requests still need, and their price in US dollars."""

    calls: int
    cached: int
    usd: float  # expected
    usd_at_most: float
    spent_usd: float  # so far, in this workspace
    budget_usd: float | None


@dataclass(frozen=True)
class ChatResults:
    replies: list[Reply | None]  # in the order asked; None only if the run was stopped
    stopped: StoppedError | None


class ChatClient:
    """Making one calls nothing. In a `with` block the model is opened at most once, and only
    if an answer is missing.

    Args:
        folder: What a local model's folder is relative to.
        cluster: Where a local model runs, if not in this process.
    """

    def __init__(
        self,
        model: ChatModel,
        workspace: Workspace,
        folder: Path = Path(),
        cluster: Cluster | None = None,
    ) -> None:
        self.model, self.cluster = model, cluster
        self.calls, self.spent_usd = 0, 0.0  # by this object
        self._workspace = workspace
        self._provider = chat_provider(model, workspace, folder, cluster)
        self.identity = self._provider.identity()  # all of the model that shapes an answer
        self._opened: ExitStack | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._opened:
            self._opened.close()
        self._opened = None

    @property
    def name(self) -> str:
        """As released: never a local path."""
        return self._provider.name

    def stored(self, requests: Iterable[ChatRequest]) -> list[Reply | None]:
        """The answers that are there already."""
        return self._replies(map(self._key, requests), self._account())

    def estimate(self, requests: Iterable[ChatRequest]) -> ChatCost:
        account = self._account()
        distinct = {self._key(request): request for request in requests}
        needed = [request for key, request in distinct.items() if not account.answered(key)]
        return ChatCost(
            calls=len(needed),
            cached=len(distinct) - len(needed),
            usd=fsum(map(self._expected, needed)),
            usd_at_most=fsum(map(self._at_most, needed)),
            spent_usd=account.spent_usd,
            budget_usd=self.model.budget_usd,
        )

    def ask(self, requests: Sequence[ChatRequest], label: str = "Asking the model") -> ChatResults:
        """Get the missing answers. If the service or the budget stops that, the rest is kept."""
        account = self._account()
        keys = [self._key(request) for request in requests]
        calls = {
            key: Call(key, request, self._at_most(request), f"question {number}")
            for number, (key, request) in enumerate(zip(keys, requests, strict=True), 1)
            if not account.answered(key)
        }
        try:
            stopped = self._run(list(calls.values()), account, label) if calls else None
        except StoppedError as error:
            stopped = error
        finally:
            self.calls += account.calls_now
            self.spent_usd += account.spent_now_usd
        return ChatResults(self._replies(keys, account), stopped)

    def _run(
        self, calls: list[Call[ChatRequest]], account: CallLedger, label: str
    ) -> StoppedError | None:
        model = self.model
        if model.budget_usd is None and any(call.at_most_usd for call in calls):
            raise InputError(
                f"'{model.model}' costs money, and there is no budget.",
                fix="Set `budget_usd` (--budget-usd) to the most that this workspace may spend.",
            )
        if not self._opened:
            self._provider.open()
            self._opened = ExitStack()
            self._opened.callback(self._provider.close)
        limited = model.remote and not model.base_url
        rate = model.requests_per_minute or (_REQUESTS_PER_MINUTE if limited else None)
        local = self.cluster.concurrency if self.cluster else 1
        concurrency = (model.concurrency or _CONCURRENCY) if model.remote else local
        with progress(label, len(calls)) as advance:

            def answered(call: Call[ChatRequest]) -> tuple[()]:
                if call.at_most_usd:
                    self._check_bound(call, account.reply(call.key))
                advance(1, f"${account.spent_usd:,.2f} spent" if call.at_most_usd else "")
                return ()

            service = Service(self._send, self._cost, concurrency, rate)
            return run_calls(calls, answered, service, account)

    def _send(self, request: ChatRequest) -> bytes:
        raw = self._provider.send(request)
        try:
            body = json.loads(raw)
        except MISSHAPEN:
            body = None
        # A sign-in page or a gateway's excuse must not be kept as the model's answer.
        if not isinstance(body, dict) or body.get("error"):
            raise LostError("What came back is not a model's reply. Check the address.")
        return raw

    def _check_bound(self, call: Call[ChatRequest], raw: bytes) -> None:
        """The budget only holds while no call costs more than was set aside for it."""
        tokens = self._read(raw).tokens
        if tokens and (usd := self._price.usd(*tokens)) > call.at_most_usd * (1 + 1e-9):
            raise StoppedError(
                f"A call cost ${usd:.4f} ({tokens[0]:,} tokens in, {tokens[1]:,} out), and only "
                f"${call.at_most_usd:.4f} was set aside, so the budget might not hold.",
                fix="Raise `image_tokens` (--image-tokens), and run the command again.",
            )

    def _account(self) -> CallLedger:
        # Read afresh each time, because other models spend from the same workspace.
        return CallLedger(self._workspace, self.model.budget_usd)

    def _key(self, request: ChatRequest) -> str:
        # Stored answers are found by this, so what goes into it can never change.
        turns = [
            [turn.role, [part if isinstance(part, str) else [part.hash] for part in turn.parts]]
            for turn in request.turns
        ]
        choices = () if self.model.remote else request.choices
        terms = self.model.output_tokens(request.max_tokens), float(request.temperature), choices
        return fingerprint("chat", self.identity, turns, terms, request.sample, request.attempt)

    def _replies(self, keys: Iterable[str], account: CallLedger) -> list[Reply | None]:
        return [self._read(account.reply(key)) if account.answered(key) else None for key in keys]

    def _read(self, raw: bytes) -> Reply:
        try:
            return self._provider.read(json.loads(raw))
        except MISSHAPEN:
            return Reply("", "unreadable", "The reply is not in the provider's format.")

    def _cost(self, raw: bytes) -> float | None:
        tokens = self._read(raw).tokens
        return self._price.usd(*tokens) if tokens else None

    @property
    def _price(self) -> TokenPrice:
        if self.model.remote and not self.model.price:
            raise InputError(
                f"venire does not know the price of '{self.model.model}'.",
                fix="Set `price` (--price) to the dollars for a million input and output tokens, "
                "like 0.5,3, from the provider's price list. For a server of your own: free.",
            )
        return self.model.price or TokenPrice(input=0, output=0)

    def _expected(self, request: ChatRequest) -> float:
        text, images = _sizes(request)
        image_tokens = min(_USUAL_IMAGE_TOKENS, self.model.image_tokens)
        thinking = min(_USUAL_THINKING_TOKENS, self.model.output_tokens(0))
        sent = text // _USUAL_BYTES_PER_TOKEN + images * image_tokens
        return self._price.usd(sent, request.max_tokens // 2 + thinking)

    def _at_most(self, request: ChatRequest) -> float:
        """No token is shorter than a byte."""
        text, images = _sizes(request)
        sent = text + images * self.model.image_tokens + len(request.turns) * _FRAME_TOKENS
        return self._price.usd(sent, self.model.output_tokens(request.max_tokens))


def _sizes(request: ChatRequest) -> tuple[int, int]:
    """The bytes of text, and the number of images."""
    parts = request.parts
    text = sum(len(part.encode()) for part in parts if isinstance(part, str))
    return text, sum(isinstance(part, ImageRef) for part in parts)
