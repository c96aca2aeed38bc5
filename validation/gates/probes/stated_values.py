"""Reads, from a triplet's texts, the value that each response gives to its visual fact."""

import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from venire.tables.judgments import RESPONSES
from venire.validation.gates.probes.answers import final_answer, normalised

Value = frozenset[str]  # its words
Triplet = Mapping[Any, Any]

OWN_VALUES_KEY = "own_values"  # in the provenance of a written triplet that was checked for them

_LONGEST_VALUE = 4  # words
_STEP_NUMBER = re.compile(r"^[ *#]*(?:step )?\d+[.):]\**\s", re.MULTILINE)
_NUMBER = r"(?:(?<![\w)])-)?\d+(?:[.:]\d+|,\d{3}\b)*"
# Chinese and Japanese have no spaces, so each of their characters counts as a word.
_WORD = re.compile(rf"{_NUMBER}|[\u3040-\u9fff]|[^\W\d\u3040-\u9fff]+")
_SPELT = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen twenty"
)
_DIGITS = {word: str(number) for number, word in enumerate(_SPELT.split())}
_ARTICLES = {"a", "an", "the"}
_FUNCTION_WORDS = {"and", "are", "at", "in", "is", "it", "of", "on", "s", "there", "to", "with"}


@dataclass(frozen=True)
class StatedValues:
    correct: Value
    misperceived: Value
    misreasoned: Value
    verbatim: bool  # the three are word for word alike up to the value, so the reading is certain

    @property
    def shares_wrong_value(self) -> bool:
        return same_value(self.misreasoned, self.misperceived)

    @property
    def shares_true_value(self) -> bool:
        return same_value(self.misreasoned, self.correct)


def sharing_a_fact(triplets: pd.DataFrame) -> list[str]:
    """The ids of the triplets in which the misreasoned response repeats another's value.

    A reading of freely worded responses can be wrong. So such triplets count only if they are at
    least half of their source's, or if a certain case stands beside them.
    """
    found = []
    for _, own in triplets.groupby("source"):
        shared, certain = [], False
        for row in own.to_dict("records"):
            values, asked = stated_values(row), _written_to_share(row)
            if (values.shares_wrong_value or values.shares_true_value) if values else asked:
                shared.append(row["triplet_id"])
                certain |= asked or bool(values and values.verbatim)
        if certain or 2 * len(shared) >= len(own):
            found += shared
    return sorted(found)


def stated_values(triplet: Triplet) -> StatedValues | None:
    """None if a response states no value that can be recognised."""
    texts, true = [words_in(triplet[name]) for name in RESPONSES], triplet["fact_answer"]
    return _by_position(texts, content_words(true)) or _by_first_mention(texts, triplet)


def words_in(text: str) -> list[str]:
    """In lower case, with numbers in digits, and without articles or the numbers of steps."""
    found = _WORD.findall(_STEP_NUMBER.sub("", text.casefold()))
    return [
        normalised(word) if is_number(word) else _DIGITS.get(word, word)
        for word in found
        if word not in _ARTICLES
    ]


def content_words(text: str) -> Value:
    return frozenset(words_in(text)) - _FUNCTION_WORDS


def is_number(word: str) -> bool:
    return word[-1].isdecimal()


def same_value(one: Value, other: Value) -> bool:
    """`blue` is no other value than `dark blue`."""
    return one <= other or other <= one


def _written_to_share(triplet: Triplet) -> bool:
    """Whether venire 0.1.0 wrote it, whose prompt asked for one wrong fact in both responses."""
    provenance = str(triplet.get("provenance"))
    return '"correct_by":' in provenance and f'"{OWN_VALUES_KEY}":' not in provenance


def _by_position(texts: Sequence[list[str]], true: Value) -> StatedValues | None:
    """What stands where the texts first part, if the correct one has the true value there."""
    correct = texts[0]
    parting = (at for at, words in enumerate(zip(*texts, strict=False)) if len(set(words)) > 1)
    start = next(parting, None)
    if start is None or correct[start] not in true:
        return None
    if is_number(correct[start]):
        values = [frozenset(filter(is_number, text[start : start + 1])) for text in texts]
    else:
        following = next((word for word in correct[start:] if word not in true), None)
        spans = (text[start : start + _LONGEST_VALUE + 1] for text in texts)
        values = [
            frozenset(span[: span.index(following)] if following in span else ()) for span in spans
        ]
    return StatedValues(values[0], values[1], values[2], verbatim=True) if all(values) else None


def _by_first_mention(texts: Sequence[list[str]], triplet: Triplet) -> StatedValues | None:
    """The first possible value that each mentions, since a fact precedes what follows from it."""
    true = content_words(triplet["fact_answer"])
    if numbers := frozenset(filter(is_number, true)):
        true, meaning = numbers, {w: frozenset([w]) for t in texts for w in t if is_number(w)}
    else:
        listed = triplet["fact_choices"]
        names: list[object] = json.loads(listed) if pd.notna(listed) else []
        choices = [content_words(str(name)) for name in names]
        uses = Counter(word for choice in choices for word in choice)
        meaning = {word: choice for choice in choices for word in choice if uses[word] == 1}
    correct, *worse = ([meaning[word] for word in text if word in meaning] for text in texts)
    # What the first two both mention is some other fact, unless it is the first one's result.
    others = {*correct} & {*worse[0]} - {content_words(final_answer(triplet["correct"]) or "")}
    wrong, third = (next((one for one in own if one not in others), None) for own in worse)
    if not (wrong and third and any(one <= true for one in correct)):
        return None
    return StatedValues(true, wrong, third, verbatim=False)
