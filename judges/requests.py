"""One question to a judge, and the attempts that it takes to get a readable answer."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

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
    """Where a cell stands after the replies so far."""

    cell: JudgeRequest
    attempts: int = 0
    reply: Reply | None = None
    values: Sequence[float] | None = None

    @property
    def outcome(self) -> str:
        assert self.reply
        unread = self.reply.outcome == "ok" and self.values is None
        return "unreadable" if unread else self.reply.outcome

    def is_open(self, most_attempts: int) -> bool:
        """A refusal is final: a stricter instruction is about the form, and no way round it."""
        final = self.reply is not None and self.outcome in ("ok", "refused")
        return not final and self.attempts < most_attempts


def single(parse: Callable[[str], float | None]) -> Callable[[str], Sequence[float] | None]:
    """Wrap a parser of one value as the `parse` of a request with one row."""
    return lambda reply: None if (value := parse(reply)) is None else (value,)


def advance(
    standings: Sequence[AttemptState],
    most_attempts: int,
    get: Callable[[list[ChatRequest]], Sequence[Reply | None]],
) -> None:
    """Take each cell through its attempts, as far as `get` has replies."""
    moving = list(standings)
    while moving := [one for one in moving if one.is_open(most_attempts)]:
        replies = get([one.cell.attempt(one.attempts) for one in moving])
        answered = [(one, reply) for one, reply in zip(moving, replies, strict=True) if reply]
        for one, reply in answered:
            one.attempts, one.reply = one.attempts + 1, reply
            one.values = one.cell.parse(reply.text) if reply.outcome == "ok" else None
        moving = [one for one, _ in answered]
