import numpy as np
import pytest

from venire.validation.stats.simulate import simulate_choices, simulate_ratings


def test_ratings_are_rounded_onto_the_scale():
    rng = np.random.default_rng(0)
    answers = simulate_ratings([-9, -0.4, 1.2, 9], 2, scale=(-2, 2), noise=0, rng=rng)
    assert answers.tolist() == [[-2, 0, 1, 2]] * 2
    assert answers.dtype == np.int64


def test_noise_and_leniency_have_the_sizes_asked_for():
    rng = np.random.default_rng(0)
    answers = simulate_ratings([50] * 400, 400, scale=(0, 100), noise=6, leniency_sd=3, rng=rng)
    assert answers.std(axis=1).mean() == pytest.approx(6, rel=0.02)
    assert answers.mean(axis=1).std() == pytest.approx(3, rel=0.1)


def test_choices_are_right_as_often_as_asked_and_else_spread_evenly():
    rng = np.random.default_rng(0)
    picks = simulate_choices([2] * 2000, 10, choices=4, accuracy=0.7, rng=rng)
    assert np.bincount(picks.ravel()) / picks.size == pytest.approx([0.1, 0.1, 0.7, 0.1], abs=0.01)
