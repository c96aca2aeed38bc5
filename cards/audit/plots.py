"""The data of the audit's plots. The template draws them as SVG and CSS."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import ceil, floor, log10

import numpy as np

from venire.cards.audit.views import TableView, label
from venire.cards.report.plots import MOST_BARS, Histogram
from venire.validation.audits.against_pools import POOLS
from venire.validation.audits.audit import Audit
from venire.validation.audits.panel import Panel
from venire.validation.audits.schema import Row
from venire.validation.audits.tilt import TILT
from venire.validation.stats.estimates import Estimate

MAX_LINES = 60


@dataclass(frozen=True)
class ForestPlot:
    """A forest plot: a line for each row, with a confidence interval for each statistic."""

    series: list[str]
    lines: list[tuple[str, list[Estimate]]]
    ticks: list[float]

    def at(self, value: float) -> float:
        """A value's position along the axis, from 0 to 1."""
        return round((value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0]), 4)


@dataclass(frozen=True)
class Heatmap:
    """One statistic from -1 to 1 for each condition and judge."""

    title: str
    judges: list[str]
    cells: dict[str, dict[str, Estimate]]  # by condition, then judge


def forest(view: TableView) -> ForestPlot | None:
    rows = view.rows[:MAX_LINES]
    series = [name for name in view.plotted if any(r.figures[name].value is not None for r in rows)]
    if not series:
        return None
    keys = [key for key in view.keys if len({row.keys[key] for row in rows}) > 1] or view.keys[:1]
    lines = [
        (" · ".join(row.keys[key] for key in keys), [row.figures[name] for name in series])
        for row in rows
    ]
    ends = [x for _, own in lines for e in own for x in (e.value, e.low, e.high) if x is not None]
    return ForestPlot(list(map(label, series)), lines, _ticks(min(0, *ends), max(0, *ends)))


def _ticks(least: float, most: float) -> list[float]:
    rough = max(most - least, 0.05) / 6
    unit = 10 ** floor(log10(rough))
    step = next(unit * times for times in (1, 2, 5, 10) if unit * times >= rough)
    first = floor(least / step)
    return [round(n * step, 9) for n in range(first, max(ceil(most / step), first + 1) + 1)]


def heatmaps(audit: Audit, panel: Panel) -> list[Heatmap]:
    """The tilt and r of each judge under each condition, if there are several to compare."""
    whole = {"question": panel.question, "by": ""}
    found = []
    for a, b in panel.pairs:
        rows = TILT.select(audit.rows, **whole, first=a, second=b)
        found.append(_heatmap(f"Tilt: +1 is {a}, −1 is {b}", rows, "tilt"))
    for pool in panel.pools:
        found.append(_heatmap(f"r with {pool}", POOLS.select(audit.rows, **whole, pool=pool), "r"))
    return [heatmap for heatmap in found if heatmap]


def _heatmap(title: str, rows: Sequence[Row], statistic: str) -> Heatmap | None:
    cells: dict[str, dict[str, Estimate]] = {}
    for row in rows:
        cells.setdefault(row.keys["condition"], {})[row.keys["judge"]] = row.figures[statistic]
    judges = list(dict.fromkeys(row.keys["judge"] for row in rows))
    return Heatmap(title, judges, cells) if len(rows) > len(judges) else None


def answer_histogram(panel: Panel) -> Histogram | None:
    """The distribution of the answers of single raters, and of each judge on their scale."""
    judged = np.isfinite([run.single for run in panel.main.values()]).sum(axis=0) > 0
    given = {
        f"raters: {name}": pool.ratings.value[judged[pool.ratings.item]]
        for name, pool in panel.pools.items()
        if pool.ratings is not None
    }
    given |= {judge: run.by_order.ravel() for judge, run in panel.main.items() if not run.unmapped}
    given = {who: own[~np.isnan(own)] for who, own in given.items() if not np.isnan(own).all()}
    if not given.keys() & panel.main.keys():
        return None
    points = np.unique(np.concatenate(list(given.values())))
    if len(points) <= MOST_BARS:
        labels = [panel.finding.answer_names.get(point, f"{point:.3g}") for point in points]
    elif panel.nominal:
        return None
    else:
        edges = np.linspace(points[0], points[-1], 6)
        labels, points = [f"{start:.3g}–{end:.3g}" for start, end in pairwise(edges)], edges[:-1]
    counts = {
        who: np.bincount(np.searchsorted(points, own, "right") - 1, minlength=len(labels))
        for who, own in given.items()
    }
    return Histogram("answers", labels, {who: (n / n.sum()).tolist() for who, n in counts.items()})
