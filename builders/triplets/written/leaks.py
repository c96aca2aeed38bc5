"""Checks that a written triplet cannot be ranked from its texts alone.

Each treats the correct and the misperceived response alike. Otherwise, which rows are kept would
itself tell them apart.
"""

from collections.abc import Mapping

from venire.builders.triplets.written.replies import plain
from venire.tables.judgments import RESPONSES
from venire.validation.gates.probes.answers import final_answer
from venire.validation.gates.probes.stated_values import (
    content_words,
    is_number,
    same_value,
    stated_values,
    words_in,
)

MAX_WORDING_GAP = 2  # words by which the misreasoned response may be closer to one of the others


def text_leak(triplet: Mapping[str, str], claims: Mapping[str, str]) -> tuple[str, str] | None:
    """Why to drop it, as a reason and a sentence. `claims` are the values by the writer."""
    stated, second = stated_values(triplet), plain(claims.get("second", ""))
    if second == plain(claims["false"]) or (stated and stated.shares_wrong_value):
        return "same_wrong_fact", "The two worse responses state the same wrong value."
    if second == plain(claims["true"]) or (stated and stated.shares_true_value):
        return "true_fact_kept", "The misreasoned response states the true value."
    if not stated or not stated.misperceived & content_words(claims["false"]):
        return "fact_not_stated", "The responses do not each state a value of the fact."
    if same_value(stated.correct, stated.misperceived):
        return "fact_not_stated", "The misperceived response states the true value."

    words = {name: words_in(triplet[name]) for name in RESPONSES}
    for owner, value in (("correct", stated.correct), ("misperceived", stated.misperceived)):
        others = [name for name in RESPONSES if name != owner]
        counts = {name: min(map(words[name].count, value)) for name in others}
        for name in others:
            is_its_result = value <= content_words(final_answer(triplet[name]) or "")
            if counts[name] > min(counts.values()) and not is_its_result:
                return "mentions_other_value", "A response mentions another response's value."

    last = {word for word in words["misreasoned"] if not is_number(word)}
    gap = len(last.intersection(words["correct"])) - len(last.intersection(words["misperceived"]))
    if abs(gap) > MAX_WORDING_GAP:
        return "uneven_wording", "Two responses share wording that the third lacks."
    return None
