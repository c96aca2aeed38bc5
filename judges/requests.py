"""One question to a judge, and the attempts that it takes to get a readable answer."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from venire.inference.cached_client import Steps
from venire.inference.chat_client import ChatClient
from venire.providers.chat import ChatRequest, Reply, Turn

SHORT_TOKENS = 32  # for an answer of a word or a number

Row = Mapping[str, object]


@dataclass(frozen=True)
class JudgeRequest:
    """One question to a judge, and how to parse its reply.

    Attributes:
        rows: The rows of the judgments table that the reply fills, each with at least `task`,
            `item_id`, `question` and the columns of its `Condition`.
        prompt: The first attempt. With `choices`, a local model's decoding can be constrained to
            them.
        stricter: The sentence that is added when an unreadable reply is asked for again. If it is
            empty, such a reply is final.
        parse: Takes a reply's text, and returns a value for each row, or None if it is unreadable.
    """

    rows: tuple[Row, ...]
    prompt: ChatRequest
    stricter: str
    parse: Callable[[str], Sequence[float] | None]

    @property
    def item_id(self) -> str:
        return str(self.rows[0]["item_id"])

    def reworded(self, number: int) -> ChatRequest:
        """A later attempt, after a reply that could not be read."""
        *earlier, last = self.prompt.turns
        *others, end = last.parts
        parts = (
            (*others, f"{end}\n{self.stricter}")
            if isinstance(end, str)
            else (*last.parts, self.stricter)
        )
        return replace(self.prompt, turns=(*earlier, Turn(last.role, parts)), attempt=number)


@dataclass
class AttemptState:
    """A request, with its last reply so far and the values parsed from that."""

    request: JudgeRequest
    attempts: int = 0
    asked: list[ChatRequest] = field(default_factory=list)  # the others were a base release's
    reply: Reply | None = None
    values: Sequence[float] | None = None

    @property
    def outcome(self) -> str:
        assert self.reply
        unread = self.reply.outcome == "ok" and self.values is None
        return "unreadable" if unread else self.reply.outcome

    def receive(self, reply: Reply) -> None:
        """Make this the last reply, and parse it."""
        self.reply = reply
        self.values = self.request.parse(reply.text) if reply.outcome == "ok" else None

    def is_open(self, max_attempts: int) -> bool:
        """Whether to ask again. A refusal is final, since a retry only restates the format."""
        retried = ("truncated", *(("unreadable", "empty") if self.request.stricter else ()))
        return (self.reply is None or self.outcome in retried) and self.attempts < max_attempts

    def next_attempt(self, chat: ChatClient) -> ChatRequest:
        if not self.attempts:
            return self.request.prompt
        reworded = self.request.reworded(self.attempts)
        if chat.has_reply(reworded):  # which is how venire 0.1.0 retried a truncated reply too
            return reworded
        last = self.asked[-1] if self.asked else self.request.prompt
        if self.outcome == "truncated":
            return with_more_room(replace(last, attempt=self.attempts), chat)
        return replace(reworded, max_tokens=last.max_tokens)

    def steps(self, chat: ChatClient, max_attempts: int) -> Steps[None]:
        """The workflow: ask until a reply can be parsed or no attempt is left."""
        while self.is_open(max_attempts):
            request = self.next_attempt(chat)
            reply = yield from chat.reply(request, self.request.item_id)
            if reply.outcome == "rejected" and self.reply and self.outcome == "truncated":
                self.attempts = max_attempts  # the server allows no more room
                return
            self.receive(reply)
            self.asked.append(request)
            self.attempts += 1


def with_more_room(request: ChatRequest, chat: ChatClient) -> ChatRequest:
    """With twice the tokens for its reply, thinking included."""
    added = chat.model.output_tokens(request.max_tokens)
    return replace(request, max_tokens=request.max_tokens + added)


def single(parse: Callable[[str], float | None]) -> Callable[[str], Sequence[float] | None]:
    """Wrap a parser of one value as the `parse` of a request with one row."""
    return lambda reply: None if (value := parse(reply)) is None else (value,)
