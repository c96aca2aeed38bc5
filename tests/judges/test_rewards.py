from itertools import permutations

import pytest

from tests.support.judging import answer_tags
from venire.judges.rewards import compute_score, ranking_reward, trl_reward


def completion(order):
    return "<think>Hm.</think>" + answer_tags(*(9 - 3 * order.index(letter) for letter in "ABC"))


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
        "<think>.</think>" + answer_tags(9, 9, 1),
        "<think>.</think>" + answer_tags(9, 5, 5),
        "<think>.</think>" + answer_tags(9, 5),
        "<think>.</think>" + answer_tags(9, 5, 2, 1),
        f"<think>{answer_tags(9)}</think>" + answer_tags(9, 5, 1),
        f"<think>{answer_tags(9)}</think>" + answer_tags(5, 1),
        *(
            "<think>.</think>" + answer_tags(first, 5, 1)
            for first in (" 9", "+9", "9.0", "９", 11, 100)
        ),
        "<think>.</think>" + answer_tags(9, 5, 0),
        answer_tags(9, 5, 1),
        "<think>." + answer_tags(9, 5, 1),
        answer_tags(9, 5, 1) + "<think>.</think>",
        "<think>.</think><think>.</think>" + answer_tags(9, 5, 1),
        "<think>.</think>" + answer_tags(9, 5, 1) + " Done.",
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
        [{"role": "assistant", "reasoning_content": "Hm.", "content": answer_tags(6, 9, 3)}],
        [{"role": "assistant", "thinking": "Hm.", "content": answer_tags(6, 9, 3)}],
    ]
    assert trl_reward(completions=shapes, target=["ABC"] * 6, prompts=None) == [2 / 3] * 6
    assert compute_score(data_source="venire", solution_str=text, ground_truth="ABC") == 2 / 3
    with pytest.raises(ValueError, match="letter once"):
        ranking_reward(text, "AAB")
