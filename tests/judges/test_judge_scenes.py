import io

import pytest
from PIL import Image

from tests.support.judging import judge, judgments
from tests.support.studies.scenes import change_triplets
from venire.tables import make_table

pytestmark = pytest.mark.slow


def verdicts(rows):
    return rows.groupby(["view", "text"])["value"].mean().to_dict()


def test_a_perfect_judge_gives_the_ideal_verdicts(drawn, fake_chat):
    ideal = {
        ("image", "clean"): 1,
        ("image", "corrupted"): 0,
        ("image_flip", "corrupted"): 1,
        ("image_null", "corrupted"): 0,
    }
    assert verdicts(judgments(judge(drawn, fake_chat, task="grounding"))) == ideal
    assert len(fake_chat.requests) == 8
    assert {len(request.turns) for request in fake_chat.requests} == {1}
    more = judge(drawn, fake_chat, task="grounding", blank=True, clean_edits=True)
    assert more.calls == 8
    assert verdicts(judgments(more)) == ideal | {
        ("image_flip", "clean"): 0,
        ("image_null", "clean"): 1,
        ("blank", "clean"): 0,
        ("blank", "corrupted"): 0,
    }
    colours = [
        Image.open(io.BytesIO(request.images[0])).getcolors(1) for request in fake_chat.requests
    ]
    assert sum(found is not None for found in colours) == 4


@pytest.mark.parametrize("orders", [2, 6])
def test_scores_go_to_their_responses_in_balanced_orders(drawn, fake_chat, orders):
    rows = judgments(judge(drawn, fake_chat, task="ranking", orders=orders))
    ranked = rows[rows["task"].eq("ranking")]
    assert len(ranked) == 2 * orders * 3
    scores = set(zip(ranked["text"], ranked["value"], strict=True))
    assert scores == {("correct", 9), ("misperceived", 5), ("misreasoned", 2)}
    for _, shown in ranked.groupby("item_id")["order"]:
        lists = [order.split(",") for order in set(shown)]
        assert len(lists) == orders
        assert all(order[::-1] in lists for order in lists)


@pytest.mark.parametrize("listed", [True, False])
def test_the_fact_is_asked_with_no_response_in_sight(drawn, fake_chat, listed):
    if not listed:
        change_triplets(drawn, lambda rows: make_table("triplets", rows.assign(fact_choices=None)))
    rows = judgments(judge(drawn, fake_chat, task="ranking"))
    assert list(rows.query("task == 'fact'")["value"]) == [1, 1]
    facts = [request for request in fake_chat.requests if "Response" not in request.text]
    assert [(len(request.turns), " | " in request.text) for request in facts] == [(1, listed)] * 2

    def wrong(request, right=fake_chat.respond):
        answers = request.text.split(": ")[-1].split(" | ") if listed else ["98765"]
        return next(answer for answer in answers if answer != right(request))

    fake_chat.respond = wrong
    rows = judgments(judge(drawn, fake_chat, task="ranking", temperature=1, attempts=1))
    assert list(rows.query("task == 'fact'")["value"]) == [0, 0]
    assert set(rows.query("task == 'ranking'")["outcome"]) == {"unreadable"}


def test_a_tie_is_recorded_as_given(drawn, fake_chat):
    fake_chat.respond = lambda request: "<answer>7</answer>" * 3
    rows = judgments(judge(drawn, fake_chat, task="ranking", attempts=1))
    assert set(rows.query("task == 'ranking'")["value"]) == {7}
