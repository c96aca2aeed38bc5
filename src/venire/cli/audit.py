"""The commands on judges' results: `audit`, `estimate` and `paper`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

import venire
from venire._util.text import count_reason, pluralize, sentence
from venire.api.audit import AuditOptions, JudgedFiles
from venire.cli.options import Json, new_app, with_flags
from venire.cli.output import exit_if_json, say, show_notes, show_simulated, show_table
from venire.readers.options import AnalysisOptions, JudgmentOptions

if TYPE_CHECKING:
    from venire.validation.audits.pool_means import MeanRow

app = new_app()
Target = Annotated[
    Path | None, Argument(metavar="[SPEC-or-RELEASE]", help="Leave it out to read files.")
]
Judged = Annotated[
    Path | None, Option(metavar="DIR", help="For a release: the --out that `judge` was given.")
]


@app.command()
@with_flags(AuditOptions, JudgmentOptions, AnalysisOptions)
def audit(
    target: Target = None,
    *,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Where the report and its tables go.")
    ] = None,
    seed: Annotated[int | None, Option(metavar="N", min=0, help="For resampling.")] = None,
    full: Annotated[bool, Option("--full", help="Print it all, however long.")] = False,
    json: Json = False,
    **options: Any,
) -> None:
    """Rank judges, and audit them against each pool."""
    from venire.api.audit_judges import audit_files
    from venire.cards.audit.terminal import terminal_blocks
    from venire.cards.audit.views import explain_intervals

    if target or out or json or full or options["by"]:
        found = venire.audit(target, out=out, seed=seed, **options)
    else:
        found = audit_files(None, options, seed or 0, for_summary=True)
    exit_if_json(json, found)
    if found.read:
        typer.echo(f"{found.read}\n")
    blocks, shortened = terminal_blocks(found, options["by"] or [], full)
    for block in blocks:
        say(block.title, bold=True)
        if block.rows:
            show_table(block.header, block.rows)
        for text in block.sentences:
            say(f"- {text}", indent=2)
        say()
    show_notes(
        f"Judgments set aside: {count_reason(n, reason)}." for reason, n in found.set_aside.items()
    )
    show_notes(found.notes)
    show_simulated(found.simulated)
    if any(block.has_intervals for block in blocks):
        say(explain_intervals(block.view for block in blocks if block.view))
    if shortened:
        say("This is a summary. --full prints the rest.")
    typer.echo(
        f"Report: {found.report}"
        if found.report
        else "For plots, the other audits and every table as CSV, add: --out audit"
    )


@app.command()
@with_flags(JudgedFiles, JudgmentOptions, AnalysisOptions)
def estimate(
    target: Target = None, *, out: Judged = None, json: Json = False, **options: Any
) -> None:
    """Estimate means from few ratings and many judgments."""
    found = venire.estimate(target, out=out, **options)
    exit_if_json(json, found)
    if found.read:
        typer.echo(f"{found.read}\n")
    for question, by in dict.fromkeys((row.question, row.by) for row in found.rows):
        say(question + f", by {by}" * bool(by), bold=True)
        rows = [row for row in found.rows if (row.question, row.by) == (question, by)]
        keys = ["pool", "judge", by] if by else ["pool", "judge"]
        header = [*keys, "mean", "ratings alone", "rated", "unrated", "worth"]
        show_table(header, map(_estimate_cells, rows))
        show_notes(dict.fromkeys(sentence(row.mean.reason) for row in rows if row.mean.reason))
        say()
    say(
        "Brackets are 95% confidence intervals, which hold only if the rated items are a random "
        "sample. Worth is how many rated items would give as narrow an interval without the judge."
    )
    show_notes([*(f"Warning: {one}" for one in found.warnings), *found.notes])
    show_simulated(found.simulated)


def _estimate_cells(row: "MeanRow") -> list[object]:
    keys = [row.pool, row.judge, row.label] if row.by else [row.pool, row.judge]
    counts = (row.rated, row.unrated, row.effective_items)
    return [*keys, row.mean, row.ratings_only, *("-" if n is None else f"{n:,.0f}" for n in counts)]


@app.command()
def paper(
    target: Annotated[Path, Argument(metavar="SPEC-or-RELEASE")],
    out: Annotated[Path, Option(metavar="DIR", help="Where the files go.")],
    judged: Judged = None,
    epsilon: Annotated[float | None, Option(metavar="X", help="As for `audit`.")] = None,
    json: Json = False,
) -> None:
    """Write LaTeX tables, plots and methods."""
    written = venire.paper(target, out, judged=judged, epsilon=epsilon)
    exit_if_json(json, written)
    say(f"Wrote {pluralize(len(written.files), 'file')} to {out}.")
    show_notes(written.notes)
    say(f"To see them all, run pdflatex and bibtex on {written.preview.name} there.")
