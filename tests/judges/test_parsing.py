from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from venire.judges.parsing import read_choice, read_number, read_scores, read_short_answer
from venire.judges.rewards import compute_score, ranking_reward, trl_reward

VERDICTS = {"Yes": 1.0, "No": 0.0}
space = st.text(" \n\t", max_size=3)
word = st.text("abcdefgh", min_size=1, max_size=8)
scores = st.lists(st.integers(1, 10), min_size=3, max_size=3)


def tags(*scores):
    return "".join(f"<answer>{score}</answer>" for score in scores)


def completion(order):
    return "<think>Hm.</think>" + tags(*(9 - 3 * order.index(letter) for letter in "ABC"))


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
    parts = [tags(score) for score in given_scores]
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


@pytest.mark.parametrize(
    ("order", "reward"),
    {"ABC": 1, "ACB": 2 / 3, "BAC": 2 / 3, "BCA": 1 / 3, "CAB": 1 / 3, "CBA": 0}.items(),
)
def test_the_reward_table_holds_for_every_target(order, reward):
    for target in map("".join, permutations("ABC")):
        renamed = order.translate(str.maketrans("ABC", target))
        assert ranking_reward(completion(renamed), target) == pytest.approx(reward)


@pytest.mark.parametrize(
    "text",
    [
        "<think>.</think>" + tags(9, 9, 1),
        "<think>.</think>" + tags(9, 5, 5),
        "<think>.</think>" + tags(9, 5),
        "<think>.</think>" + tags(9, 5, 2, 1),
        f"<think>{tags(9)}</think>" + tags(9, 5, 1),
        f"<think>{tags(9)}</think>" + tags(5, 1),
        *("<think>.</think>" + tags(first, 5, 1) for first in (" 9", "+9", "9.0", "９", 11, 100)),
        "<think>.</think>" + tags(9, 5, 0),
        tags(9, 5, 1),
        "<think>." + tags(9, 5, 1),
        tags(9, 5, 1) + "<think>.</think>",
        "<think>.</think><think>.</think>" + tags(9, 5, 1),
        "<think>.</think>" + tags(9, 5, 1) + " Done.",
    ],
)
def test_a_tie_or_a_broken_form_earns_nothing(text):
    assert ranking_reward(text, "ABC") == 0


def test_trl_and_verl_get_the_same_reward():
    text = completion("BAC")
    shapes = [
        text,
        text.removeprefix("<think>"),
        [{"role": "assistant", "content": text}],
        [{"role": "assistant", "content": [{"type": "text", "text": text}]}],
        [{"role": "assistant", "reasoning_content": "Hm.", "content": tags(6, 9, 3)}],
    ]
    assert trl_reward(completions=shapes, target=["ABC"] * 5, prompts=None) == [2 / 3] * 5
    assert compute_score(data_source="venire", solution_str=text, ground_truth="ABC") == 2 / 3
    with pytest.raises(ValueError, match="letter once"):
        ranking_reward(text, "AAB")
