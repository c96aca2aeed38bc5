"""Strict parsers of a judge's reply. Each gives None rather than a guess."""

import re
from collections.abc import Mapping
from decimal import Decimal

from venire._util.text import after_thoughts

MIN_SCORE, MAX_SCORE = 1, 10

_NUMBER = r"[+-]?[0-9]{1,15}(?:\.[0-9]{1,15})?"
_SCORE = r"<answer>([0-9]{1,2})</answer>"
# Full-width characters and the true minus sign, as Chinese and typeset replies have them.
_PLAIN = {code + 0xFEE0: code for code in range(0x21, 0x7F)} | {0x2212: ord("-")}
_NUMBER_WORDS = "zero one two three four five six seven eight nine ten eleven twelve"
_DIGITS = {word: str(number) for number, word in enumerate(_NUMBER_WORDS.split())}
_SPARE_WORDS = 2  # by which a short answer may be longer than the right one


def read_number(reply: str) -> float | None:
    """Parse a reply that is one number and nothing else."""
    text = _bare(reply)
    return float(text) if re.fullmatch(_NUMBER, text) else None


def read_choice(reply: str, values: Mapping[str, float]) -> float | None:
    """Parse a reply that is one of the keys, in any letter case that tells them apart."""
    if (exact := reply.strip()) in values:
        return values[exact]
    text = _bare(reply).casefold()
    found = {value for choice, value in values.items() if _bare(choice).casefold() == text}
    return found.pop() if text and len(found) == 1 else None


def read_scores(reply: str, count: int) -> tuple[int, ...] | None:
    """Parse a reply that ends in `count` adjacent answer tags, and has no others."""
    _, tag, rest = reply.partition("<answer>")
    if not (match := re.fullmatch(rf"{_SCORE}\s*" * count, tag + rest)):
        return None
    scores = tuple(map(int, match.groups()))
    return scores if all(MIN_SCORE <= score <= MAX_SCORE for score in scores) else None


def find_scores(reply: str, count: int) -> tuple[int, ...] | None:
    """As `read_scores`, but thoughts may quote the tag, and each tag may follow its letter."""
    final = after_thoughts(reply)
    tags = (rf"(?:Response )?\**{letter}\**[:=]\**\s*{_SCORE}[\s,;.]*" for letter in "ABC"[:count])
    lettered = re.search(rf"(?<!\w){''.join(tags)}$", final)
    if lettered and final.count("<answer>") == count:
        final = "".join(f"<answer>{score}</answer>" for score in lettered.groups())
    return read_scores(final, count) or read_scores(reply, count)


def read_short_answer(reply: str, right: str) -> float | None:
    """1 for the right answer and 0 for another. A sentence is neither, nor is an answer that
    holds the right one among other words, or only a part of it."""
    given, wanted = _words(_bare(reply)), _words(_bare(right))
    if not given or len(given) > len(wanted) + _SPARE_WORDS:
        return None
    if given == wanted:
        return 1.0
    return None if set(given) <= set(wanted) or set(wanted) <= set(given) else 0.0


def _bare(reply: str) -> str:
    """Strip a reasoning model's thoughts, emphasis, quotes and a closing full stop."""
    text = after_thoughts(reply).translate(_PLAIN).strip()
    text = text.removesuffix(".").removesuffix("。")
    if wrapped := re.fullmatch(r"(\*\*|[*`\"'])(.+)\1", text):
        text = wrapped[2].removesuffix(".")
    return text.strip()


def _words(text: str) -> list[str]:
    text = re.sub(r"(?<=[0-9]),(?=[0-9]{3}\b)", "", text.casefold())
    # Chinese has no spaces, so each character is a word.
    found = re.findall(r"(?<!\w)-[0-9.]*[0-9]|[0-9.:]*[0-9]|[一-鿿]|[^\W0-9一-鿿]+", text)
    words = [_DIGITS.get(word, word) for word in found]
    words = words[1:] if len(words) > 1 and words[0] in ("a", "an", "the") else words
    return [f"{Decimal(w).normalize():f}" if re.fullmatch(_NUMBER, w) else w for w in words]
