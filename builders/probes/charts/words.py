"""What a chart's texts and a question's words mean: numbers, names, and labels with an order."""

import re
from collections.abc import Sequence
from decimal import Decimal

from venire._util.text import comparable

_NUMBER = re.compile(
    r"[$€£]?([-−]?(?:\d{1,3}(?:[ ,]\d{3})+|\d+)(?:\.\d+)?) ?([%$€£]|[^\W\d][^\d]{0,20})?"
)
_AMBIGUOUS = re.compile(r"(?<![\d.,])[-−]?[1-9]\d{0,2}[.,]\d{3}(?![\d.,])")
_UNIT = re.compile(r"[%$€£]|[a-zµ/²³ ]{1,6}|(million|billion|tonnes|years|kcal).*|[KMB]")
MAGNITUDES = {"": 1, "k": 1e3, "K": 1e3, "thousand": 1e3, "M": 1e6, "million": 1e6}
MAGNITUDES |= {"B": 1e9, "billion": 1e9, "trillion": 1e12}
_FILLER = {"a", "an", "and", "the", "of", "in", "on", "for", "to", "or", "s", "at", "by", "with"}
_SHORT_FORMS = {r"u\.s\.a?\.?|\busa\b": "united states", r"u\.k\.|\buk\b": "united kingdom"}
_MIN_STEM = 4  # letters that a word shares with its plural or adjective
_PREFIX = 6  # letters that `enthusiastic` shares with `enthusiasm`, or `Germany` with `Germans`
_ENDINGS = {"y", "s", "es", "ies", "ys", "n", "ns", "an", "ans", "ian", "ians", "ese", "al", "ing"}
_STEP = re.compile(
    r"\d|\b(jan|feb|mar|apr|may|jun|jul|aug|sept?|oct|nov|dec|january|february|march|april|june"
    r"|july|august|september|october|november|december|(mon|tues|wednes|thurs|fri|satur|sun)day"
    r"|mon|tues?|wed|thu(rs?)?|fri|sat|sun|bronze|silver|gold|basic|premium|beginner|advanced"
    r"|spring|summer|autumn|fall|winter|very|somewhat|fairly|rather|quite|slightly|extremely"
    r"|strongly|moderate(ly)?|not too|not at all|not much|neither|neutral|agree|disagree|never"
    r"|rarely|sometimes|often|always|daily|weekly|monthly|once|twice|low(er|est)?|medium|middle"
    r"|high(er|est)?|major|minor|small|large|more|less|good|bad|poor|fair|excellent|better|worse"
    r"|one|two|three|four|five|first|second|third|fourth|before|after|primary|secondary"
    r"|millennials?|boomers?|gen(eration)? [xyz])\b"
)
_AGGREGATE = re.compile(
    r"\b(total|others?|all|overall|average|mean|median|world(wide)?|global|rest|none|net|unknown"
    r"|know|answer|sure|n/a|eu|oecd|euro area|european union)\b"
)


def parse_number(text: str) -> str | None:
    """As a plain decimal: `14 195.0%` is "14195". None for anything but one number and its unit."""
    found = _NUMBER.fullmatch(text.strip())
    if not found or (found[2] and not _UNIT.fullmatch(found[2])):
        return None
    return f"{Decimal(re.sub('[ ,]', '', found[1]).replace('−', '-')).normalize():f}"


def is_year(text: str) -> bool:
    return bool(re.fullmatch(r"(19|20)\d\d", text))


def magnitude(text: str) -> str:
    """What must follow a number's digits, like ` million` or `k`."""
    found = re.search(r"\d ?(?:([kKMB])$|(thousand|[mb]illion|trillion))", text)
    return (found[1] or f" {found[2]}") if found else ""


def unit_of(text: str) -> str:
    """The letters after a number, but for its magnitude."""
    return re.sub(r"^.*\d|\W", "", text).removeprefix(magnitude(text).strip())


def is_ambiguous(text: str) -> bool:
    """`9.300` and `3,108` mean other numbers in other countries."""
    return bool(_AMBIGUOUS.search(text))


def as_stated(text: str) -> str:
    """A number as a trace gives it."""
    digits = found[0] if (found := _AMBIGUOUS.search(text)) else parse_number(text)
    return f"{digits}{magnitude(text)}"


def words_of(text: str) -> list[str]:
    text = comparable(re.sub(r"\bUS\b", "USA", text))
    for short, long in _SHORT_FORMS.items():
        text = re.sub(short, long, text)
    return [word for word in re.findall(r"[^\W_]+", text) if word not in _FILLER]


def same_text(one: str, other: str) -> bool:
    """But for case, spaces and punctuation."""
    return "".join(words_of(one)) == "".join(words_of(other)) != ""


def share_named(label: str, text: str) -> float:
    """The share of a label's words that a text has. Another ending counts a little less."""
    said = words_of(text)

    def credit(word: str) -> float:
        stems = (sorted((word, other), key=len) for other in said if word.isalpha())
        inflected = any(_is_stem(*two) for two in stems)
        return 1.0 if word in said else 0.9 * inflected

    words = words_of(label)
    return sum(map(credit, words)) / len(words) if words else 0.0


def is_repeated(label: str, text: str) -> bool:
    """Whether a text has every word of a label, perhaps with another ending."""
    said, words = words_of(text), words_of(label)
    return bool(words) and all(
        any(
            one.startswith(word[:_PREFIX]) if len(word) >= _MIN_STEM else one == word
            for one in said
        )
        for word in words
    )


def _is_stem(short: str, long: str) -> bool:
    ending = long.removeprefix(short.removesuffix("y"))
    return len(short) >= _MIN_STEM and ending != long and ending in _ENDINGS


def have_an_order(labels: Sequence[str]) -> bool:
    """Years, ages, months or the steps of a scale, which no chart would list out of turn."""
    named = [label for label in labels if not is_aggregate(label)] or labels
    return 2 * sum(bool(_STEP.search(comparable(label))) for label in named) >= len(named)


def is_aggregate(label: str) -> bool:
    """A total or a remainder, whose value follows from the others."""
    return bool(_AGGREGATE.search(comparable(label)))
