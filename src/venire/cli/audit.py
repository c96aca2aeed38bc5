"""The command that audits judges."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import venire
from venire._util.text import count_reason
from venire.api.audit import AuditOptions
from venire.cli.options import Json, new_app, with_flags
from venire.cli.output import exit_if_json, say, show_notes, show_simulated, show_table
from venire.readers.options import AnalysisOptions, JudgmentOptions

app = new_app()


@app.command()
@with_flags(AuditOptions, JudgmentOptions, AnalysisOptions)
def audit(
    target: Annotated[
        Path | None, Argument(metavar="[SPEC-or-RELEASE]", help="Leave it out to audit files.")
    ] = None,
    *,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Where the report and its tables go.")
    ] = None,
    seed: Annotated[int | None, Option(metavar="N", min=0, help="For resampling.")] = None,
    json: Json = False,
    **options: Any,
) -> None:
    """Whose judgement does a model share, and does it look?"""
    from venire.cards.audit.views import brief_views, explain_intervals

    found = venire.audit(target, out=out, seed=seed, **options)
    exit_if_json(json, found)
    if found.read:
        typer.echo(f"{found.read}\n")
    views = brief_views(found, options["by"] or [])
    for view in views:
        say(view.title, bold=True)
        show_table(view.header, view.cells)
        for reason in view.reasons:
            say(f"- {reason}", indent=2)
        say()
    for name in found.judges:
        say(name, bold=True)
        for topic, text in found.summary(name).items():
            say(f"- {topic}: {text}", indent=2)
    say()
    show_notes(
        f"Judgments set aside: {count_reason(n, reason)}." for reason, n in found.set_aside.items()
    )
    show_notes(found.notes)
    show_simulated(found.simulated)
    say(explain_intervals(views))
    typer.echo(
        f"Report: {found.report}"
        if found.report
        else "For plots, the other audits and every table as CSV, add: --out audit"
    )
