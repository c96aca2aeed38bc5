"""The search for a design, and what it says."""

import pytest

import venire
from venire._util.errors import InputError
from venire.validation.power import search
from venire.validation.power.assumptions import Assumptions, Targets
from venire.validation.power.population import Population
from venire.validation.power.simulated_gates import gates_of

pytestmark = pytest.mark.filterwarnings("error")
ONE_POOL = Assumptions(alpha=0.72, true_r=None)


def power(assumed, **targets):
    wanted = Targets(divergent=assumed.true_r is not None, **targets)
    return search.search(Population(assumed), wanted, gates_of(wanted))


def test_the_raters_needed_follow_spearman_and_brown():
    # At alpha 0.3 the mean of 5 raters has reliability 0.68, and that of 14 has 0.86.
    assumed = Assumptions(alpha=0.3, true_r=None, level="interval", leniency_sd=0)
    targets = {"min_consensus": 0.8, "raters": (5, 14, 20), "items": (200,)}
    found = power(assumed, **targets)
    assert [round(design.chance) for design in found.grid] == [0, 1, 1]
    assert found.smallest.raters == 14
    assert found == power(assumed, **targets)


def test_divergence_needs_items():
    found = power(Assumptions(), raters=(5,), items=(10, 200))
    assert found.grid[0].gates["divergent"] < 0.5
    assert "5 raters in each pool and 200 items" in found.why


def test_a_design_that_was_lucky_in_the_search_is_not_promised(monkeypatch):
    """Every design passes all its screening runs; afresh, 3 raters pass 70% and 5 pass 90%."""
    started = set()

    def outcomes(population, gates, size, rng, seed):
        passes = 10 if size not in started else {3: 7, 5: 9}[size[0]]
        started.add(size)
        return ({"alpha": run % 10 < passes} for run in range(10**6))

    monkeypatch.setattr(search, "simulate_outcomes", outcomes)
    chosen = power(ONE_POOL, min_alpha=0.667, raters=(3, 5), items=(50,)).smallest
    assert (chosen.raters, chosen.chance, chosen.runs) == (5, 0.9, 600)


def test_the_promise_comes_with_its_monte_carlo_interval():
    found = power(ONE_POOL, min_alpha=0.667, raters=(8,), items=(200,))
    chosen = found.smallest
    assert chosen.low < chosen.chance < chosen.high <= chosen.low + 0.05
    assert f"{chosen.runs} fresh simulated studies (95% interval {chosen.interval})" in found.why


def test_the_lower_bound_is_harder_to_pass():
    targets = {"min_alpha": 0.667, "raters": (5,), "items": (50,)}
    point, bound = (power(ONE_POOL, lower_bound=each, **targets) for each in (False, True))
    assert bound.grid[0].chance < point.grid[0].chance - 0.3
    assert bound.smallest is None
    assert "the alpha gate failed most often" in bound.why


def test_a_leniency_that_the_alpha_rules_out_is_capped_with_a_note():
    def with_leniency(sd):
        return venire.power(leniency=sd, r=0, min_alpha=0.667, raters=[5], items=[30], chance=0.99)

    none, much = with_leniency(0), with_leniency(0.8)
    assert none.assumptions.leniency_sd == 0
    assert "lowered" not in " ".join(none.notes)
    used = much.assumptions.leniency_sd
    assert 0.45 < used < 0.6
    assert f"lowered from 0.8 to {used:.2f}" in much.notes[0]


@pytest.mark.parametrize(
    ("assumed", "words"),
    [(Assumptions(alpha=0.5), "never raise alpha"), (Assumptions(0.8, 0.9), "true r is 0.9")],
)
def test_what_no_design_can_fix_is_said(assumed, words):
    found = power(assumed, min_alpha=0.667, raters=(5,), items=(20,))
    assert found.smallest is None
    assert words in found.why


@pytest.mark.parametrize(
    "make",
    [
        lambda: Assumptions(alpha=1.2),
        lambda: Assumptions(true_r=float("nan")),
        lambda: Assumptions(scale=(5, 1)),
        lambda: venire.power(leniency=-1),
        lambda: venire.power(shift=4),
        lambda: venire.power(min_alpha=2),
        lambda: Targets(chance=80),
        lambda: Targets(raters=(1,)),
        lambda: power(ONE_POOL),
    ],
)
def test_impossible_settings_are_refused(make):
    with pytest.raises(InputError):
        make()
