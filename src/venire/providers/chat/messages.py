"""What goes to a chat model and what comes back, as plain data."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, Protocol


@dataclass(frozen=True)
class ImageRef:
    """A PNG or JPEG in the workspace."""

    hash: str


@dataclass(frozen=True)
class Turn:
    role: Literal["user", "assistant"]
    parts: tuple[str | ImageRef, ...]


def user(*parts: str | ImageRef) -> Turn:
    return Turn("user", parts)


@dataclass(frozen=True)
class ChatRequest:
    """One question. Equal requests share one stored answer."""

    turns: tuple[Turn, ...]
    max_tokens: int = 512  # of the answer; the model's `thinking_tokens` come on top
    temperature: float = 0.0
    sample: int = 0  # another number gets another answer to the same question
    attempt: int = 0  # likewise, after an answer that was of no use
    choices: tuple[str, ...] = ()  # a local model is held to one of these; others ignore them

    @property
    def parts(self) -> list[str | ImageRef]:
        return [part for turn in self.turns for part in turn.parts]


@dataclass(frozen=True)
class Reply:
    """What a stored reply holds. A refusal is an outcome, and no error."""

    text: str
    outcome: Literal["ok", "refused", "truncated", "empty", "unreadable"] = "ok"
    detail: str = ""
    tokens: tuple[int, int] | None = None  # sent and received, thinking included
    revision: str | None = None  # the model's version, commit or hash: never a local path
    probability: float | None = None  # of this answer among the choices, if it was held to them


def finished(text: str, cut_off: bool, **known: Any) -> Reply:
    """The reply of a model that did not refuse."""
    if cut_off:
        return Reply(text, "truncated", "It ran out of tokens.", **known)
    return Reply(text, "ok" if text.strip() else "empty", **known)


class ChatProvider(Protocol):
    """Only `open`, `send` and `close` may need an extra, a key or the network."""

    @property
    def name(self) -> str:
        """As released: never a local path."""

    def identity(self) -> Mapping[str, Any]:
        """All of the model that shapes an answer, as JSON data."""

    def open(self) -> None:
        """Check the extra and the key, or load the weights."""

    def send(self, request: ChatRequest) -> bytes:
        """Make one call, from any thread, and never retry. Raises the errors of `core.calls`."""

    def read(self, body: Any) -> Reply:
        """A pure function of a stored reply's JSON."""

    def close(self) -> None: ...
