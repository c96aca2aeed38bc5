from itertools import permutations

import pytest

from tests.support.triplet_texts import counting_response
from venire.builders.triplets.written.leaks import text_leak


def reason(colours, claims):
    texts = [f"The car is {colour}. So it is a taxi." for colour in colours]
    triplet = dict(zip(("correct", "misperceived", "misreasoned"), texts, strict=True))
    fields = dict(zip(("true", "false", "second"), claims, strict=True))
    leak = text_leak(triplet | {"fact_answer": claims[0], "fact_choices": None}, fields)
    return leak and leak[0]


@pytest.mark.parametrize(
    ("colours", "claims", "expected"),
    [
        (("red", "blue", "green"), ("Red", "blue", "green"), None),
        (("-5", "5", "1,500"), ("-5", "five", "1500"), None),
        (("红色", "黄色", "蓝色"), ("红色", "黄色", "蓝色"), None),
        (("red", "blue", "blue"), ("red", "blue", "green"), "same_wrong_fact"),  # a false account
        (("red", "blue", "dark blue"), ("red", "blue", "dark blue"), "same_wrong_fact"),
        (("red", "navy", "indigo"), ("red", "navy", "navy"), "same_wrong_fact"),
        (("red", "blue", "red"), ("red", "blue", "green"), "true_fact_kept"),
        (("red", "blue", "green"), ("large", "small", "tiny"), "fact_not_stated"),
        (("red", "blue, not red", "green"), ("red", "blue", "green"), "fact_not_stated"),
    ],
)
def test_the_texts_and_the_writers_account_must_both_give_three_values(colours, claims, expected):
    assert reason(colours, claims) == expected


def test_whether_a_row_is_kept_says_nothing_of_which_value_is_true():
    def kept(true, false, third):
        triplet = {
            "correct": counting_response(true, 2),
            "misperceived": counting_response(false, 2),
            "misreasoned": counting_response(third, 2, slip=1),
            "fact_answer": str(true),
            "fact_choices": None,
        }
        return not text_leak(triplet, {"true": str(true), "false": str(false)})

    found = {values: kept(*values) for values in permutations(range(1, 9), 3)}
    assert all(found[a, b, c] == found[b, a, c] for a, b, c in found)
    assert sum(found.values()) > 0.9 * len(found)
