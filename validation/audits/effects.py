"""What personas, examples and other changes to the prompt do, on the items that both share."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

import numpy as np

from venire.validation.audits.panel import Panel, Run
from venire.validation.audits.rows import Row, Sample, parts
from venire.validation.audits.tilt import SAME_POOLS, lean
from venire.validation.stats.data import Floats
from venire.validation.stats.resampling import quotient

_TRAITS = ("persona", "examples", "language")
_NOTHING_TO_DIVIDE = {"tilt": SAME_POOLS, "recovery": "this pool rates no item low"}


def audit_effects(panel: Panel) -> Iterator[Row]:
    """Each figure is the changed conditions' less that of the same conditions unchanged."""
    changes = [
        (main, change, _differences(panel, pairs))
        for main in panel.main.values()
        for change, pairs in _changes(
            [r for r in panel.runs if r.judge == main.judge], main
        ).items()
    ]
    for keys, at in parts(len(panel.ids), panel.facets):
        sample = Sample.over(panel.groups[at], panel.seed)
        for main, (change, to), differences in changes:
            for against, terms in differences.items():
                shared = sample.having(*(term[at] for two in terms.values() for term in two))
                figures = {
                    name: shared.estimate(
                        quotient(*shared.means(top[at], bottom[at])),
                        why=_NOTHING_TO_DIVIDE.get(name, ""),
                    )
                    for name, (top, bottom) in terms.items()
                }
                about = {
                    "question": panel.question,
                    "judge": main.judge,
                    "change": change,
                    "to": to,
                }
                if shared.size:
                    table = "effects" if len(against) == 1 else "tilt_effects"
                    names = ("pool",) if len(against) == 1 else ("first", "second")
                    about |= dict(zip(names, against, strict=True)) | keys
                    yield Row(table, about, shared.size, main.on_scale(figures))


def _changes(runs: Sequence[Run], main: Run) -> dict[tuple[str, str], list[tuple[Run, Run]]]:
    """By what was changed and to what, each run with its twin that lacks only that change."""
    found: dict[tuple[str, str], list[tuple[Run, Run]]] = {}
    for run in runs:
        twinned = False
        for trait in _TRAITS:
            wanted = [getattr(main if name == trait else run, name) for name in _TRAITS]
            twins = [twin for twin in runs if [getattr(twin, name) for name in _TRAITS] == wanted]
            if twins and getattr(run, trait) != getattr(main, trait):
                # Two wordings of one persona differ only in their conditions' names.
                twin = max(twins, key=lambda t: _likeness(t.condition, run.condition))
                found.setdefault((trait, getattr(run, trait) or "none"), []).append((run, twin))
                twinned = True
        if not twinned and run is not main:
            found["condition", run.condition] = [(run, main)]
    return dict(sorted(found.items(), key=lambda one: (*_TRAITS, "condition").index(one[0][0])))


def _likeness(first: str, second: str) -> float:
    return SequenceMatcher(None, first, second).ratio()


def _differences(
    panel: Panel, pairs: Sequence[tuple[Run, Run]]
) -> dict[tuple[str, ...], dict[str, tuple[Floats, Floats]]]:
    """By pool or pair of pools, each figure's numerator and denominator on each item."""
    values = np.array([[run.values for run in two] for two in pairs])
    single = np.array([[run.single for run in two] for two in pairs])
    shared, ones = ~np.isnan(values).any(axis=1), np.ones(len(panel.ids))

    def change(terms: Floats) -> Floats:
        return quotient(np.where(shared, terms[:, 0] - terms[:, 1], 0).sum(axis=0), shared.sum(0))

    low, top = change(panel.is_low(single)), change(panel.is_top(single))
    found: dict[tuple[str, ...], dict[str, tuple[Floats, Floats]]] = {}
    for name, pool in panel.pools.items():
        found[name,] = {
            "mae": (change(np.abs(values - pool.mean)), ones),
            "bias": (change(values), ones),
            "low": (low, ones),
            "top": (top, ones),
            "recovery": (low * panel.is_low(pool.mean), panel.is_low(pool.mean)),
        }
    for first, second in panel.pairs:
        a, b = panel.pools[first].mean, panel.pools[second].mean
        delta = change(lean(values, a, b))
        found[first, second] = {"delta": (delta, ones), "tilt": (-delta, np.abs(a - b).round(12))}
    return found
