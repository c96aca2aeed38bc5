"""Paired effects of personas, few-shot examples and other changes to the prompt."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

import numpy as np

from venire.validation.audits.new_raters import over_new_raters, row_means
from venire.validation.audits.panel import JudgeRun, Panel
from venire.validation.audits.schema import AuditTable, Row, declare_table
from venire.validation.audits.tilt import SAME_POOLS, item_deltas
from venire.validation.stats.bootstrap import quotient
from venire.validation.stats.estimates import Estimate, widest
from venire.validation.stats.pool_data import Floats, Ints
from venire.validation.stats.sample import Sample, facet_samples
from venire.validation.stats.significance import p_from_interval

_Pairs = list[tuple[JudgeRun, JudgeRun]]  # each a changed condition and its control
_FACTORS = ("persona", "examples", "language")
_NOTHING_TO_DIVIDE = {"tilt": SAME_POOLS, "recovery": "this pool rates no item low"}

EFFECTS = declare_table(
    "effects", "question judge change to pool by label", "mae bias low top recovery"
)
TILT_EFFECTS = declare_table(
    "tilt_effects", "question judge change to first second by label", "delta tilt", tests="persona"
)


def audit_effects(panel: Panel) -> Iterator[Row]:
    """Each statistic under the changed conditions, minus that under their controls."""
    changes = [
        (main, change, _scores(pairs), _differences(panel, pairs))
        for main in panel.main.values()
        for change, pairs in _matched_controls(panel, main).items()
    ]
    for keys, at, sample in facet_samples(panel.groups, panel.facets, panel.seed):
        for main, (change, to), scores, differences in changes:
            about = {"question": panel.question, "judge": main.judge, "change": change, "to": to}
            for table, pools, terms in differences:
                shared = sample.having(*(term[at] for two in terms.values() for term in two))
                if not shared.size:
                    continue
                stats = {name: _ratio(shared, name, *two, at) for name, two in terms.items()}
                stats, tests = main.on_scale(stats), {}
                if table is TILT_EFFECTS:
                    both = [panel.pools[name] for name in pools.values()]
                    stats["tilt"] = over_new_raters(
                        stats["tilt"], _tilt_change, shared, at, scores, both, (-2, 2)
                    )
                    if change == "persona" and to in pools.values() and not keys["by"]:
                        tests["persona"] = p_from_interval(widest(stats["tilt"]), 0, shared.groups)
                yield table.row(about | pools | keys, shared.size, stats, tests=tests)


def _scores(pairs: _Pairs) -> Floats:
    """By pair, the changed condition's score on each item, and then its control's."""
    return np.array([[run.values for run in two] for two in pairs])


def _tilt_change(scores: Floats, first: Floats, second: Floats) -> Floats:
    """The change in tilt for each row of one pool's item means."""
    changes = []
    for a, b in zip(*np.broadcast_arrays(first, second), strict=True):
        deltas = item_deltas(scores, a, b)
        changes.append(row_means((deltas[:, 1] - deltas[:, 0]).T))
    return quotient(row_means(np.array(changes)), row_means(np.abs(first - second).round(12)))


def _ratio(sample: Sample, name: str, top: Floats, bottom: Floats, at: Ints) -> Estimate:
    draws = quotient(*sample.means(top[at], bottom[at]))
    return sample.estimate(draws, why=_NOTHING_TO_DIVIDE.get(name, ""))


def _matched_controls(panel: Panel, main: JudgeRun) -> dict[tuple[str, str], _Pairs]:
    """By factor and level, each run paired with the control that differs only in that factor."""
    found: dict[tuple[str, str], _Pairs] = {}
    runs = [run for run in panel.runs if run.judge == main.judge]
    for run in runs:
        has_control = False
        for factor in _FACTORS:
            wanted = [getattr(main if name == factor else run, name) for name in _FACTORS]
            controls = [r for r in runs if [getattr(r, name) for name in _FACTORS] == wanted]
            if controls and (level := getattr(run, factor)) != getattr(main, factor):
                control = _most_similar(controls, run.condition)
                found.setdefault((factor, level or "none"), []).append((run, control))
                has_control = True
        if not has_control and run is not main:
            found["condition", run.condition] = [(run, main)]
    return dict(sorted(found.items(), key=lambda one: (*_FACTORS, "condition").index(one[0][0])))


def _most_similar(runs: Sequence[JudgeRun], condition: str) -> JudgeRun:
    """The run with the nearest condition name, which alone tells two wordings apart."""
    return max(runs, key=lambda run: SequenceMatcher(None, run.condition, condition).ratio())


def _differences(
    panel: Panel, pairs: _Pairs
) -> list[tuple[AuditTable, dict[str, str], dict[str, tuple[Floats, Floats]]]]:
    """By pool or pair of pools, each statistic's numerator and denominator on each item."""
    values = _scores(pairs)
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
        delta = change(item_deltas(values, a, b))
        terms = {"delta": (delta, ones), "tilt": (-delta, np.abs(a - b).round(12))}
        found.append((TILT_EFFECTS, {"first": first, "second": second}, terms))
    return found
