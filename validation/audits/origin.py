"""What explains a judge's lean: the item, the condition, the model, or where it was made."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from math import comb

import numpy as np
import pandas as pd

from venire.validation.audits.panel import Panel, Run
from venire.validation.audits.rows import Sample, undefined
from venire.validation.audits.schema import Row, declare_table
from venire.validation.audits.tilt import lean
from venire.validation.stats.data import Floats, Ints, totals
from venire.validation.stats.resampling import quotient

FEWEST_MODELS = 2  # of each origin: with one, its origin is just that model
_FACTORS = ("item", "condition", "origin", "model")  # origin is nested in model, so it is first
_MOST_SPLITS, _SWEEPS = 5000, 200

ORIGIN = declare_table(
    "origin",
    keys="question first second origin other",
    statistics="effect",
    extras="models other_models p",
    optional="least_p",
)
VARIANCE = declare_table("variance", "question outcome factor", "r2_alone r2_added")


@dataclass(frozen=True)
class _Cells:
    """One outcome for each judge, condition and item that has it."""

    outcome: Floats
    factors: dict[str, Ints]
    sample: Sample

    @classmethod
    def of(cls, panel: Panel, runs: Sequence[Run], outcomes: Floats) -> "_Cells":
        run, item = np.nonzero(~np.isnan(outcomes))
        labels = {
            "condition": [r.condition for r in runs],
            "origin": [r.origin or "" for r in runs],
            "model": [r.judge for r in runs],
        }
        factors = {name: pd.factorize(pd.Index(own))[0][run] for name, own in labels.items()}
        sample = panel.sample.where(np.isin(np.arange(len(panel.ids)), item))
        return cls(outcomes[run, item], {"item": item, **factors}, sample)

    def without(self, values: Floats, *factors: str) -> Floats:
        """What least squares on these fixed effects leaves, found by removing means in turn."""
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
    leans = {}
    for first, second in panel.pairs:
        delta = lean(values, panel.pools[first].mean, panel.pools[second].mean)
        leans[f"delta, {first} less {second}"] = delta
        for two in combinations(dict.fromkeys(run.origin for run in runs if run.origin), 2):
            about = {"question": panel.question, "first": first, "second": second}
            yield _origin(panel, about, sorted(two, key=lambda name: name != first), runs, delta)
    # With several pools, the lean is what is to be explained.
    for name, outcome in (leans or errors).items():
        if not np.isnan(outcome).all():
            about = {"question": panel.question, "outcome": name}
            yield from _decomposition(about, _Cells.of(panel, runs, outcome), runs)


def _decomposition(about: dict[str, str], cells: _Cells, runs: Sequence[Run]) -> Iterator[Row]:
    def unexplained(*factors: str) -> Floats:
        return cells.total(cells.without(cells.outcome, *factors) ** 2)

    total = before = unexplained()
    entered: list[str] = []
    for factor in _FACTORS:
        if not np.ptp(cells.factors[factor]) or (
            factor == "origin" and not all(run.origin for run in runs)
        ):
            continue
        entered.append(factor)
        after = unexplained(*entered)
        draws = {"r2_alone": total - unexplained(factor), "r2_added": before - after}
        figures = {
            name: cells.sample.estimate(quotient(found, total), 0, 1, "the outcome never varies")
            for name, found in draws.items()
        }
        yield VARIANCE.row(about | {"factor": factor}, cells.sample.size, figures)
        before = after


def _origin(
    panel: Panel, about: dict[str, str], origins: list[str], runs: Sequence[Run], delta: Floats
) -> Row:
    """The first origin's delta less the second's, with item and condition held fixed."""
    kept = [
        n for n, run in enumerate(runs) if run.origin in origins and np.isfinite(delta[n]).any()
    ]
    runs = [runs[n] for n in kept]
    flags = np.array(
        [origin == origins[0] for origin in {r.judge: r.origin for r in runs}.values()]
    )
    about = about | {"origin": origins[0], "other": origins[1]}
    models = {"models": int(flags.sum()), "other_models": int((~flags).sum())}
    if min(models.values()) < FEWEST_MODELS:
        reason = f"it needs {FEWEST_MODELS} models of each origin: one model is not an origin"
        return ORIGIN.row(about, 0, {"effect": undefined(reason)}, {**models, "p": None})
    cells = _Cells.of(panel, runs, delta[kept])
    model = cells.factors["model"]
    x, y = (cells.without(v, "item", "condition") for v in (flags[model] * 1.0, cells.outcome))
    draws = quotient(cells.total(x * y), cells.total((x * x).round(10)))
    effect = cells.sample.estimate(draws, why="the two origins share no item and condition")
    p, least = _permuted(np.bincount(model, y) / np.bincount(model), flags, panel.seed)
    tested = {"p": p, "least_p": least} if effect.value is not None else {"p": None}
    return ORIGIN.row(about, cells.sample.size, {"effect": effect}, {**models, **tested})


def _permuted(means: Floats, flags: Floats, seed: int) -> tuple[float, float]:
    """The two-sided p from moving whole models between the origins, and the least it could be."""
    size, some = len(means), int(flags.sum())
    real = np.flatnonzero(flags)
    if comb(size, some) <= _MOST_SPLITS:
        splits = np.array(list(combinations(range(size), some)))
    else:
        drawn = np.random.default_rng(seed).random((_MOST_SPLITS, size)).argsort(axis=1)[:, :some]
        splits = np.vstack([real, drawn])
    centred = means - means.mean()
    p = np.mean(np.abs(centred[splits].sum(axis=1)) >= abs(centred[real].sum()) - 1e-12)
    return float(p), (2 if 2 * some == size else 1) / len(splits)
