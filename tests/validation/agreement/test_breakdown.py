import numpy as np
import pandas as pd
import pytest

from tests.support.simulated_ratings import LEVELS, as_norms, rated, table, true_scores
from venire.validation.agreement.breakdown import classify_items, rater_effects, split_by
from venire.validation.agreement.pools import QuestionData, agreement, pool_agreement

pytestmark = pytest.mark.filterwarnings("error")
NO = np.nan


def classes(level="ordinal", scale=(1, 5), **pools):
    found = classify_items(QuestionData(table(**pools), level, scale=scale))
    return found["standing"].tolist(), found["gap"].round(2).tolist()


def test_each_part_equals_agreement_on_its_rows_and_unlabelled_items_are_kept():
    ratings = table(a=rated(true_scores(), 1), b=rated(true_scores(), 2))
    labels = pd.Series({f"i{item:05}": ["food", "dress"][item % 2] for item in range(100)})
    parts = split_by(QuestionData(ratings, "ordinal"), labels)
    assert list(parts) == ["dress", "food", "(none)"]
    food = ratings[ratings["item_id"].map(labels) == "food"]
    assert parts["food"] == agreement(QuestionData(food, "ordinal"))
    assert parts["(none)"].pools["a"].items == 20


def test_items_are_classified_between_pools_on_any_scale():
    first = np.array([[3, 2, 5, 3, 4], [4, 3, 5, 3, 4]])
    second = np.array([[5, 1, 1, 3, NO], [5, 1, 2, 4, NO]])
    wanted = ["anchor_high", "anchor_low", "contested", "middling", "unrated"]
    assert classes(a=first, b=second) == (wanted, [1.5, 1.5, 3.5, 0.5, 0])
    assert classes(scale=(-0.2, 0.2), a=(first - 3) / 10, b=(second - 3) / 10)[0] == wanted
    ratings = table(a=first, b=second)
    summed = classify_items(QuestionData(ratings[:0], "interval", as_norms(ratings), scale=(1, 5)))
    assert summed["standing"].tolist() == wanted


def test_a_third_pool_can_contest_an_anchor():
    assert classes(a=[[5, 5]], b=[[5, 4]], c=[[4, 2]]) == (["anchor_high", "contested"], [1, 3])


def test_one_pool_is_judged_by_its_spread():
    found = classes(a=[[5, 1, 3, 2], [5, 5, 3, NO]])
    assert found == (["anchor_high", "contested", "middling", "unrated"], [0, 2.83, 0, 0])


def test_nominal_anchors_have_one_favourite():
    first, second = [[0, 0, 0, 2], [0, 0, 1, 2], [1, 0, 2, 2]], [[0, 1, 0, NO], [0, 1, 0, NO]]
    assert classes("nominal", a=first, b=second) == (
        ["anchor", "contested", "contested", "unrated"],
        [0.33, 1, 0.67, 0],
    )
    assert classes("nominal", a=first)[0] == ["anchor", "anchor", "contested", "anchor"]


def test_a_reversed_rater_stands_out():
    matrix = rated(true_scores(), 1)
    matrix[3] = 6 - matrix[3]
    effects = rater_effects(QuestionData(table(a=matrix), "ordinal"))
    assert effects.query("effect < 0")["rater"].tolist() == ["r0003"]
    others = np.delete(matrix, 3, axis=0).mean(axis=0)
    assert effects["r_with_others"][3] == pytest.approx(np.corrcoef(matrix[3], others)[0, 1])


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize(("raters", "items"), [(6, 50), (2000, 3000)])
def test_alpha_without_a_rater_is_alpha_of_the_other_rows(level, raters, items):
    ratings = table(a=rated(true_scores(items), 1, raters=4, missing=0.3))
    offset = ratings["item_id"].str[1:].astype(int) * 7
    ratings["rater"] = ((ratings["rater"].str[1:].astype(int) + offset) % raters).astype(str)
    effects = rater_effects(QuestionData(ratings, level))
    assert effects["ratings"].sum() == len(ratings)
    for row in effects.sort_values("effect").iloc[[0, 3, -1]].itertuples():
        rest = pool_agreement(QuestionData(ratings[ratings["rater"] != row.rater], level), "a")
        # In a crowd, ordinal ranks move only to first order.
        margin = 2e-6 if level == "ordinal" else 1e-10
        assert row.alpha_without == pytest.approx(rest.alpha.value, abs=margin)


def test_two_raters_cannot_spare_one_and_unknown_raters_have_no_rows():
    ratings = table(a=rated(true_scores(), 1, raters=2))
    effects = rater_effects(QuestionData(ratings, "ordinal"))
    assert effects["reason"].tolist() == ["alpha is undefined without this rater"] * 2
    unknown = rater_effects(QuestionData(ratings.drop(columns="rater"), "ordinal"))
    assert unknown.empty
    assert list(unknown) == list(effects)
