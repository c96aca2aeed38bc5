"""A chat model behind the call cache and the budget."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from venire._util.errors import InputError, StoppedError
from venire._util.hashing import fingerprint
from venire.inference.cached_client import CachedClient, PendingCall, Steps
from venire.inference.cost import Cost
from venire.inference.runner import Call, Service
from venire.providers.chat import ChatProvider, ChatRequest, ImageRef, Reply
from venire.providers.chat.provider import WorkspaceContext
from venire.providers.cluster import Cluster
from venire.providers.errors import LostError, RejectedError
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

_NO_TEMPERATURE = "venire_sent_no_temperature"  # the one key that is added to a stored reply
_MORE_IMAGE_TOKENS = "Raise `image_tokens` (--image-tokens), and run the command again."
_CAP_THINKING = (
    "The server let the model think beyond the token limit. Switch its thinking off or cap it in "
    '`extra_body`, like {"enable_thinking": false}, or raise `thinking_tokens`.'
)


class ChatClient(CachedClient[ChatRequest]):
    """A chat model behind the call cache and the budget.

    Args:
        folder: What a local model's folder is relative to.
        cluster: Where a local model runs, if not in this process.
        function: The model itself, for the provider `python`.
        retry_rejected: Whether calls that the service has rejected before are sent again.
    """

    def __init__(
        self,
        model: ChatModel,
        workspace: Workspace,
        folder: Path = Path(),
        cluster: Cluster | None = None,
        *,
        function: Callable[[Any], Any] | None = None,
        retry_rejected: bool = False,
    ) -> None:
        super().__init__(workspace, model.budget_usd, retry_rejected)
        self._takes_temperature = True
        self.model, self._cluster = model, cluster
        provider: type[ChatProvider] = provider_class(CHAT, model.provider)
        self._provider = provider(model, WorkspaceContext(folder, workspace, cluster, function))
        self.identity = self._provider.identity()  # all of the model that shapes an answer
        self.name = self._provider.name  # as a release shows it: never a local path

    def reply(self, request: ChatRequest, name: str = "") -> Steps[Reply]:
        """One step of a workflow: `reply = yield from chat.reply(request)`. `name` is its item."""
        key = self.key(request)
        yield [PendingCall(self, key, request, name)]
        if rejection := self.ledger.rejection(key):
            return Reply("", "refused" if rejection.moderated else "rejected", rejection.reason)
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
        model, (text, images), usual_in = self.model, _size(request), self._usual_input(request)
        usual_out = request.max_tokens // 2 + min(_USUAL_THINKING_TOKENS, model.output_tokens(0))
        # No token is shorter than a byte.
        most_in = text + images * model.image_tokens + len(request.turns) * _FRAME_TOKENS
        most_out, usd = model.output_tokens(request.max_tokens), self._token_price.usd
        return Price(usd(usual_in, usual_out), usd(most_in, most_out))

    def may_be_cut(self, request: ChatRequest, reply: Reply) -> bool:
        """Whether the server counted so few input tokens that it seems to have dropped some."""
        if not (self.model.base_url and reply.tokens):
            return False
        words = (word for part in request.parts if isinstance(part, str) for word in part.split())
        counted, usual = reply.tokens[0], self._usual_input(request)
        return counted <= (reply.context_tokens or 0) < usual or counted < sum(1 for _ in words) / 2

    def _usual_input(self, request: ChatRequest) -> int:
        text, images = _size(request)
        each = min(_USUAL_IMAGE_TOKENS, self.model.image_tokens)
        return text // _USUAL_BYTES_PER_TOKEN + images * each

    @contextmanager
    def _connect(self) -> Iterator[Service[ChatRequest]]:
        model = self.model
        limited = model.remote and not model.base_url
        rate = model.requests_per_minute or (_REQUESTS_PER_MINUTE if limited else None)
        self._provider.open()
        with closing(self._provider):
            local = self._cluster.concurrency if self._cluster else 1  # known only after loading
            concurrency = model.concurrency or (_CONCURRENCY if model.remote else local)
            yield Service(self._send, self._reply_usd, concurrency, rate)

    def _no_budget_error(self) -> InputError:
        return InputError(
            f"'{self.model.model}' costs money, and there is no budget.",
            fix="Set `budget_usd` (--budget-usd) to the most that this workspace may spend.",
        )

    def _send(self, request: ChatRequest) -> bytes:
        wanted = self._temperature(request)
        sent = wanted if wanted or self._takes_temperature else None
        try:
            raw = self._provider.send(replace(request, temperature=sent))
        except RejectedError as error:
            # Only the default is given up: another temperature is the user's own choice.
            if sent != 0 or error.cause or "temperature" not in error.reason.lower():
                raise
            raw, sent = self._provider.send(replace(request, temperature=None)), None
            self._takes_temperature = False  # only now: the error may just have quoted the item
        try:
            body = json.loads(raw)
        except PARSE_ERRORS:
            body = None
        # A sign-in page or a gateway's error must not be kept as the model's answer.
        if not isinstance(body, dict) or body.get("error"):
            raise LostError("What came back is not a model's reply. Check the address.")
        return raw if sent == wanted else json.dumps(body | {_NO_TEMPERATURE: True}).encode()

    def _temperature(self, request: ChatRequest) -> float | None:
        temperature = request.temperature or self.model.temperature
        return None if temperature is None else float(temperature)

    def _check_answer(self, call: Call[ChatRequest]) -> None:
        """The budget only holds while no call costs more than was reserved for it."""
        tokens = self._read(self.ledger.reply(call.key)).tokens if call.at_most_usd else None
        if tokens and (usd := self._token_price.usd(*tokens)) > call.at_most_usd * (1 + 1e-9):
            overran = tokens[1] > self.model.output_tokens(call.request.max_tokens)
            raise StoppedError(
                f"A call cost ${usd:.4f} ({tokens[0]:,} tokens in, {tokens[1]:,} out), and only "
                f"${call.at_most_usd:.4f} was set aside, so the budget might not hold.",
                fix=_CAP_THINKING if overran else _MORE_IMAGE_TOKENS,
            )

    def key(self, request: ChatRequest) -> str:
        # Stored answers are found by this, so what goes into it can never change.
        turns: list[object] = [
            [turn.role, [part if isinstance(part, str) else [part.hash] for part in turn.parts]]
            for turn in request.turns
        ]
        choices = () if self.model.remote else request.choices
        terms = self.model.output_tokens(request.max_tokens), self._temperature(request), choices
        turns += [[name, str(value)] for name, value in request.fields]
        return fingerprint("chat", self.identity, turns, terms, request.sample, request.attempt)

    def _uncached(self, requests: Iterable[ChatRequest]) -> tuple[list[ChatRequest], int]:
        """The distinct requests without a stored reply, and the number of those with one."""
        distinct = {self.key(request): request for request in requests}
        needed = [request for key, request in distinct.items() if not self.ledger.answered(key)]
        return needed, len(distinct) - len(needed)

    def _read(self, raw: bytes) -> Reply:
        try:
            body = json.loads(raw)
            return replace(self._provider.read(body), without_temperature=_NO_TEMPERATURE in body)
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


def _size(request: ChatRequest) -> tuple[int, int]:
    """The bytes of its texts, and the number of its images."""
    text = sum(len(part.encode()) for part in request.parts if isinstance(part, str))
    return text, sum(isinstance(part, ImageRef) for part in request.parts)
