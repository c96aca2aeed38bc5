"""What a user should know of a judge's run: which answers were lost or are in doubt, and why."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from venire._util.text import abbreviate_list, pluralize
from venire.inference.chat_client import ChatClient
from venire.judges.embedding import PARSER, was_cut
from venire.judges.requests import AttemptState
from venire.providers.function import source_hash


def run_notes(
    answered: Sequence[AttemptState], chat: ChatClient, function: Callable[..., Any] | None
) -> Iterator[str]:
    replies = [(one, one.reply) for one in answered if one.reply]
    if count := sum(one.outcome == "truncated" for one in answered):
        yield f"{pluralize(count, 'reply', 'replies')} ran out of tokens: see --thinking-tokens."
    if unread := [reply for one, reply in replies if one.outcome == "unreadable"]:
        text = " ".join((unread[0].text or unread[0].detail).split())
        excerpt = text if len(text) <= 80 else f"{text[:30]} ... {text[-50:]}"
        yield f"An unreadable reply, for example: {excerpt!r}"
    for outcome in ("refused", "rejected"):
        if lost := [(one, reply) for one, reply in replies if one.outcome == outcome]:
            free = any(chat.ledger.rejection(chat.key(r)) for one, _ in lost for r in one.asked)
            then = " --retry-rejected sends them again." * free
            names, why = _items(one for one, _ in lost), lost[0][1].detail[:300]
            yield f"Calls were {outcome} for {names}. The first reason: {why!r}.{then}"
    if any(
        one.outcome == "refused" and one.request.rows[0]["task"] == "ranking" for one in answered
    ):
        yield "Some models refuse to show their reasoning. `scoring` in --prompts rewords that."
    if count := sum(reply.without_temperature for _, reply in replies):
        yield (
            f"The model rejects a temperature of 0, so {pluralize(count, 'answer')} came at its "
            "own default, and may vary. Their `temperature` is recorded as none."
        )
    if cut := [
        one for one, reply in replies if one.asked and chat.may_be_cut(one.asked[-1], reply)
    ]:
        yield (
            f"The server counted so few input tokens that it may have cut the prompt, for "
            f"{_items(cut)}. Check its context length: in Ollama, OLLAMA_CONTEXT_LENGTH. If you "
            "raise it, serve the model under another name, or these replies stay in use."
        )
    embedded = (one for one in answered if one.request.rows[0].get("parser") == PARSER)
    if cut := [one for one in embedded if one.reply and was_cut(one.reply.text)]:
        yield f"The model read only the start of a text that is too long for it, for {_items(cut)}."
    source = function and source_hash(function)
    if function and (count := sum(reply.revision not in (source, None) for _, reply in replies)):
        yield (
            f"The function has been edited since {pluralize(count, 'answer')} of it were cached. "
            "To ask it again, pass another `revision` or `name`."
        )


def _items(states: Iterable[AttemptState]) -> str:
    return abbreviate_list(list(dict.fromkeys(one.request.item_id for one in states)), 10)
