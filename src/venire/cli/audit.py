"""The command that audits judges."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

import venire
from venire.cli import columns
from venire.cli.output import (
    Json,
    new_app,
    print_json,
    say,
    show_notes,
    show_simulated,
    show_table,
)

if TYPE_CHECKING:
    from venire.api.audit_judges import Audit

app = new_app()


@app.command()
def audit(
    target: Annotated[
        Path | None, Argument(metavar="[SPEC-or-RELEASE]", help="Leave it out to audit files.")
    ] = None,
    judgments: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="Your own scores: item, judge, value. May be repeated."),
    ] = None,
    ratings: Annotated[
        list[str] | None,
        Option(metavar="FILE", help="People's ratings, as `agree` reads them. May be repeated."),
    ] = None,
    judge_scale: Annotated[
        tuple[float, float] | None,
        Option(metavar="LOW HIGH", help="The scale of --judgments, mapped onto the raters'."),
    ] = None,
    scale: Annotated[
        tuple[float, float] | None,
        Option(metavar="LOW HIGH", help="The raters' scale. Default: told from their answers."),
    ] = None,
    by: columns.By = None,
    versions: Annotated[
        tuple[str, str] | None,
        Option(metavar="BEFORE AFTER", help="Compare two versions: JUDGE or JUDGE@CONDITION."),
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Where the report and its tables go.")
    ] = None,
    judge: Annotated[str | None, Option(metavar="COL", help="The judges' column.")] = None,
    score: Annotated[
        list[str] | None,
        Option(metavar="COL", help="The judges' scores. Repeat it if each judge has a column."),
    ] = None,
    item: columns.Item = None,
    rater: columns.Rater = None,
    pool: columns.Pool = None,
    value: columns.Value = None,
    question: columns.Question = None,
    level: columns.Level = None,
    missing: columns.Missing = None,
    cluster: columns.Cluster = None,
    order: columns.Order = None,
    repeats: columns.Repeats = None,
    shape: columns.Shape = None,
    sheet: columns.Sheet = None,
    seed: Annotated[int | None, Option(metavar="N", min=0, help="For resampling.")] = None,
    json: Json = False,
) -> None:
    """Whose judgement does a model share, and does it look?"""
    found = venire.audit(
        target,
        out=out,
        judgments=judgments,
        ratings=ratings or None,
        judge_scale=judge_scale,
        scale=scale,
        by=by,
        versions=versions,
        judge=judge,
        score=score,
        item=item,
        rater=rater,
        pool=pool,
        value=value,
        question=question,
        level=level,
        missing=missing,
        cluster=cluster,
        order=order,
        repeats=repeats,
        shape=shape,
        sheet=sheet,
        seed=seed,
    )
    if json:
        print_json(found)
        return
    _show_tables(found, by or [])
    for name in found.judges:
        say(name, bold=True)
        for topic, text in found.summary(name).items():
            say(f"- {topic}: {text}", indent=2)
    say()
    show_notes(f"Set aside: {n:,} judgments {reason}." for reason, n in found.set_aside.items())
    show_notes(found.notes)
    show_simulated(found.simulated)
    say("Brackets are 95% intervals over items: they say nothing about other raters or models.")
    typer.echo(
        f"Report: {found.report}"
        if found.report
        else "For plots, the other audits and every table as CSV, add: --out audit"
    )


def _show_tables(found: "Audit", by: list[str]) -> None:
    from venire.cards.audit.views import brief_views

    for view in brief_views(found, by):
        say(view.title, bold=True)
        show_table(view.header, view.cells)
        for reason in view.reasons:
            say(f"- {reason}", indent=2)
        say()
