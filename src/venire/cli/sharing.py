"""Commands that move data between studies, and out of them."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import venire
from venire._util.errors import InputError
from venire._util.text import pluralize
from venire.cli.options import Json, SpecPath, new_app
from venire.cli.output import exit_if_json, print_json, say, show_next, show_notes, show_table

if TYPE_CHECKING:
    from venire.merge.state import MergeResult

app = new_app()
_SHOWN_ROWS, _SHOWN_CHARACTERS = 10, 16


@app.command()
def merge(
    spec: SpecPath,
    other: Annotated[
        Path, typer.Argument(metavar="OTHER_STUDY", help="The other copy. It is only read.")
    ],
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only say what would come in.")
    ] = False,
    prefer: Annotated[
        str | None, typer.Option(metavar="ours|theirs", help="Whose version counts in a conflict.")
    ] = None,
    rater: Annotated[
        list[str] | None,
        typer.Option(metavar="THEIRS=OURS", help="Who one of their raters is here. Repeatable."),
    ] = None,
    json: Json = False,
) -> None:
    """Bring in the work of a co-author's copy of the study."""
    from venire.api.merge import ConflictError

    raters = dict(map(_rater_pair, rater or []))
    try:
        result = venire.Benchmark(spec).merge(other, dry_run=dry_run, prefer=prefer, raters=raters)
    except ConflictError as error:
        result = error.result
    exit_if_json(json, result, 1 if result.conflicts else 0)
    _show_merge(result)
    if result.conflicts:
        raise typer.Exit(1)
    if result.merged:
        show_next("validate", spec)


def _rater_pair(text: str) -> tuple[str, str]:
    theirs, _, ours = text.partition("=")
    if not (theirs and ours):
        raise InputError(
            f"'{text}' is no pair of raters.", "--rater", "Write it like r1=berlin-r1."
        )
    return theirs, ours


def _show_merge(result: "MergeResult") -> None:
    if added := [(name, f"{count:,}") for name, count in result.added.items() if count]:
        show_table(["from the other copy", "new"], added)
    else:
        say("The other copy has nothing new.")
    if result.spent_usd:
        both, new = result.spent_usd, result.added_usd
        say(f"Spent in both: ${both:,.2f}, of which ${new:,.2f} is new here.")
    show_notes(result.notes)
    for conflict in result.conflicts:
        say(f"- {conflict.what}", colour="red")
        say(f"fix: {conflict.fix}", indent=2)
    if result.conflicts:
        say(f"Nothing was merged: {pluralize(len(result.conflicts), 'conflict')}.", bold=True)
    elif result.merged:
        say("Merged.", colour="green", bold=True)
    else:
        say("There is no conflict. Nothing was changed: leave out --dry-run to merge.", bold=True)


@app.command()
def table(
    target: Annotated[
        Path, typer.Argument(metavar="SPEC-or-RELEASE", help="A spec, its folder, or a release.")
    ],
    name: Annotated[str, typer.Argument(metavar="NAME", help="Like items, ratings or judgments.")],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write it as .csv, .parquet or .jsonl.")
    ] = None,
    json: Json = False,
) -> None:
    """Give a table, whether or not the gates pass.

    A terminal shows its first rows. A pipe gets all of it, as CSV.
    """
    from venire.api.tables import as_records, write_table_file
    from venire.readers.table.csv_writer import csv_text

    rows = venire.Benchmark(target).table(name)
    about = {"table": name, "columns": list(rows.columns), "count": len(rows), "path": out}
    if out:
        write_table_file(rows, out)
        exit_if_json(json, about)
        typer.echo(f"Wrote {pluralize(len(rows), 'row')} to {out}")
    elif json:
        print_json(about | {"rows": as_records(rows)})
    elif sys.stdout.isatty():
        typer.echo(rows.head(_SHOWN_ROWS).to_string(index=False, max_colwidth=_SHOWN_CHARACTERS))
        say(f"{pluralize(len(rows), 'row')}. To keep them: --out {name}.csv")
    else:
        typer.echo(csv_text(rows), nl=False)
