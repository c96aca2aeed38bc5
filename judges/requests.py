"""One question to a judge, and the attempts that it takes to get a readable answer."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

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
        prompt: The first attempt. Its last turn ends in text. With `choices`, a local model's
            decoding can be constrained to them.
        stricter: The sentence that is added when an unreadable reply is asked for again.
        parse: Takes a reply's text, and returns a value for each row, or None if it is unreadable.
    """

    rows: tuple[Row, ...]
    prompt: ChatRequest
    stricter: str
    parse: Callable[[str], Sequence[float] | None]

    def attempt(self, number: int) -> ChatRequest:
        if not number:
            return self.prompt
        *earlier, last = self.prompt.turns
        *images, text = last.parts
        turns = (*earlier, Turn(last.role, (*images, f"{text}\n{self.stricter}")))
        return replace(self.prompt, turns=turns, attempt=number)


@dataclass
class AttemptState:
    """A request, with its last reply so far and the values parsed from that."""

    request: JudgeRequest
    attempts: int = 0
    inherited: int = 0  # of those, how many were made for a base release
    reply: Reply | None = None
    values: Sequence[float] | None = None

    @property
    def outcome(self) -> str:
        assert self.reply
        unread = self.reply.outcome == "ok" and self.values is None
        return "unreadable" if unread else self.reply.outcome

    def is_open(self, max_attempts: int) -> bool:
        """Whether to ask again. A refusal is final, since a retry only restates the format."""
        final = self.reply is not None and self.outcome in ("ok", "refused")
        return not final and self.attempts < max_attempts

    def steps(self, chat: ChatClient, max_attempts: int) -> Steps[None]:
        """The workflow: ask until a reply can be parsed or no attempt is left."""
        while self.is_open(max_attempts):
            self.reply = reply = yield from chat.reply(self.request.attempt(self.attempts))
            self.attempts += 1
            self.values = self.request.parse(reply.text) if reply.outcome == "ok" else None


def single(parse: Callable[[str], float | None]) -> Callable[[str], Sequence[float] | None]:
    """Wrap a parser of one value as the `parse` of a request with one row."""
    return lambda reply: None if (value := parse(reply)) is None else (value,)
