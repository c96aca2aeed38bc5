"""The effect of a model's origin on its tilt, and the variance decomposition by factor."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from math import comb

import numpy as np
import pandas as pd

from venire.validation.audits.panel import JudgeRun, Panel
from venire.validation.audits.schema import Row, declare_table
from venire.validation.audits.tilt import item_deltas
from venire.validation.stats.bootstrap import quotient
from venire.validation.stats.estimates import undefined
from venire.validation.stats.pool_data import Floats, Ints, totals
from venire.validation.stats.sample import Sample

MIN_MODELS = 2  # of each origin: with one, its origin is just that model
_FACTORS = ("item", "condition", "origin", "model")  # origin is nested in model, so it is first
_MAX_SPLITS, _SWEEPS = 5000, 200

ORIGIN = declare_table(
    "origin",
    keys="question first second origin other",
    statistics="effect",
    extras="models other_models p",
    optional="least_p",
    tests="origin",
)
VARIANCE = declare_table("variance", "question outcome factor", "r2_alone r2_added")


@dataclass(frozen=True)
class _Observations:
    """One outcome for each judge, condition and item that has it."""

    outcome: Floats
    factors: dict[str, Ints]
    sample: Sample

    @classmethod
    def of(cls, panel: Panel, runs: Sequence[JudgeRun], outcomes: Floats) -> "_Observations":
        run, item = np.nonzero(~np.isnan(outcomes))
        labels = {
            "condition": [r.condition for r in runs],
            "origin": [r.origin or "" for r in runs],
            "model": [r.judge for r in runs],
        }
        factors = {name: pd.factorize(pd.Index(own))[0][run] for name, own in labels.items()}
        sample = panel.sample.where(np.isin(np.arange(len(panel.ids)), item))
        return cls(outcomes[run, item], {"item": item, **factors}, sample)

    def residuals(self, values: Floats, *factors: str) -> Floats:
        """The least-squares residuals of these fixed effects, by alternating projections."""
        left: Floats = values - values.mean()
        for _ in range(_SWEEPS):
            before = left
            for codes in (self.factors[name] for name in factors):
                left = left - (np.bincount(codes, left) / np.maximum(np.bincount(codes), 1))[codes]
            if np.abs(left - before).max() < 1e-7:
                break
        return left

    def total(self, terms: Floats) -> Floats:
        return self.sample.mean(totals(self.factors["item"], terms, len(self.sample.used)))


def audit_origin(panel: Panel) -> Iterator[Row]:
    runs = [run for run in panel.runs if not run.unmapped and not np.isnan(run.values).all()]
    if len(runs) < 2:
        return
    values = np.array([run.values for run in runs])
    errors = {f"error against {name}": np.abs(values - p.mean) for name, p in panel.pools.items()}
    deltas = {}
    for first, second in panel.pairs:
        delta = item_deltas(values, panel.pools[first].mean, panel.pools[second].mean)
        deltas[f"delta, {first} less {second}"] = delta
        for two in combinations(dict.fromkeys(run.origin for run in runs if run.origin), 2):
            about = {"question": panel.question, "first": first, "second": second}
            origins = sorted(two, key=lambda name: name != first)
            yield _origin_effect(panel, about, origins, runs, delta)
    # With several pools, the tilt is what is to be explained.
    for name, outcome in (deltas or errors).items():
        if not np.isnan(outcome).all():
            about = {"question": panel.question, "outcome": name}
            yield from _variance_rows(about, _Observations.of(panel, runs, outcome), runs)


def _variance_rows(
    about: dict[str, str], observed: _Observations, runs: Sequence[JudgeRun]
) -> Iterator[Row]:
    def unexplained(*factors: str) -> Floats:
        return observed.total(observed.residuals(observed.outcome, *factors) ** 2)

    total = before = unexplained()
    entered: list[str] = []
    for factor in _FACTORS:
        unknown = factor == "origin" and not all(run.origin for run in runs)
        if unknown or not np.ptp(observed.factors[factor]):
            continue
        entered.append(factor)
        after = unexplained(*entered)
        draws = {"r2_alone": total - unexplained(factor), "r2_added": before - after}
        stats = {
            name: observed.sample.estimate(quotient(found, total), 0, 1, "the outcome never varies")
            for name, found in draws.items()
        }
        yield VARIANCE.row(about | {"factor": factor}, observed.sample.size, stats)
        before = after


def _origin_effect(
    panel: Panel, about: dict[str, str], origins: list[str], runs: Sequence[JudgeRun], delta: Floats
) -> Row:
    """The first origin's delta minus the second's, with item and condition held fixed."""
    kept = [
        n for n, run in enumerate(runs) if run.origin in origins and np.isfinite(delta[n]).any()
    ]
    runs = [runs[n] for n in kept]
    by_model = {run.judge: run.origin for run in runs}
    flags = np.array([origin == origins[0] for origin in by_model.values()])
    about = about | {"origin": origins[0], "other": origins[1]}
    models = {"models": int(flags.sum()), "other_models": int((~flags).sum())}
    if min(models.values()) < MIN_MODELS:
        reason = f"it needs {MIN_MODELS} models of each origin: one model is not an origin"
        return ORIGIN.row(about, 0, {"effect": undefined(reason)}, {**models, "p": None})
    observed = _Observations.of(panel, runs, delta[kept])
    model = observed.factors["model"]
    x = observed.residuals(flags[model] * 1.0, "item", "condition")
    y = observed.residuals(observed.outcome, "item", "condition")
    draws = quotient(observed.total(x * y), observed.total((x * x).round(10)))
    effect = observed.sample.estimate(draws, why="the two origins share no item and condition")
    p, least = _permutation_test(np.bincount(model, y) / np.bincount(model), flags, panel.seed)
    tested = {"p": p, "least_p": least} if effect.value is not None else {"p": None}
    extras, tests = {**models, **tested}, {"origin": tested["p"]}
    return ORIGIN.row(about, observed.sample.size, {"effect": effect}, extras, tests)


def _permutation_test(means: Floats, flags: Floats, seed: int) -> tuple[float, float]:
    """The two-sided p from moving whole models between the origins, and the least it could be."""
    size, some = len(means), int(flags.sum())
    real = np.flatnonzero(flags)
    if comb(size, some) <= _MAX_SPLITS:
        splits = np.array(list(combinations(range(size), some)))
    else:
        drawn = np.random.default_rng(seed).random((_MAX_SPLITS, size)).argsort(axis=1)[:, :some]
        splits = np.vstack([real, drawn])
    centred = means - means.mean()
    p = np.mean(np.abs(centred[splits].sum(axis=1)) >= abs(centred[real].sum()) - 1e-12)
    return float(p), (2 if 2 * some == size else 1) / len(splits)
