"""Formatting of counts and lists for messages."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import takewhile
from operator import eq


def comparable(text: str) -> str:
    """A text without its case, width and spacing, for finding copies of it."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def contrast(one: str, other: str, width: int = 60) -> tuple[str, str]:
    """Two texts, each cut to `width` characters around the place where they first differ."""
    same = sum(1 for _ in takewhile(bool, map(eq, one, other)))
    start = max(0, same - width // 2)
    first, second = (
        "..." * bool(start) + text[start : start + width] + "..." * (len(text) > start + width)
        for text in (one, other)
    )
    return first, second


def count_reason(count: int, reason: str) -> str:
    """Like "2 rejected" or "2 footer rows", for what was set aside."""
    return f"{count:,} " + re.sub(r"\b(row|column)\b", r"\1" + "s" * (count != 1), reason)


def pluralize(number: float, noun: str, plural: str | None = None) -> str:
    """Like '1 item' and '1,200 items'."""
    return f"{number:,.0f} {noun if number == 1 else plural or noun + 's'}"


def join_words(words: Sequence[str], last: str = "and") -> str:
    """Like 'a, b and c'."""
    return f"{', '.join(words[:-1])} {last} {words[-1]}" if len(words) > 1 else "".join(words)


def sentence(text: str) -> str:
    """The text with a capital and a full stop."""
    return text[:1].upper() + text[1:] + ("" if text.endswith((".", "!", "?")) else ".")


def abbreviate_list(names: Sequence[str], most: int = 5) -> str:
    """The first few names, and how many more there are."""
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def after_thoughts(reply: str) -> str:
    """What follows a reasoning model's think block."""
    return reply.rpartition("</think>")[2]
