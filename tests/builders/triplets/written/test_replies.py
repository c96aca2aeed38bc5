"""The readers of a writer model's replies."""

from hypothesis import given
from hypothesis import strategies as st

from tests.support.mutations import examples
from tests.support.studies.written import VERSIONS
from venire.builders.triplets.written import replies

PIECES = ["Version 1", "VERSION 2", ":", "**", "\n", "\n", " ", "- ", "1. ", "```", "---", "#", "("]
PIECES += [
    "Visual facts",
    "a cat",
    "<think>",
    "</think>",
    "yes",
    "No",
    "Question",
    "TRUE",
    "İ",
    "猫",
]
LINES = st.lists(st.sampled_from(["a", "cat", "is", "7", "猫", "red."]), min_size=2).map(" ".join)


@examples(100)
@given(st.lists(st.sampled_from(PIECES)).map("".join) | st.text())
def test_any_reply_of_the_writer_is_read_or_left_out(reply):
    facts = replies.facts_in(replies.without_thoughts(reply))
    assert len({fact.casefold() for fact in facts}) == len(facts) <= replies.MAX_FACTS
    assert all(0 < len(fact) <= replies.MAX_FACT_CHARS for fact in facts)
    assert all(map(str.strip, replies.versions_in(reply, facts) or ()))
    assert set(replies.fields_in(reply)) <= {"question", "true", "false", "other"}
    assert replies.yes_or_no(f"Yes, no. {reply}") is None


@examples(30)
@given(LINES, LINES, st.sampled_from(["Version {}: ", "**Version {}:**\n", "### VERSION {}\n\n"]))
def test_the_writers_versions_and_fields_read_back(first, second, heading):
    reply = f"Here:\n{heading.format(1)}{first}\n\n---\n{heading.format(2)}{second}\n"
    assert replies.versions_in(reply, []) == (first, second)
    fields = replies.fields_in(f"**Question:** {first}\n- TRUE: {second}")
    assert fields == {"question": first, "true": second}


def test_an_echoed_list_goes_and_a_stated_fact_stays():
    facts = ["Calm water", "Two boats"]
    reply = VERSIONS.format("Visual facts:\n- Calm water\n- Four boats\nSo 5.", "Calm water\nSo 9.")
    assert replies.versions_in(reply, facts) == ("So 5.", "Calm water\nSo 9.")
