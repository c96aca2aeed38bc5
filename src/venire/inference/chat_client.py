"""A chat model behind the call cache and the budget."""

import json
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

from venire._util.errors import InputError, StoppedError
from venire._util.hashing import fingerprint
from venire.inference.cached_client import CachedClient, PendingCall, Steps
from venire.inference.cost import Cost
from venire.inference.runner import Call, Service
from venire.providers.chat import ChatProvider, ChatRequest, ImageRef, Reply
from venire.providers.chat.provider import WorkspaceContext
from venire.providers.cluster import Cluster
from venire.providers.errors import LostError
from venire.providers.images import Price
from venire.providers.json_values import PARSE_ERRORS
from venire.specs.chat import ChatModel, TokenPrice
from venire.specs.registry import CHAT, provider_class
from venire.workspace.store import Workspace

_REQUESTS_PER_MINUTE = 60
_CONCURRENCY = 8
_FRAME_TOKENS = 200  # that a server may put around each turn
# Assumed for the expected price only.
_USUAL_BYTES_PER_TOKEN = 4
_USUAL_IMAGE_TOKENS = 1100
_USUAL_THINKING_TOKENS = 300


class ChatClient(CachedClient[ChatRequest]):
    """A chat model behind the call cache and the budget.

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
        super().__init__(workspace, model.budget_usd)
        self.model, self._cluster = model, cluster
        provider: type[ChatProvider] = provider_class(CHAT, model.provider)
        self._provider = provider(model, WorkspaceContext(folder, workspace, cluster))
        self.identity = self._provider.identity()  # all of the model that shapes an answer
        self.name = self._provider.name  # as a release shows it: never a local path

    def reply(self, request: ChatRequest) -> Steps[Reply]:
        """One step of a workflow: `reply = yield from chat.reply(request)`."""
        key = self.key(request)
        yield [PendingCall(self, key, request)]
        return self._read(self.ledger.reply(key))

    def has_reply(self, request: ChatRequest) -> bool:
        return self.ledger.answered(self.key(request))

    def estimate(
        self, requests: Iterable[ChatRequest], at_worst: Iterable[ChatRequest] | None = None
    ) -> Cost:
        """As `cost_of`, for the distinct requests that are not cached. By default, no retries."""
        needed, cached = self._uncached(requests)
        worst = needed if at_worst is None else self._uncached(at_worst)[0]
        return replace(self.cost_of(needed, worst), cached=cached)

    def price(self, request: ChatRequest) -> Price:
        model, parts = self.model, request.parts
        text = sum(len(part.encode()) for part in parts if isinstance(part, str))
        images = sum(isinstance(part, ImageRef) for part in parts)
        usual_in = text // _USUAL_BYTES_PER_TOKEN
        usual_in += images * min(_USUAL_IMAGE_TOKENS, model.image_tokens)
        usual_out = request.max_tokens // 2 + min(_USUAL_THINKING_TOKENS, model.output_tokens(0))
        # No token is shorter than a byte.
        most_in = text + images * model.image_tokens + len(request.turns) * _FRAME_TOKENS
        most_out, usd = model.output_tokens(request.max_tokens), self._token_price.usd
        return Price(usd(usual_in, usual_out), usd(most_in, most_out))

    @contextmanager
    def _connect(self) -> Iterator[Service[ChatRequest]]:
        model = self.model
        limited = model.remote and not model.base_url
        rate = model.requests_per_minute or (_REQUESTS_PER_MINUTE if limited else None)
        self._provider.open()
        with closing(self._provider):
            local = self._cluster.concurrency if self._cluster else 1  # known only after loading
            concurrency = (model.concurrency or _CONCURRENCY) if model.remote else local
            yield Service(self._send, self._reply_usd, concurrency, rate)

    def _no_budget_error(self) -> InputError:
        return InputError(
            f"'{self.model.model}' costs money, and there is no budget.",
            fix="Set `budget_usd` (--budget-usd) to the most that this workspace may spend.",
        )

    def _send(self, request: ChatRequest) -> bytes:
        raw = self._provider.send(request)
        try:
            body = json.loads(raw)
        except PARSE_ERRORS:
            body = None
        # A sign-in page or a gateway's error must not be kept as the model's answer.
        if not isinstance(body, dict) or body.get("error"):
            raise LostError("What came back is not a model's reply. Check the address.")
        return raw

    def _check_answer(self, call: Call[ChatRequest]) -> None:
        """The budget only holds while no call costs more than was reserved for it."""
        tokens = self._read(self.ledger.reply(call.key)).tokens if call.at_most_usd else None
        if tokens and (usd := self._token_price.usd(*tokens)) > call.at_most_usd * (1 + 1e-9):
            raise StoppedError(
                f"A call cost ${usd:.4f} ({tokens[0]:,} tokens in, {tokens[1]:,} out), and only "
                f"${call.at_most_usd:.4f} was set aside, so the budget might not hold.",
                fix="Raise `image_tokens` (--image-tokens), and run the command again.",
            )

    def key(self, request: ChatRequest) -> str:
        # Stored answers are found by this, so what goes into it can never change.
        turns = [
            [turn.role, [part if isinstance(part, str) else [part.hash] for part in turn.parts]]
            for turn in request.turns
        ]
        choices = () if self.model.remote else request.choices
        terms = self.model.output_tokens(request.max_tokens), float(request.temperature), choices
        return fingerprint("chat", self.identity, turns, terms, request.sample, request.attempt)

    def _uncached(self, requests: Iterable[ChatRequest]) -> tuple[list[ChatRequest], int]:
        """The distinct requests without a stored reply, and the number of those with one."""
        distinct = {self.key(request): request for request in requests}
        needed = [request for key, request in distinct.items() if not self.ledger.answered(key)]
        return needed, len(distinct) - len(needed)

    def _read(self, raw: bytes) -> Reply:
        try:
            return self._provider.read(json.loads(raw))
        except PARSE_ERRORS:
            return Reply("", "unreadable", "The reply is not in the provider's format.")

    def _reply_usd(self, raw: bytes) -> float | None:
        tokens = self._read(raw).tokens
        return self._token_price.usd(*tokens) if tokens else None

    @property
    def _token_price(self) -> TokenPrice:
        if self.model.remote and not self.model.price:
            raise InputError(
                f"venire does not know the price of '{self.model.model}'.",
                fix="Set `price` (--price) to the dollars for a million input and output tokens, "
                "like 0.5,3, from the provider's price list. For a server of your own: free.",
            )
        return self.model.price or TokenPrice(input=0, output=0)
