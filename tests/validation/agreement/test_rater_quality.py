import numpy as np
import pandas as pd
import pytest

from venire.cards.html import render_html
from venire.specs.spec import Spec
from venire.study.study import Study
from venire.tables import make_table
from venire.validation.agreement.rater_quality import flag_raters

ITEMS = 60


def answers(rater, values, role="normal", seconds=6.0, expected=np.nan):
    return pd.DataFrame({"value": values}).assign(
        item_id=lambda rows: rows.index.astype(str),
        question="fit",
        pool="us",
        round="main",
        shown="0" * 64,
        status="ok",
        simulated=False,
        rater=rater,
        role=role,
        seconds=seconds,
        expected=expected,
    )


def honest(truth, rng):
    return np.clip(np.rint(truth + rng.normal(0, 0.7, len(truth))), 1, 5)


def study_of(parts, **spec):
    spec = Spec(
        name="s",
        version="1.0.0",
        pools={"us": {}},
        questions={"fit": {"scale": [1, 5], "text": "Does it fit?"}},
        **spec,
    )
    return Study(spec, {"ratings": make_table("ratings", pd.concat(parts))})


def honest_pool(truth, rng):
    parts = []
    for rater in "abcde":
        parts.append(answers(rater, honest(truth, rng)))
        parts.append(answers(rater, honest(truth[:10], rng), "repeat"))
        parts.append(answers(rater, [1, 5, 2], "attention", expected=[1, 5, 2]))
    return parts


def test_each_kind_of_bad_rater_is_flagged_and_still_counts():
    rng = np.random.default_rng(0)
    truth = rng.uniform(1, 5, ITEMS)
    fickle = honest(truth, rng)
    study = study_of(
        [
            *honest_pool(truth, rng),
            answers("hasty", honest(truth, rng), seconds=0.4),
            answers("stuck", [3] * ITEMS),
            answers("mirror", 6 - honest(truth, rng)),
            answers("absent", honest(truth, rng)),
            answers("absent", [3, 5, 3], "attention", expected=[1, 5, 2]),
            answers("fickle", fickle),
            answers("fickle", 6 - fickle[:10], "repeat"),
        ]
    )
    flags = flag_raters(study)
    assert {(flag.rater, flag.kind) for flag in flags} == {
        ("hasty", "too fast"),
        ("stuck", "always the same"),
        ("mirror", "reversed"),
        ("absent", "attention"),
        ("fickle", "inconsistent"),
    }
    assert len(study.ratings) == 10 * ITEMS
    assert "Failed 2 of 3 attention checks." in render_html(
        "conduct.html", study=study, flags=flags
    )


@pytest.mark.parametrize(("low", "high"), [(1, 5), (2.7, 3.3), (5.5, 7)])
def test_honest_raters_are_left_alone_even_where_items_hardly_differ(low, high):
    rng = np.random.default_rng(1)
    pools = [honest_pool(rng.uniform(low, high, ITEMS), rng) for _ in range(4)]
    assert [flag for pool in pools for flag in flag_raters(study_of(pool))] == []


def test_an_excluded_rater_keeps_their_flag_and_the_limit_is_a_setting():
    slow = answers("a", [1, 2, 3, 4, 5], seconds=4).assign(status="excluded")
    study = study_of([slow], exclude={"raters": {"a": "hasty"}}, annotation={"min_seconds": 5})
    assert [(flag.kind, flag.excluded) for flag in flag_raters(study)] == [("too fast", True)]


def test_too_few_ratings_flag_nobody():
    assert flag_raters(study_of([answers("a", [])])) == []
    assert flag_raters(study_of([answers("a", [1, 1], seconds=0.1), answers("b", [5, 4])])) == []
