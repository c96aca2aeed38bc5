"""What personas, examples and other changes to the prompt do, on the items that both share."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

import numpy as np

from venire.validation.audits.panel import Panel, Run
from venire.validation.audits.rows import Sample, parts
from venire.validation.audits.schema import AuditTable, Row, declare_table
from venire.validation.audits.tilt import SAME_POOLS, lean
from venire.validation.stats.data import Floats, Ints
from venire.validation.stats.estimates import Estimate
from venire.validation.stats.resampling import quotient

_TRAITS = ("persona", "examples", "language")
_NOTHING_TO_DIVIDE = {"tilt": SAME_POOLS, "recovery": "this pool rates no item low"}

EFFECTS = declare_table(
    "effects", "question judge change to pool by label", "mae bias low top recovery"
)
TILT_EFFECTS = declare_table(
    "tilt_effects", "question judge change to first second by label", "delta tilt"
)


def audit_effects(panel: Panel) -> Iterator[Row]:
    """Each statistic under the changed conditions, minus that under their controls."""
    changes = [
        (main, change, _differences(panel, pairs))
        for main in panel.main.values()
        for change, pairs in _changes(panel, main).items()
    ]
    for keys, at in parts(len(panel.ids), panel.facets):
        sample = Sample.over(panel.groups[at], panel.seed)
        for main, (change, to), differences in changes:
            about = {"question": panel.question, "judge": main.judge, "change": change, "to": to}
            for table, pools, terms in differences:
                shared = sample.having(*(term[at] for two in terms.values() for term in two))
                if shared.size:
                    stats = {name: _ratio(shared, name, *two, at) for name, two in terms.items()}
                    yield table.row(about | pools | keys, shared.size, main.on_scale(stats))


def _ratio(sample: Sample, name: str, top: Floats, bottom: Floats, at: Ints) -> Estimate:
    draws = quotient(*sample.means(top[at], bottom[at]))
    return sample.estimate(draws, why=_NOTHING_TO_DIVIDE.get(name, ""))


def _changes(panel: Panel, main: Run) -> dict[tuple[str, str], list[tuple[Run, Run]]]:
    """By what was changed and to what, each run with its twin that lacks only that change."""
    found: dict[tuple[str, str], list[tuple[Run, Run]]] = {}
    runs = [run for run in panel.runs if run.judge == main.judge]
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
) -> list[tuple[AuditTable, dict[str, str], dict[str, tuple[Floats, Floats]]]]:
    """By pool or pair of pools, each figure's numerator and denominator on each item."""
    values = np.array([[run.values for run in two] for two in pairs])
    single = np.array([[run.single for run in two] for two in pairs])
    shared, ones = ~np.isnan(values).any(axis=1), np.ones(len(panel.ids))

    def change(terms: Floats) -> Floats:
        return quotient(np.where(shared, terms[:, 0] - terms[:, 1], 0).sum(axis=0), shared.sum(0))

    low, top = change(panel.is_low(single)), change(panel.is_top(single))
    found = []
    for name, pool in panel.pools.items():
        terms = {
            "mae": (change(np.abs(values - pool.mean)), ones),
            "bias": (change(values), ones),
            "low": (low, ones),
            "top": (top, ones),
            "recovery": (low * panel.is_low(pool.mean), panel.is_low(pool.mean)),
        }
        found.append((EFFECTS, {"pool": name}, terms))
    for first, second in panel.pairs:
        a, b = panel.pools[first].mean, panel.pools[second].mean
        delta = change(lean(values, a, b))
        terms = {"delta": (delta, ones), "tilt": (-delta, np.abs(a - b).round(12))}
        found.append((TILT_EFFECTS, {"first": first, "second": second}, terms))
    return found
