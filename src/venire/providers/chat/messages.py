"""What goes to a chat model and what comes back, as plain data."""

from dataclasses import dataclass
from typing import Any, Literal

_BOX_TOKENS = ("<|begin_of_box|>", "<|end_of_box|>")  # GLM's vision models put them round an answer


@dataclass(frozen=True)
class ImageRef:
    """A stored PNG or JPEG, by its SHA-256. `ChatContext.read_image` gives its bytes."""

    hash: str


@dataclass(frozen=True)
class Turn:
    """One message of a conversation: its texts and images, in order."""

    role: Literal["system", "user", "assistant"]  # only a user's template has a system turn
    parts: tuple[str | ImageRef, ...]


def user(*parts: str | ImageRef) -> Turn:
    """The user's turn with these texts and images."""
    return Turn("user", parts)


@dataclass(frozen=True)
class ChatRequest:
    """A conversation that ends with the user's turn. Equal requests share one stored reply."""

    turns: tuple[Turn, ...]
    max_tokens: int = 512  # of the answer; `ChatModel.output_tokens` adds the room for thinking
    temperature: float | None = 0.0  # None: leave it out of the request
    sample: int = 0  # another number gets another answer to the same question
    attempt: int = 0  # likewise, after an answer that was of no use
    choices: tuple[str, ...] = ()  # the allowed answers, for a provider that `constrains`
    fields: tuple[tuple[str, Any], ...] = ()  # of the item, for a judge that is a function

    @property
    def parts(self) -> list[str | ImageRef]:
        """The texts and images of all turns."""
        return [part for turn in self.turns for part in turn.parts]


@dataclass(frozen=True)
class Reply:
    """A parsed reply. A refusal is an outcome, and no error."""

    text: str  # the answer, without the model's thinking
    outcome: Literal["ok", "refused", "truncated", "empty", "unreadable", "rejected"] = "ok"
    detail: str = ""  # why the outcome is not `ok`
    # Input and output, thinking included. With None, the call is charged at its upper bound.
    tokens: tuple[int, int] | None = None
    revision: str | None = None  # the model's version, commit or hash: never a local path
    probability: float | None = None  # of this answer among the choices, if it was held to them
    context_tokens: int | None = None  # beyond which the server may have cut the input unasked
    without_temperature: bool = False  # the model rejected one; venire sets this


def text_reply(text: str, cut_off: bool, **known: Any) -> Reply:
    """The reply of a model that did not refuse."""
    for token in _BOX_TOKENS:
        text = text.replace(token, "")
    if cut_off:
        return Reply(text, "truncated", "It ran out of tokens.", **known)
    return Reply(text, "ok" if text.strip() else "empty", **known)
