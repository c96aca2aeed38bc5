"""Write the audit as one HTML file that needs no network, with every table beside it as CSV."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from venire._util.files import atomic_write
from venire.cards.audit import plots
from venire.cards.audit.plots import Heatmap
from venire.cards.audit.sections import other_views, question_views
from venire.cards.audit.views import TableView, explain_intervals, reasons_in
from venire.cards.html import render_html
from venire.readers.table import write_csv
from venire.validation.audits.audit import Audit
from venire.validation.audits.leaderboard import METRICS
from venire.validation.audits.panel import Panel
from venire.validation.audits.schema import TABLES, Extras

MAX_ROWS = 120  # of a table in the report; its CSV has all


def write_audit(audit: Audit, title: str, folder: Path) -> Audit:
    report = folder / "audit.html"
    tables = audit.tables
    for name in TABLES:
        path = folder / "audit-tables" / f"{name}.csv"
        if name in tables:
            write_csv(audit.table(name).round(6), path)
        else:  # an earlier audit's table would pass for this one's
            path.unlink(missing_ok=True)
    sections: list[tuple[str, Panel | None, list[TableView], list[Heatmap]]] = [
        (name, panel, question_views(audit, name), _filled(plots.heatmaps(audit, panel)))
        for name, panel in audit.panels.items()
    ]
    sections += [(heading, None, views, []) for heading, views in other_views(audit).items()]
    every = [view for _, _, views, _ in sections for view in views]
    for _, _, views, _ in sections:
        views[:] = filter(None, (view.without_empty_columns() for view in views))
    alt_tests = defaultdict[tuple[str, str], dict[str, Extras]](dict)
    for row in audit.leading("alt_test"):
        alt_tests[row.keys["question"], row.keys["pool"]][row.keys["judge"]] = row.extras
    page = render_html(
        "audit.html",
        title=title,
        intervals=explain_intervals(every),
        reasons=reasons_in(every),
        alt_tests=alt_tests,
        metrics=METRICS,
        audit=audit,
        sections=sections,
        draw=plots,
        most=MAX_ROWS,
    )
    return replace(audit, report=atomic_write(report, page))


def _filled(heatmaps: list[Heatmap]) -> list[Heatmap]:
    return [
        one
        for one in heatmaps
        if any(cell.value is not None for row in one.cells.values() for cell in row.values())
    ]
