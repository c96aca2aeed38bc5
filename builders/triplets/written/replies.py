"""Parsers of the writer's replies. What is not clear is left out, and never guessed."""

import re
from collections.abc import Sequence

from venire.validation.gates.probes.answers import normalised

MAX_FACTS, MAX_FACT_CHARS = 6, 150

_THOUGHT = re.compile(r"<(think|thinking)>.*?</\1>", re.IGNORECASE | re.DOTALL)
_BULLET = re.compile(r"^\s*(?:[-*•]|\d+[.)])\s+")
_VERSION = re.compile(
    r"^[#*`\s]*version ([12])\b[ *]*(?:\([^)\n]*\))?[ *]*(?::[*`]*|$)", re.IGNORECASE | re.MULTILINE
)
_FACTS_HEADING = re.compile(r"[#*\s]*visual facts[:*\s]*", re.IGNORECASE)
_FIELD = re.compile(
    r"^[-*`\d. ]*(question|true|false|second|other)\**:[*` ]*(.*\S)", re.IGNORECASE | re.MULTILINE
)
_RULE = re.compile(r"^(?:```\w*|---+)[ \t]*$", re.MULTILINE)
_NUMBER_WORDS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")


def without_thoughts(reply: str) -> str:
    return _THOUGHT.sub("", reply).strip()


def yes_or_no(reply: str) -> bool | None:
    words = re.findall(r"\w+", reply.casefold())
    if not words or {"yes", "no"} <= set(words):
        return None
    return {"yes": True, "no": False}.get(words[0])


def facts_in(reply: str) -> list[str]:
    facts: dict[str, str] = {}
    for line in map(_bare, _RULE.sub("", reply).splitlines()):
        if line and len(line) <= MAX_FACT_CHARS and not line.rstrip("*").endswith(":"):
            facts.setdefault(line.casefold(), line)
    return list(facts.values())[:MAX_FACTS]


def versions_in(reply: str, facts: Sequence[str]) -> tuple[str, str] | None:
    _, *pieces = _VERSION.split(_RULE.sub("", reply))
    if pieces[::2] != ["1", "2"]:
        return None
    first, second = (_without_echo(text, facts) for text in pieces[1::2])
    return (first, second) if first and second else None


def fields_in(reply: str) -> dict[str, str]:
    return {name.casefold(): text for name, text in _FIELD.findall(reply)}


def plain(answer: str) -> str:
    """Normalise an answer, so that `Two.` equals `2`, and `a dog` equals `"Dog"`."""
    text = normalised(normalised(answer).strip("\"'“”‘’`()[]"))
    text = re.sub(r"^(?:an?|the) ", "", text)
    return str(_NUMBER_WORDS.index(text)) if text in _NUMBER_WORDS else text


def mentions(text: str, words: str) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(words)}(?!\w)", text, re.IGNORECASE))


def _bare(line: str) -> str:
    return _BULLET.sub("", line).strip()


def _without_echo(response: str, facts: Sequence[str]) -> str:
    """Drop a copy of the prompt's list of facts. A fact outside its heading is no copy."""
    known, kept, echoing = {fact.casefold() for fact in facts}, [], False
    for line in response.splitlines():
        listed = line.lstrip().startswith("- ") or _bare(line).casefold() in known
        echoing = bool(_FACTS_HEADING.fullmatch(line)) or (echoing and listed)
        if not echoing:
            kept.append(line)
    return "\n".join(kept).strip()
