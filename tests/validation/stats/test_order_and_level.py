"""Order and level have a verdict each."""

import re

import numpy as np
import pytest

from benchmarks.error_rates import pools as simulations
from tests.support.simulated_ratings import rated, table, true_scores
from venire.validation.agreement.pools import QuestionData, compare_pools
from venire.validation.stats.estimates import Thresholds

pytestmark = pytest.mark.filterwarnings("error")
SCORES, OTHER = true_scores(300), true_scores(300, seed=101)


def mixed(r):
    return 3 + r * (SCORES - 3) + np.sqrt(1 - r**2) * (OTHER - 3)


def compared(second, level="ordinal", **thresholds):
    answers = QuestionData(table(north=rated(SCORES, 1), south=second), level, scale=(1, 5))
    return compare_pools(answers, "north", "south", thresholds=Thresholds(**thresholds))


CASES = [
    (rated(SCORES, 2), "alike", "equivalent", "similar"),
    (rated(SCORES - 0.8, 2), "alike", "shifted", "shifted"),
    (rated(mixed(0.8), 2), "partly different", "equivalent", "inconclusive"),
    (rated(mixed(0.8) + 0.8, 2), "partly different", "shifted", "shifted"),
    (rated(mixed(0.2) + 0.8, 2), "divergent", "shifted", "divergent"),
    (rated(SCORES + 2.8, 2, noise=0.4), "inconclusive", "shifted", "shifted"),
    (rated(SCORES, 2) + np.c_[[0.6, -0.6, 0.4, -0.4, 0]], "alike", "inconclusive", "similar"),
    (np.full((5, 300), 5), "unreliable", "shifted", "unreliable"),
    (rated(SCORES[:5], 2), "inconclusive", "inconclusive", "inconclusive"),
    (rated(SCORES, 2, raters=1), "inconclusive", "inconclusive", "inconclusive"),
]


@pytest.mark.parametrize(("second", "order", "level", "verdict"), CASES)
def test_each_has_its_verdict_and_every_sentence_names_both_pools(second, order, level, verdict):
    found = compared(second)
    assert (found.order, found.level, found.verdict) == (order, level, verdict)
    for sentence in re.split(r"(?<=\.) (?=[A-Z])", found.why):
        assert "'north'" in sentence
        assert "'south'" in sentence


def test_equivalence_needs_the_whole_interval_within_the_threshold():
    second = rated(SCORES, 2, leniency_sd=0.3)
    shift = compared(second).shift
    reach = max(-shift.low, shift.high) / 4
    assert compared(second, min_shift=reach * 1.01).level == "equivalent"
    assert compared(second, min_shift=reach * 0.99).level == "inconclusive"


def test_a_real_shift_among_lenient_raters_is_not_called_equivalent():
    rates = simulations.verdict_rates(simulations.SAME_ORDER["harsher by 0.3"], 40)
    assert rates["similar"] > 0.15
    assert rates["equivalent"] == 0


def test_unordered_answers_have_no_level():
    found = compared(rated(SCORES, 2), "nominal")
    assert found.level == "inconclusive"
    assert "have no level" in found.why


def test_the_order_can_rest_on_the_interval_for_new_raters():
    second = rated(mixed(0.6), 2)
    r = compared(second).r_corrected
    between = (r.high + r.new_raters.high) / 2 + 0.005
    assert compared(second, max_r=between).order == "divergent"
    found = compared(second, max_r=between, new_raters=True)
    assert (found.order, found.verdict) == ("partly different", "inconclusive")
    assert f"{r.new_raters.high:.2f}] for new raters" in found.why
