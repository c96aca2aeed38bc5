"""Audit tables laid out for display, on the page and on the terminal."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from venire._util.text import abbreviate_list, join_words
from venire.cards.phrases import new_raters_interval
from venire.validation.audits.alt_test import ALT_TEST
from venire.validation.audits.audit import Audit
from venire.validation.audits.schema import (
    AuditTable,
    Row,
    adjusted_column,
    check_key,
    table_named,
)
from venire.validation.audits.unusable_replies import REPLIES
from venire.validation.stats.estimates import Estimate, why_missing

NEW_RATERS = "new raters"
INTERVALS = (
    "Brackets beside a value are 95% confidence intervals over items: they hold for these raters "
    "on other items like these."
)
INTERVALS_FOR_NEW_RATERS = (
    f"A column '{NEW_RATERS}' gives the interval of the value to its left if other raters were "
    "drawn too: quote that one for a claim about the people whom a pool stands for."
)

_MOST_NAMES = 6
_COUNT = re.compile(r"(?<=, and there are )\d+$")
_ALWAYS_SHOWN = "judge other before after origin outcome change to first second label model"
_LABELS = {name.lower(): name for name in ("MAE", "VGS", "GEDR", "RMSE", "Spearman", "Kendall")} | {
    "r2": "R²"
}


def label(name: str) -> str:
    """A column's name as a heading."""
    if name.startswith(adjusted := adjusted_column("")):
        return f"adjusted p, {label(name.removeprefix(adjusted))}"
    return " ".join(_LABELS.get(word, word) for word in name.split("_"))


@dataclass(frozen=True)
class TableView:
    """Some columns of some rows of one table."""

    title: str
    table: AuditTable
    rows: Sequence[Row]
    columns: Sequence[str]
    plotted: Sequence[str] = ()
    about: str = ""
    folded: bool = False

    def __post_init__(self) -> None:
        self.table.check_columns(self.columns, self.plotted)

    def without_empty_columns(self) -> "TableView | None":
        """None if no statistic is left."""

        def is_filled(name: str) -> bool:
            cells = (
                row.figures[name].value if name in row.figures else row.extras.get(name)
                for row in self.rows
            )
            return any(cell not in (None, "undefined") for cell in cells)

        columns = list(filter(is_filled, self.columns))
        statistics = set(self.columns) & set(self.table.statistics)
        if statistics.isdisjoint(columns) if statistics else not columns:
            return None
        return replace(
            self, columns=columns, plotted=[name for name in self.plotted if name in columns]
        )

    @cached_property
    def keys(self) -> list[str]:
        """The keys that tell the rows apart, and those without which a row would mean nothing."""
        first = self.rows[0]
        varied = {key for row in self.rows for key in row.keys if row.keys[key] != first.keys[key]}
        always = REPLIES.keys if self.table is REPLIES else map(check_key, _ALWAYS_SHOWN.split())
        shown = varied.union(always)
        return [key for key, value in first.keys.items() if value and key in shown]

    @cached_property
    def for_new_raters(self) -> set[str]:
        """The columns that are followed by their confidence interval for new raters."""
        cells = ((name, row.figures.get(name)) for row in self.rows for name in self.columns)
        return {name for name, estimate in cells if estimate and new_raters_interval(estimate)}

    @property
    def header(self) -> list[str]:
        keys = (self.rows[0].keys["by"] if key == "label" else key for key in self.keys)
        header = [*keys, "items"]
        for name in self.columns:
            header += [label(name)] + [NEW_RATERS] * (name in self.for_new_raters)
        return header

    @property
    def cells(self) -> list[list[str | Estimate]]:
        return [list(self._cells(row)) for row in self.rows]

    def _cells(self, row: Row) -> Iterator[str | Estimate]:
        yield from (row.keys[key] for key in self.keys)
        yield f"{row.items:,}"
        for name in self.columns:
            found = row.figures.get(name)
            yield found or _extra(name, row.extras.get(name))
            if name in self.for_new_raters:
                yield (found and new_raters_interval(found)) or "-"

    @property
    def reasons(self) -> list[str]:
        """Why statistics or confidence intervals are missing, each reason given once."""
        return reasons_in([self])


def reasons_in(views: Iterable[TableView]) -> list[str]:
    """Reasons that differ only in a row's count are given as one, with each count."""
    found: dict[str, tuple[dict[str, None], dict[str, None], dict[str, None]]] = {}
    for view, row in ((one, row) for one in views for row in one.rows):
        missing = {
            label(name): why_missing(row.figures[name])
            for name in view.columns
            if name in row.figures
        }
        missing["alt-test"] = str(row.extras.get("reason") or "") if view.table is ALT_TEST else ""
        for name, reason in missing.items():
            if reason:
                names, judges, counts = found.setdefault(_COUNT.sub("", reason), ({}, {}, {}))
                counts |= dict.fromkeys(_COUNT.findall(reason))
                names[name] = judges[row.key("judge")] = None
    return [
        (
            join_words(list(names))
            if len(names) <= _MOST_NAMES
            else abbreviate_list(list(names), _MOST_NAMES)
        )
        + (f" ({abbreviate_list(list(filter(None, judges)), 4)})" * any(judges))
        + f": {reason}{' or '.join(counts)}."
        for reason, (names, judges, counts) in found.items()
    ]


def explain_intervals(views: Iterable[TableView]) -> str:
    """Which confidence interval in these tables answers what."""
    if any(view.for_new_raters for view in views):
        return f"{INTERVALS} {INTERVALS_FOR_NEW_RATERS} Neither speaks of other models."
    return f"{INTERVALS} They say nothing about other raters or other models."


def _extra(name: str, value: str | float | None) -> str:
    if value is None or isinstance(value, str):
        return value or "-"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return f"{value:,}"
    is_p = {"p", "q"} & set(name.split("_"))
    return "<0.001" if is_p and value < 0.001 else f"{value:.3f}"


def brief_views(audit: Audit, by: Sequence[str]) -> list[TableView]:
    """The few tables that fit a terminal."""

    def view(title: str, table: str, columns: str, **keys: str) -> TableView:
        rows = audit.leading(table, **keys)
        ordered = by_judge(rows) if "question" in keys else rows
        return TableView(title, table_named(table), ordered, columns.split())

    views = []
    for name, panel in audit.panels.items():
        for facet in ("", *by):
            title, keys = f"{name}, by {facet}" if facet else name, {"question": name, "by": facet}
            if panel.nominal:
                views.append(view(title, "choices", "agreement agreement_rater kappa", **keys))
            else:
                views.append(view(title, "pools", "r spearman mae", **keys))
        views += [
            view(
                f"{name}, position", "position", "position_consistency prefers_first", question=name
            ),
            view(
                f"{name}, length", "length", "prefers_longer prefers_longer_raters", question=name
            ),
            view(
                f"{name}, ranking of the models",
                "rankings",
                "kendall models reversed",
                question=name,
            ),
        ]
        title = f"{name}, between pools: +1 is the first, -1 the second"
        views.append(view(title, "tilt", "tilt tilt_calibrated orientation", question=name, by=""))
    lossy = [row for row in audit.replies if row.extras["lost"]]
    title = "unusable replies" + ", the worst 8" * (len(lossy) > 8)
    views += [
        view("versions", "versions", "stretch rotation r_change"),
        view("grounding", "grounding", "vgs gedr miss verdict", by=""),
        view("perception", "perception", "accuracy text_only misperception anchoring", by=""),
        TableView(title, REPLIES, lossy[:8], ("unusable", "why")),
    ]
    return [one for one in views if one.rows]


def by_judge(rows: list[Row]) -> list[Row]:
    judges = list(dict.fromkeys(row.key("judge") for row in rows))
    return sorted(rows, key=lambda row: judges.index(row.key("judge")))
