import numpy as np
import pandas as pd
import pytest

import venire

TRUTH = np.arange(60) % 5 + 1


def audited(truth, scores, **options):
    ratings = pd.DataFrame({"item": np.tile(range(60), 2), "rater": np.repeat(["a", "b"], 60)})
    judgments = pd.DataFrame(scores).reset_index(names="item").melt("item", var_name="judge")
    found = venire.audit(
        ratings=ratings.assign(value=np.tile(truth, 2)), judgments=judgments, **options
    ).as_dict()
    (question,) = found["questions"].values()
    return {judge: own["pools"]["all"]["mae"] for judge, own in question["judges"].items()}


def test_a_judge_on_the_raters_scale_is_not_squeezed_by_anothers():
    errors = audited(TRUTH, {"g": TRUTH, "h": (TRUTH - 1) * 25}, judge_scale=(0, 100))
    assert errors["h"]["value"] == pytest.approx(0)
    assert "run of its own" in errors["g"]["reason"]


def test_scores_are_not_mapped_onto_the_part_of_a_scale_that_raters_used():
    truth = TRUTH.clip(max=4)
    assert "--scale" in audited(truth, {"g": TRUTH}, judge_scale=(1, 5))["g"]["reason"]
    stated = audited(truth, {"g": TRUTH}, judge_scale=(1, 5), scale=(1, 5))
    assert stated["g"]["value"] == pytest.approx(0.2)


def test_one_code_among_the_scores_does_not_make_the_error():
    assert audited(TRUTH, {"g": [999, *TRUTH[1:]]})["g"]["value"] == pytest.approx(0)


def test_a_question_on_the_raters_scale_is_not_squeezed_by_anothers():
    truth = pd.DataFrame({"item": range(60), "long": TRUTH % 3, "short": TRUTH % 2})
    scores = truth.melt("item", var_name="question")
    ratings = pd.concat([scores.assign(rater="a"), scores.assign(rater="b")])
    found = venire.audit(ratings=ratings, judgments=scores.assign(judge="g"), judge_scale=(0, 2))
    questions = found.as_dict()["questions"]
    errors = {name: one["judges"]["g"]["pools"]["all"]["mae"] for name, one in questions.items()}
    assert errors["long"]["value"] == 0
    assert "run of its own" in errors["short"]["reason"]
