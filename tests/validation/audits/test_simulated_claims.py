"""A few runs of the simulations behind the audit's error rates, on effects too clear to miss."""

from benchmarks.error_rates import audit_claims
from benchmarks.error_rates.pools import Raters, Scenario

CLEAR = Scenario(Raters(raters=20), r=0.3)


def test_a_planted_orientation_is_found():
    *_, to_first, to_second, _ = audit_claims.orientation_rates(CLEAR, norms=False, runs=2)
    assert (to_first, to_second) == (1, 1)


def test_a_planted_persona_effect_is_found():
    assert audit_claims.persona_rates(CLEAR, runs=2, judges=2)[1] == 1


def test_a_poor_judge_falls_short_of_the_human_baseline():
    shares = audit_claims.baseline_rates(Scenario(Raters()), runs=2)
    rates = dict(zip(audit_claims.BASELINE_COLUMNS, shares, strict=True))
    assert (rates["poor judge: reaches"], rates["poor judge: falls short"]) == (0, 1)
