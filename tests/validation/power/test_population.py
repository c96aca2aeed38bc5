"""Simulated studies have the alpha, r, leniency and shift that were assumed."""

import numpy as np
import pytest

from venire.validation.power.answer_scale import AnswerScale
from venire.validation.power.assumptions import Assumptions
from venire.validation.power.population import Population
from venire.validation.stats.alpha import alpha_value
from venire.validation.stats.estimates import Thresholds
from venire.validation.stats.pool_data import Ratings
from venire.validation.stats.verdict import compare

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("correlation", [0.1, 0.5, 0.9])
def test_yes_or_no_answers_follow_the_arcsine_law(correlation):
    scale = AnswerScale((0, 1), "nominal", 0.5, 0.3)
    assert scale.alpha(correlation) == pytest.approx(2 / np.pi * np.arcsin(correlation), abs=1e-3)


@pytest.mark.parametrize(
    "assumed",
    [
        Assumptions(alpha=0.7, true_r=0.7),
        Assumptions(alpha=0.4, true_r=0.6, centre=4.3),
        Assumptions(alpha=0.9, true_r=-0.3, scale=(1, 9), level="ratio"),
        Assumptions(alpha=0.6, true_r=0.2, scale=(0, 1000), level="interval"),
        Assumptions(alpha=0.5, true_r=0.4, scale=(1, 4), level="nominal"),
        Assumptions(alpha=0.5, true_r=0.5, scale=(0, 1), level="nominal", centre=0.7),
    ],
)
def test_simulated_studies_match_their_assumptions(assumed):
    population, rng = Population(assumed), np.random.default_rng(1)
    studies = [population.study(4, 20, rng) for _ in range(3000)]
    item = np.arange(60_000).repeat(4)
    pools = [Ratings(item, np.concatenate([s[side].value for s in studies])) for side in (0, 1)]
    group, settings = np.arange(60_000) // 600, (assumed.level, None, Thresholds(), 0)
    assert alpha_value(pools[0], assumed.level) == pytest.approx(assumed.alpha, abs=0.01)
    found = compare(("a", "b"), pools, group, *settings)
    assert found.r_corrected.value == pytest.approx(assumed.true_r, abs=0.015)


def test_leniency_is_the_sd_of_the_raters_means_and_shift_the_gap_of_the_pools():
    population = Population(Assumptions(0.5, leniency_sd=0.4, shift=0.6))
    pools = population.study(1500, 1000, np.random.default_rng(0))
    first, second = (pool.value.reshape(1000, -1).mean(axis=0) for pool in pools)
    assert first.std() == pytest.approx(0.4, abs=0.02)
    assert first.mean() - second.mean() == pytest.approx(0.6, abs=0.07)


@pytest.mark.parametrize(("alpha", "sd"), [(0.7, 0.31), (0.3, 0.5)])
def test_the_default_leniency_is_that_of_real_raters(alpha, sd):
    assert Population(Assumptions(alpha)).simulated.leniency_sd == pytest.approx(sd, abs=0.02)


def test_a_crowd_shares_the_items():
    (pool,) = Population(Assumptions(true_r=None), {"a": 30}).study(
        3, 200, np.random.default_rng(0)
    )
    assert set(pool.counts) == {3}
    assert len(set(pool.rater)) == 30
    assert (np.diff(pool.rater.reshape(200, 3)) > 0).all()
