"""The words and stored values of a vote on two outputs, and the orders in which they are shown."""

import re

# A vote names the item's own output, never a position on the screen. The first three are ordered.
A, TIE, B, NEITHER = 1.0, 2.0, 3.0, 4.0
VOTES = {A: "a", TIE: "tie", B: "b", NEITHER: "neither"}
FORWARD, SWAPPED = ORDERS = ("a,b", "b,a")
POSITIONS = {A: "1", B: "2"}  # raters and judges know the outputs only by these
# In lower case, how files write a vote. The longer ones are Chatbot Arena's.
VOTE_SPELLINGS = {name: value for value, name in VOTES.items()} | {
    "model_a": A,
    "model_b": B,
    "tie (bothbad)": NEITHER,
    "both_bad": NEITHER,
}


def parse_order(text: str) -> str | None:
    """`AB`, `a,b` or `["a", "b"]` as "a,b". None for what is no order."""
    letters = ",".join(re.sub(r"[\W_]", "", text).lower())
    return letters if letters in ORDERS else None


def orders_of(compared: object) -> tuple[str | None, ...]:
    """Each order in which an item can be shown. One that compares nothing has only None."""
    return ORDERS if compared else (None,)


def in_order(vote: float, order: str | None) -> float:
    """From a vote to the position that it chose, with A for the first; and back again."""
    return A + B - vote if order == SWAPPED and vote in (A, B) else vote
