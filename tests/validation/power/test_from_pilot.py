"""A pilot's estimates, and its uncertainty."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from tests.support.simulated_ratings import as_norms, rated, table, true_scores
from venire._util.errors import InputError
from venire.validation.agreement.pools import QuestionData
from venire.validation.power.assumptions import Assumptions
from venire.validation.power.from_pilot import estimate_pilot
from venire.validation.power.plan import PowerPlan
from venire.validation.power.population import Population

pytestmark = pytest.mark.filterwarnings("error")


def data(**pools):
    return QuestionData(table(**pools), "ordinal", scale=(1, 5))


def planned(pilot, raters=(20,), items=(100,), scale=None, **values):
    plan = PowerPlan().with_pilot(pilot, scale, 0).assuming(scale, **values)
    return replace(plan, targets=replace(plan.targets, raters=raters, items=items)).run(0)


def drawn_alphas(pilot):
    found, rng = estimate_pilot(pilot), np.random.default_rng(0)
    return np.array([found.draw(rng).pools["a"].alpha for _ in range(400)])


def test_a_large_pilot_gives_back_the_raters_behind_it():
    assumed = Assumptions(0.5, 0.4, leniency_sd=0.4, centre=3.8, spread=1.4)
    model = Population(assumed).model
    uneven = {name: replace(pool, agreement_sd=0.08) for name, pool in model.pools.items()}
    pools = replace(model, pools=uneven).study(150, 600, np.random.default_rng(1))
    found = estimate_pilot(
        data(**{n: p.value.reshape(600, -1).T for n, p in zip("ab", pools, strict=True)})
    )
    for name in ("alpha", "true_r", "leniency_sd", "centre", "spread"):
        assert getattr(found.assumptions, name) == pytest.approx(getattr(assumed, name), abs=0.1)
    assert found.estimated.pools["a"].agreement_sd == pytest.approx(0.08, abs=0.02)


def test_more_items_do_not_make_up_for_few_raters():
    def doubt(raters, items):
        answers = rated(true_scores(items), 1, raters, noise=0.5, leniency_sd=0.35)
        return drawn_alphas(data(a=answers)).std()

    assert doubt(4, 2000) > 2 * doubt(60, 2000)
    assert doubt(60, 20) > 2 * doubt(60, 2000)


def test_a_small_pilot_says_that_it_cannot_promise():
    answers = rated(true_scores(15), 3, raters=3, noise=0.6)
    found = planned(data(a=answers))
    assert 0.72 < found.assumptions.alpha < 0.8
    assert found.smallest is None
    assert "The pilot is too small to promise a chance of 80%" in found.why
    assert planned(data(a=answers), alpha=found.assumptions.alpha + 0.02).smallest


def test_a_pilot_without_an_interval_promises_nothing():
    found = planned(data(a=rated(true_scores(6), 1, noise=0.1)), raters=(3,))
    assert found.smallest is None
    assert "too small to promise anything" in found.why


def test_raters_who_never_disagreed_still_might():
    alphas = drawn_alphas(data(a=[[1, 2, 3, 4, 5] * 2] * 3))
    assert 0.5 < np.quantile(alphas, 0.1) < 0.95


def test_each_pool_keeps_its_own_alpha():
    scores = true_scores()
    pilot = estimate_pilot(data(a=rated(scores, 1, noise=0.3), b=rated(scores, 2, noise=1)))
    alphas = [pool.alpha for pool in pilot.estimated.pools.values()]
    assert alphas[0] > alphas[1] + 0.25
    assert pilot.assumptions.alpha == alphas[1]


def test_three_pools_are_told_apart_by_their_true_r():
    scores = true_scores()
    truths = {"a": scores, "b": scores, "c": scores[::-1]}
    pilot = data(**{pool: rated(truths[pool], ord(pool), noise=0.3) for pool in truths})
    found = planned(pilot, (3,), (8,))
    assert "the true r of a and b is" in found.why
    (note,) = (note for note in found.notes if "its own true r" in note)
    low, high = map(float, re.findall(r"-?\d\.\d\d", note))
    assert (low < 0.2, high) == (True, pytest.approx(found.assumptions.true_r, abs=0.01))


def test_similar_items_of_a_group_stay_similar():
    pilot = data(a=rated(true_scores(100).repeat(4), 1))
    groups = pd.Series({f"i{item:05}": str(item // 4) for item in range(400)})
    found = estimate_pilot(replace(pilot, groups=groups))
    assert (found.group_size, found.group_r) == (4, pytest.approx(1, abs=0.05))


def test_pilots_with_half_steps_norms_or_one_pool():
    ratings = table(a=(rated(true_scores(), 1) - 1) / 2)
    halves = planned(
        QuestionData(ratings, "ordinal", scale=(0, 2)), (3,), (8,), (0, 2), leniency_sd=0.1
    )
    assert (halves.assumptions.scale, halves.assumptions.true_r) == ((0, 4), None)
    assert halves.assumptions.leniency_sd == pytest.approx(0.2)
    norms = QuestionData(ratings[:0], "ordinal", as_norms(ratings), scale=(0, 2))
    summed = planned(norms, (3,), (8,))
    assert (summed.assumptions.scale, summed.assumptions.level) == ((0, 2), "interval")
    assert "known raters" in " ".join(summed.notes)


def test_a_pilot_can_plan_for_another_scale():
    found = planned(data(a=rated(true_scores(), 1)), (3,), (8,), scale=(1, 9))
    assert found.assumptions.centre == pytest.approx(5, abs=0.3)


def test_a_pilot_without_agreement_is_refused():
    with pytest.raises(InputError, match="one rater"):
        estimate_pilot(data(a=[[1, 2, 3]]))


def test_a_pilot_that_cannot_tell_r_needs_one_assumed():
    scores = true_scores(300)
    pilot = data(a=rated(scores, 1), b=rated(scores, 2, raters=2, noise=2.5))
    with pytest.raises(InputError, match="cannot tell how alike"):
        planned(pilot)
    assert planned(pilot, (3,), (8,), true_r=0.3).assumptions.true_r == 0.3
