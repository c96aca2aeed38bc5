import json
import subprocess
import sys
from contextlib import suppress
from dataclasses import asdict, replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.simulated_ratings import LEVELS, as_norms, rated, table, true_scores
from venire._util.errors import InputError
from venire.validation.agreement.breakdown import classify_items, rater_effects
from venire.validation.agreement.pools import (
    QuestionData,
    agreement,
    compare_pools,
    item_means,
    pool_agreement,
)
from venire.validation.power.from_pilot import estimate_pilot
from venire.validation.stats.estimates import Estimate

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture(params=LEVELS)
def answers(request):
    scores = true_scores(60)
    ratings = table(
        a=rated(scores, 1, missing=0.3) * 1.1,
        b=rated(scores[::-1], 2, raters=9, missing=0.3) * 1.1,
        c=rated(true_scores(70), 3) + 4.0,
    )
    ratings.loc[ratings["pool"] == "c", "rater"] = None
    groups = pd.Series({f"i{item:05}": f"g{item % 25:02}" for item in range(50)})
    return QuestionData(ratings, request.param, groups=groups, pools=("b", "a", "c"))


def test_row_order_and_the_spelling_of_ids_change_nothing(answers):
    rows = answers.ratings.sample(frac=1, random_state=0)
    rows["item_id"] = "图" + rows["item_id"]
    rows["rater"] = rows["pool"] + "-" + rows["rater"]
    for column in ("item_id", "rater", "pool"):
        rows[column] = pd.Categorical(rows[column], ["unused", *rows[column].dropna().unique()])
    groups = answers.groups.add_prefix("图")[::-1] + "!"
    assert agreement(replace(answers, ratings=rows, groups=groups)) == agreement(answers)


def test_other_pools_change_nothing(answers):
    whole = agreement(answers)
    alone = replace(answers, ratings=answers.ratings.query("pool != 'c'"), pools=None)
    assert list(whole.pools) == ["b", "a", "c"]
    assert whole.pools["a"] == pool_agreement(alone, "a")
    assert whole.between[0] == compare_pools(alone, "b", "a")


def test_swapping_the_pools_only_turns_the_shift(answers):
    one, other = compare_pools(answers, "a", "b"), compare_pools(answers, "b", "a")
    assert replace(other, pools=one.pools, shift=one.shift) == one
    if answers.level != "nominal":
        assert (other.shift.value, other.shift.low) == (-one.shift.value, -one.shift.high)


def test_the_seed_moves_the_interval_and_not_the_value(answers):
    one, other = (pool_agreement(answers, "a", seed=seed).alpha for seed in (0, 1))
    assert one.value == other.value
    assert one.low != other.low


def test_copies_of_an_item_in_one_group_do_not_narrow_the_interval():
    matrix = rated(true_scores(40), 1)
    copies = QuestionData(table(a=np.repeat(matrix, 9, axis=1)), "interval")
    groups = pd.Series({f"i{item:05}": f"g{item // 9:02}" for item in range(360)})
    once, grouped, naive = (
        pool_agreement(each, "a").alpha
        for each in (
            QuestionData(table(a=matrix), "interval"),
            replace(copies, groups=groups),
            copies,
        )
    )
    assert grouped.high - grouped.low == pytest.approx(once.high - once.low, rel=0.02)
    assert naive.high - naive.low < (once.high - once.low) / 2


def test_few_groups_give_a_value_but_no_interval_and_no_verdict():
    groups = pd.Series({f"i{item:05}": item % 3 for item in range(120)})
    ratings = table(a=rated(true_scores(), 1), b=rated(6 - true_scores(), 2))
    found = agreement(QuestionData(ratings, "ordinal", groups=groups))
    alpha = found.pools["a"].alpha
    assert alpha.value > 0.5
    assert alpha.low is None
    assert "there are 3" in alpha.reason
    assert found.between[0].verdict == "inconclusive"


@pytest.mark.parametrize(
    ("matrix", "reason"),
    [
        (np.zeros((0, 0)), "no ratings"),
        ([[1, 2, 3]], "one rater"),
        ([[1, np.nan], [np.nan, 2]], "no item has two"),
        ([[1], [2]], "only one item"),
        (np.full((3, 20), 0.1), "every answer is the same"),
    ],
)
def test_undefined_alpha_gives_its_reason(matrix, reason):
    found = pool_agreement(QuestionData(table(a=matrix), "interval"), "a")
    assert found.alpha.value is found.consensus.value is None
    assert reason in found.alpha.reason


def test_an_empty_table_with_named_pools():
    found = agreement(QuestionData(pd.DataFrame(), "ordinal", pools=("a", "b")))
    assert found.pools["a"].ratings == 0
    assert "pool 'a' has no ratings" in found.between[0].why


def test_what_is_left_out_is_counted():
    norms = pd.DataFrame(
        {"item_id": [*"wxyz"], "mean": [1, 2, 3, 4], "sd": [None, None, 1, 1], "n": [1, 5, 5, 5]}
    )
    found = pool_agreement(QuestionData(pd.DataFrame(), "interval", norms.assign(pool="a")), "a")
    assert (found.items, found.ratings, found.single_rated, found.raters) == (4, 16, 1, None)
    assert "Items left out for having no SD: 1." in found.notes


def test_item_means_from_ratings_and_norms():
    ratings = table(a=rated(true_scores(30), 1, missing=0.6), b=rated(true_scores(35), 2))
    mixed = QuestionData(
        ratings.query("pool == 'a'"), "ordinal", as_norms(ratings.query("pool == 'b'"))
    )
    wanted = as_norms(ratings).sort_values(["pool", "item_id"], ignore_index=True)
    pd.testing.assert_frame_equal(item_means(mixed), wanted)


def test_impossible_tables_are_refused():
    ratings = table(a=[[1, 2], [2, 2]])
    for bad, message in (
        (QuestionData(ratings, "interval", as_norms(ratings)), "both single ratings and summaries"),
        (QuestionData(pd.concat([ratings, ratings[:1]]), "interval"), "two ratings by one rater"),
        (
            QuestionData(ratings[:0], "interval", pd.concat([as_norms(ratings)] * 2)),
            "two summaries",
        ),
        (QuestionData(ratings.assign(value=np.inf), "interval"), "too large"),
        (QuestionData(ratings.assign(item_id=None), "interval"), "no 'item_id'"),
    ):
        with pytest.raises(InputError, match=message):
            agreement(bad)


def matrices(values):
    return st.integers(0, 12).flatmap(
        lambda items: st.lists(
            st.lists(st.sampled_from(values), min_size=items, max_size=items),
            min_size=1,
            max_size=4,
        )
    )


ANSWER_SETS = ([3], [0, 1], [5, 5, 5, 4], [0.1, 0.3, np.nan], [-1, 0, 2, 7, np.nan, np.nan])


@pytest.mark.slow
@settings(max_examples=100, deadline=None, derandomize=True, database=None)
@given(
    pools=st.sampled_from(ANSWER_SETS).flatmap(lambda v: st.tuples(matrices(v), matrices(v))),
    level=st.sampled_from(LEVELS),
    form=st.sampled_from(["ratings", "unknown", "norms"]),
    scale=st.sampled_from([None, (-1, 7)]),
)
def test_no_small_table_gives_nan_a_warning_or_an_estimate_without_reason(
    pools, level, form, scale
):
    ratings, norms = table(a=pools[0], b=pools[1]), None
    if form == "unknown":
        ratings = ratings.drop(columns="rater")
    if form == "norms":
        ratings, norms = ratings.query("pool == 'a'"), as_norms(ratings.query("pool == 'b'"))
    answers = QuestionData(ratings, level, norms, scale=scale, pools=("a", "b"))
    found = agreement(answers)
    json.dumps(asdict(found), allow_nan=False)
    for part in (*found.pools.values(), *found.between):
        for estimate in vars(part).values():
            if isinstance(estimate, Estimate):
                assert estimate.reason or estimate.low <= estimate.value <= estimate.high
    assert classify_items(answers)["gap"].notna().all()
    effects = rater_effects(answers)
    undefined = effects[["effect", "r_with_others"]].isna().any(axis=1)
    assert undefined.tolist() == effects["reason"].notna().tolist()
    with suppress(InputError):
        estimate_pilot(answers).draw(np.random.default_rng(0))


def test_agree_loads_neither_scipy_stats_nor_a_studys_schemas(tmp_path):
    path = tmp_path / "ratings.csv"
    table(a=rated(true_scores(), 1), b=rated(true_scores(), 2)).to_csv(path, index=False)
    code = "import sys, venire; venire.agree(sys.argv[1]).as_dict(True); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code, path], text=True).split()
    assert "venire.validation.stats.verdict" in loaded
    assert not {"scipy.stats", "pandera", "venire.study.study"} & set(loaded)
