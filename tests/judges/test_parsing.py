import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.judging import answer_tags
from venire.judges.parsing import read_choice, read_number, read_scores, read_short_answer
from venire.judges.rewards import ranking_reward

VERDICTS = {"Yes": 1.0, "No": 0.0}
space = st.text(" \n\t", max_size=3)
word = st.text("abcdefgh", min_size=1, max_size=8)
scores = st.lists(st.integers(1, 10), min_size=3, max_size=3)


@pytest.mark.parametrize(
    ("reply", "value"),
    [
        *[(text, 4) for text in ("4", " 4.\n", "**4**", "４", "4。", "+4", "4.0", '"4"')],
        ("<think>2 or 3?</think>\n4", 4),
        ("−2", -2),
        *[(text, None) for text in ("", "4/5", "3 or 4", "4-5", "Rating: 4", "four", "4?", "4,5")],
        *[(text, None) for text in ("²", "½", "nan", "1e0", "1_0", "<think>4", "- 4", "4...")],
    ],
)
def test_a_number_is_the_whole_reply(reply, value):
    assert read_number(reply) == value


@given(st.integers(-100, 100), space, word, st.integers(0, 9))
def test_anything_beside_the_number_makes_it_unreadable(number, gap, extra, other):
    assert read_number(f"{gap}{number}{gap}") == number
    for reply in (f"{extra}{gap}{number}", f"{number}{gap}{extra}", f"{number} {gap}{other}"):
        assert read_number(reply) is None


@given(st.text() | st.text("0123456789.,:-−*<>/answerthink yesno"))
def test_no_reply_breaks_a_reader(reply):
    number = read_number(reply)
    assert number is None or abs(number) < 1e16
    assert read_choice(reply, VERDICTS) in (None, 0, 1)
    assert read_short_answer(reply, "12 kg") in (None, 0, 1)
    assert ranking_reward(reply, "ABC") == 0


@given(st.sampled_from(["Yes", "yes.", "**No**", "NO"]), word)
def test_a_verdict_is_the_whole_reply(verdict, extra):
    assert read_choice(verdict, VERDICTS) == ("y" in verdict.lower())
    assert read_choice(f"{verdict} {extra}", VERDICTS) is None
    assert read_choice(f"{extra} {verdict}", VERDICTS) is None


def test_choices_that_differ_only_in_case_are_not_guessed():
    choices = {"ab": 1, "AB": 2}
    assert [read_choice(reply, choices) for reply in ("ab", "AB", "Ab")] == [1, 2, None]


@given(scores, space, word)
def test_scores_are_read_in_order(given_scores, gap, extra):
    parts = [answer_tags(score) for score in given_scores]
    assert read_scores(extra + gap.join(parts) + gap, 3) == tuple(given_scores)
    assert read_scores(extra.join(parts), 3) is None
    assert read_scores("".join(parts[:2]), 3) is None
    assert read_scores("".join(parts) + parts[0], 3) is None


@pytest.mark.parametrize(
    ("reply", "right", "value"),
    [
        ("Red.", "red", 1),
        ("three", "3", 1),
        ("1,200.0", "1200", 1),
        ("$12", "12", 1),
        ("The left", "left", 1),
        ("红色", "红色", 1),
        ("blue", "red", 0),
        ("-3", "3", 0),
        ("13", "3", 0),
        ("3:45", "3:15", 0),
        ("1.5", "15", 0),
        ("not red", "red", None),
        ("red or blue", "red", None),
        ("12", "12 kg", None),
        ("I cannot tell from this image.", "red", None),
        ("", "red", None),
    ],
)
def test_short_answers(reply, right, value):
    assert read_short_answer(reply, right) == value
