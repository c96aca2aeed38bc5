"""Ratings, norms and judgments know the same headers."""

import pandas as pd
import pytest

from tests.support.reading import read_judgments, read_norms, read_ratings
from venire.readers.options import JudgmentOptions, RatingOptions


@pytest.mark.parametrize("header", ["item_id", "Stimulus ID", "stimulus", "probe_id", "triplet"])
def test_every_reader_knows_each_name_for_the_item(header):
    answers = pd.DataFrame({header: ["a"], "rater": "x", "value": 4})
    norms = pd.DataFrame({header: ["a"], "m": 4, "std": 1, "count": 9})
    assert read_ratings([answers], RatingOptions()).rows["item"].tolist() == ["a"]
    assert read_norms(norms, RatingOptions()).rows["item"].tolist() == ["a"]
    assert read_judgments(answers, JudgmentOptions(), {}).judgments["item_id"].tolist() == ["a"]


@pytest.mark.parametrize("header", ["score", "rating", "verdict", "answer", "label", "response"])
def test_ratings_and_judgments_know_each_name_for_the_value(header):
    answers = pd.DataFrame({"item": ["a"], "rater": "x", header: 4})
    assert read_ratings([answers], RatingOptions()).rows["value"].tolist() == [4]
    assert read_judgments(answers, JudgmentOptions(), {}).judgments["value"].tolist() == [4]


def test_a_probe_or_a_verdict_never_rivals_a_usual_header_of_ratings():
    frame = pd.DataFrame({"probe": ["p"], "stimulus": "a", "rater": "x", "verdict": 1, "score": 4})
    rows = read_ratings([frame], RatingOptions()).rows
    assert rows[["item", "value"]].to_numpy().tolist() == [["a", 4]]


@pytest.mark.parametrize("word", ["N/A", "n.a.", "<NA>", "None", "#NULL!"])
def test_every_reader_knows_each_word_for_a_missing_value(word):
    answers = pd.DataFrame({"item": ["a", "b"], "rater": "x", "value": ["4", word]})
    norms = pd.DataFrame({"item": ["a", "b"], "mean": ["4", word], "sd": 1, "n": 9})
    assert read_ratings([answers], RatingOptions()).set_aside == {"missing": 1}
    assert read_norms(norms, RatingOptions()).set_aside == {"missing": 1}
    outcomes = read_judgments(answers, JudgmentOptions(), {}).judgments["outcome"]
    assert outcomes.tolist() == ["ok", "empty"]
