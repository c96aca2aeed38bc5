"""What `venire power` promises, against how often fresh studies pass the real gates."""

import os
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from venire._util.errors import InputError
from venire.specs.gates import Reliability
from venire.specs.spec import Spec
from venire.study.study import Study
from venire.validation.agreement.of_study import question_data
from venire.validation.gates.pools import divergence, reliability
from venire.validation.power.designs import StudyDesign, simulate_outcomes
from venire.validation.power.plan import PowerPlan
from venire.validation.stats.alpha import alpha_value
from venire.validation.stats.pool_data import Ratings

from .tables import print_table

TOLERANCE = 0.05
PUBLIC_DATA = Path(os.environ.get("VENIRE_DATA", Path(__file__).parents[3] / "shared" / "data"))
ALPHA, DIVERGENT = {"check": "reliability"}, {"check": "divergence"}
NO_NORMS = pd.DataFrame(columns=["item_id", "question", "pool", "mean", "sd", "n", "status"])


def make_spec(*gates, pools="ab", pool=None, **question):
    return Spec.model_validate(
        {
            "name": "planned",
            "version": "1.0.0",
            "pools": {name: pool or {} for name in pools},
            "questions": {"q": {"text": "How good?", **(question or {"scale": [1, 5]})}},
            "gates": [gate | {"question": "q"} for gate in gates],
        }
    )


def make_study(spec, pools):
    ids = [f"{item:04}" for item in pools[0].items]
    ratings = {
        "item_id": pd.Categorical.from_codes(np.concatenate([p.item for p in pools]), ids),
        "pool": pd.Categorical(list(spec.pools)).repeat([len(p.item) for p in pools]),
        "rater": np.concatenate([pool.rater for pool in pools]),
        "value": np.concatenate([pool.value for pool in pools]),
    }
    tables = {
        "items": pd.DataFrame({"item_id": ids, "group_id": ids}),
        "ratings": pd.DataFrame(ratings | {"question": "q", "status": "ok", "role": "normal"}),
        "norms": NO_NORMS,
    }
    return Study(spec, tables)


def passes(spec, pools):
    """Whether the ratings pass the spec's gates, as `venire validate` runs them."""
    study = make_study(spec, pools)
    return all(
        result.status == "pass"
        for gate in spec.gates
        for result in (reliability if isinstance(gate, Reliability) else divergence)(gate, study)
    )


@dataclass(frozen=True)
class OtherRaters:
    """Shares no code with the product: uniform items, logistic noise and uneven answer steps."""

    noise: float = 0.3
    leniency: float = 0.3
    r: float | None = None  # the share of items on which two pools have the same true score
    uneven: float = 0  # the SD of the logarithm of each rater's noise

    def study(self, raters, items, rng):
        first, other = rng.uniform(-1.7, 1.7, (2, items))
        second = np.where(rng.random(items) < (self.r or 0), first, other)
        return [self._rate(truth, raters, rng) for truth in (first, second)[: 1 + bool(self.r)]]

    def _rate(self, truth, raters, rng):
        noise = self.noise * rng.lognormal(0, self.uneven, (raters, 1))
        felt = rng.logistic(truth + rng.normal(0, self.leniency, (raters, 1)), noise)
        return Ratings.from_matrix(1.0 + np.digitize(felt, [-1.4, -0.6, 0.2, 1.1]))

    def measured(self):
        """The assumptions that describe these raters, as a user would give them."""
        rng, two = np.random.default_rng(0), replace(self, r=None)
        answers = np.concatenate([two.study(2, 5, rng)[0].value for _ in range(30_000)])
        alpha = alpha_value(Ratings(np.arange(len(answers)) // 2, answers), "ordinal")
        means = two.study(2000, 2000, rng)[0].value.reshape(2000, -1).mean(axis=0)
        return {"alpha": alpha, "leniency_sd": means.std()} | ({"true_r": self.r} if self.r else {})


@dataclass(frozen=True)
class RealRaters:
    """Draws raters and items, with replacement, from a complete table of real answers."""

    answers: np.ndarray

    def study(self, raters, items, rng):
        rows = rng.choice(len(self.answers), raters, replace=False)
        return [Ratings.from_matrix(rng.choice(self.answers[rows], items, axis=1))]


@dataclass(frozen=True)
class Setting:
    spec: Spec
    assumed: dict = field(default_factory=dict)
    raters: OtherRaters | None = None  # by default fresh studies come from the product's model

    def rates(self, fresh):
        assumed = self.raters.measured() if self.raters else self.assumed
        plan = PowerPlan.of_spec(self.spec, "q").assuming(**assumed)
        design = plan.run(seed=0).smallest
        source, rng = self.raters or plan.resolve()[0], np.random.default_rng(1)
        studies = (source.study(design.raters, design.items, rng) for _ in range(fresh))
        passed = np.mean([passes(self.spec, pools) for pools in studies])
        return f"{design.raters} x {design.items}", (design.chance, passed)


PAPER, ONE_POOL = make_spec(ALPHA, DIVERGENT), make_spec(ALPHA, pools="a")
CONSENSUS = ALPHA | {"statistic": "consensus", "min": 0.8}
SETTINGS = {
    "alpha 0.7, r 0.7": Setting(PAPER, {"alpha": 0.7, "true_r": 0.7}),
    "one pool, alpha 0.72": Setting(ONE_POOL, {"alpha": 0.72}),
    "yes or no, consensus": Setting(
        make_spec(CONSENSUS, DIVERGENT, choices=["y", "n"]), {"alpha": 0.45}
    ),
    "three points, lower bound": Setting(
        make_spec(ALPHA | {"lower_bound": True}, pools="a", scale=[1, 3]), {"alpha": 0.77}
    ),
    "four choices": Setting(make_spec(ALPHA, DIVERGENT, choices=list("wxyz")), {"alpha": 0.73}),
    "gates for new raters": Setting(
        make_spec(ALPHA | {"new_raters": True, "min": 0.6}, DIVERGENT | {"new_raters": True}),
        {"alpha": 0.8},
    ),
    "a crowd of 30, alike and shifted": Setting(
        make_spec(
            DIVERGENT | {"order": "alike", "level": "shifted"}, pool={"raters": 30, "per_item": 3}
        ),
        {"true_r": 0.95, "shift": 0.4},
    ),
    "another simulator": Setting(PAPER, raters=OtherRaters(0.24, 0.3, r=0.5)),
}
# Raters who break an assumption that the output states.
OUTSIDE = {"raters differ in care": Setting(ONE_POOL, raters=OtherRaters(0.25, 0.3, uneven=0.25))}


def any_raters(rng, r=None):
    return OtherRaters(*rng.uniform((0.12, 0.05), (0.4, 0.45)), r, rng.uniform(0, 0.3))


@dataclass(frozen=True)
class Pilots:
    spec: Spec
    raters: object  # draws the people behind one pilot and its study
    pilot: tuple[int, int]
    design: tuple[int, int]
    runs: int = 20

    def rates(self, fresh):
        """The mean chance and the pass rate: over all pilots, then over those that promise 80%."""
        chance, promised, passed, high = self.outcomes(fresh)
        return chance.mean(), passed.mean(), high.mean(), promised[high].mean(), passed[high].mean()

    def outcomes(self, fresh):
        """For each pilot: its chance, its promise, its study's pass, and whether it promises."""
        rng, rows = np.random.default_rng(2), []
        while len(rows) < fresh:
            raters = self.raters(rng)
            answers = question_data(make_study(self.spec, raters.study(*self.pilot, rng)), "q")
            try:
                plan = PowerPlan.of_spec(self.spec, "q").with_pilot(answers, None, 0)
                outcomes = simulate_outcomes(*plan.resolve(), self.design, rng)
            except InputError:  # the pilot is refused, so it promises nothing
                continue
            # As in the search, the runs that choose do not also give the promise.
            chosen, promised = (
                StudyDesign.of(self.design, list(islice(outcomes, runs))).chance
                for runs in (self.runs, self.runs // 2)
            )
            rows.append((chosen, promised, passes(self.spec, raters.study(*self.design, rng))))
        chosen, promised, passed = np.array(rows).T
        return (2 * chosen + promised) / 3, promised, passed, chosen >= 0.8


def pilots(real):
    yield "5 raters, 40 items", Pilots(ONE_POOL, any_raters, (5, 40), (5, 200))
    yield "3 raters, 100 items", Pilots(ONE_POOL, any_raters, (3, 100), (8, 100))
    yield (
        "two pools of 5, 40 items",
        Pilots(
            PAPER, lambda rng: any_raters(rng, rng.uniform(0.01, 0.9)), (5, 40), (5, 60), runs=10
        ),
    )
    if real:
        yield "5 real raters, 40 items", real_pilots(lambda rng: rng.choice(list(real.values())))


def real_pilots(raters):
    return Pilots(make_spec(CONSENSUS, pools="a"), raters, (5, 40), (12, 100))


def real_raters():
    """By question."""
    path = PUBLIC_DATA / "music-emotion" / "data_ratings.all.csv"
    if not path.exists():
        print(f"Skipped the real raters: there is no {path}.")
        return {}
    rows = pd.read_csv(path)
    answers = rows.pivot(index=["language", "user"], columns="excerpt")
    return {name: RealRaters(answers[name].to_numpy(float)) for name in rows.columns[2:13]}


def of_one_question(raters, fresh):
    """Shows the errors in both directions, which partly cancel in a mean over the questions."""
    chance, _, passed, high = real_pilots(lambda _: raters).outcomes(fresh)
    return chance.mean(), passed.mean(), high.mean()


def promises(title, settings, fresh):
    found = ((name, *setting.rates(fresh)) for name, setting in settings.items())
    rows = ((f"{name}: {design}", rates) for name, design, rates in found)
    return print_table(title, ("promised", "passed"), rows)


def run(runs):
    fresh = runs * 6 // 5
    pairs = list(promises("Assumptions: raters x items", SETTINGS, fresh).values())
    promises("Outside the model", OUTSIDE, fresh)
    columns = ("chance", "passed", "pilots that promise", "promised", "passed")
    real = real_raters()
    rows = ((name, each.rates(fresh)) for name, each in pilots(real))
    for rates in print_table("Pilot", columns, rows).values():
        pairs += [rates[:2], rates[3:]]
    rows = ((name, of_one_question(raters, fresh // 6)) for name, raters in real.items())
    print_table("Real raters, by question", columns[:3], rows)
    return all(abs(promised - passed) <= TOLERANCE for promised, passed in pairs)
