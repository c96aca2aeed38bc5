from dataclasses import replace

import numpy as np
import pytest

from tests.support.simulated_ratings import as_norms, rated, table, true_scores
from venire._util.errors import InputError
from venire.validation.agreement.pools import QuestionData, agreement
from venire.validation.power.from_pilot import assumptions_from_pilot
from venire.validation.power.population import Assumptions, Population
from venire.validation.power.search import Targets, power

pytestmark = pytest.mark.filterwarnings("error")


def simulated(assumed, raters, items):
    pools = Population(assumed).study(raters, items, np.random.default_rng(1))
    matrices = [pool.value.reshape(items, raters).T for pool in pools]
    ratings = table(**dict(zip("ab", matrices, strict=False)))
    return QuestionData(ratings, assumed.level, scale=assumed.scale)


@pytest.mark.parametrize(
    "assumed",
    [
        Assumptions(alpha=0.4, true_r=0.6),
        Assumptions(alpha=0.9, true_r=-0.3, scale=(1, 9), level="interval"),
        Assumptions(alpha=0.5, true_r=0.4, scale=(1, 4), level="nominal"),
        Assumptions(alpha=0.5, true_r=0.5, scale=(0, 1), level="nominal", centre=0.7),
    ],
)
def test_simulated_studies_match_their_assumptions(assumed):
    found = agreement(simulated(assumed, 12, 2000))
    assert found.pools["a"].alpha.value == pytest.approx(assumed.alpha, abs=0.03)
    assert found.between[0].r_corrected.value == pytest.approx(assumed.true_r, abs=0.05)


def test_a_large_pilot_gives_back_the_assumptions_behind_it():
    assumed = Assumptions(0.5, 0.4, leniency_sd=0.4, centre=3.8, spread=1.4)
    found = assumptions_from_pilot(simulated(assumed, 150, 1000))
    for name in ("alpha", "true_r", "leniency_sd", "centre", "spread"):
        assert getattr(found, name) == pytest.approx(getattr(assumed, name), abs=0.1), name
    assert found.scale == (1, 5)


def test_pilots_with_half_steps_norms_or_one_pool():
    ratings = table(a=(rated(true_scores(), 1) - 1) / 2)
    halves = assumptions_from_pilot(QuestionData(ratings, "ordinal"))
    assert (halves.scale, halves.true_r) == ((0, 4), None)
    summed = assumptions_from_pilot(
        QuestionData(ratings[:0], "ordinal", as_norms(ratings), scale=(0, 2))
    )
    assert (summed.scale, summed.level) == ((0, 2), "interval")


def test_a_pilot_without_agreement_is_refused():
    with pytest.raises(InputError, match="one rater"):
        assumptions_from_pilot(QuestionData(table(a=[[1, 2, 3]]), "ordinal"))


def test_the_raters_needed_follow_spearman_and_brown():
    # At alpha 0.3 the mean of 5 raters has reliability 0.68, and that of 14 has 0.86.
    assumed = Assumptions(alpha=0.3, true_r=None, level="interval", leniency_sd=0)
    targets = Targets(min_consensus=0.8, raters=(5, 14, 20), items=(200,))
    found = power(assumed, targets)
    assert [round(design.chance) for design in found.grid] == [0, 1, 1]
    assert found.smallest.raters == 14
    assert found == power(assumed, targets)


def test_divergence_needs_items():
    found = power(Assumptions(), Targets(raters=(5,), items=(10, 200)))
    assert found.grid[0].gates["divergent"] < 0.5
    assert "5 raters in each pool and 200 items" in found.why


def test_the_lower_bound_is_harder_to_pass():
    assumed = Assumptions(alpha=0.75, true_r=None)
    targets = Targets(min_alpha=0.667, raters=(5,), items=(50,))
    point, bound = (power(assumed, replace(targets, lower_bound=each)) for each in (False, True))
    assert bound.grid[0].chance < point.grid[0].chance - 0.3
    assert bound.smallest is None
    assert "the alpha gate passed in" in bound.why


@pytest.mark.parametrize(
    ("assumed", "words"),
    [(Assumptions(alpha=0.5), "never raise alpha"), (Assumptions(0.8, 0.9), "true r is 0.9")],
)
def test_what_no_design_can_fix_is_said(assumed, words):
    found = power(assumed, Targets(min_alpha=0.667, raters=(5,), items=(50,)))
    assert found.smallest is None
    assert words in found.why


@pytest.mark.parametrize(
    "make",
    [
        lambda: Assumptions(alpha=1.2),
        lambda: Assumptions(true_r=float("nan")),
        lambda: Assumptions(scale=(5, 1)),
        lambda: Assumptions(leniency_sd=-1),
        lambda: Targets(chance=80),
        lambda: Targets(raters=(1,)),
        lambda: power(Assumptions(true_r=None), Targets()),
    ],
)
def test_impossible_settings_are_refused(make):
    with pytest.raises(InputError):
        make()
