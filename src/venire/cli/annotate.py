"""Commands that send items out to be rated, and take the ratings in."""

from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import venire
from venire._util.text import pluralize
from venire.cli import annotate_rounds
from venire.cli.files import Files
from venire.cli.options import with_flags
from venire.cli.output import Json, SpecPath, new_app, print_json, say, show_next, show_notes
from venire.readers.options import FileOptions, ImportOptions

if TYPE_CHECKING:
    from venire.annotation.importing.rating_files import ImportResult

app = new_app("Ratings out and in.")
app.add_typer(annotate_rounds.app)
Round = Annotated[str, Option(metavar="NAME", help="The round that these ratings belong to.")]


@app.command()
def pull(
    spec: SpecPath,
    round: Annotated[str | None, Option(metavar="NAME", help="Default: every round.")] = None,
    url: annotate_rounds.Url = None,
    json: Json = False,
) -> None:
    """Fetch the ratings from Label Studio, and keep its raw exports."""
    imported = venire.Benchmark(spec).annotate.pull(round=round, url=url)
    if json:
        print_json(imported)
        return
    _show_imported(imported)
    show_next("validate", spec)


@app.command("import")
@with_flags(FileOptions, ImportOptions)
def import_(
    spec: SpecPath, files: Files, round: Round = "main", *, json: Json = False, **options: Any
) -> None:
    """Import ratings, or published norms, from files."""
    imported = venire.Benchmark(spec).annotate.import_ratings(files, round=round, **options)
    if json:
        print_json(imported)
        return
    _show_imported(imported)
    show_next("validate", spec)


@app.command()
def simulate(
    spec: SpecPath,
    round: Annotated[
        str | None, Option(metavar="NAME", help="Use the round simulated-NAME.")
    ] = None,
    json: Json = False,
) -> None:
    """Rehearse with simulated raters."""
    done = venire.Benchmark(spec).annotate.simulate(round=round)
    if json:
        print_json(done)
        return
    say(f"{pluralize(done.raters, 'simulated rater')} gave {pluralize(done.ratings, 'rating')}.")
    if not done.counts:
        show_notes([f"They count only with `rounds: [{done.round}]` in the spec."])
    show_next("validate", spec)


def _show_imported(imported: "ImportResult") -> None:
    added = pluralize(imported.added, imported.table.removesuffix("s"))
    known = f"; {imported.already_there:,} were there already" if imported.already_there else ""
    say(f"Added {added} to the round '{imported.round}'{known}.")
    remarks = {
        "Of an earlier version of their item, and so not counted": imported.stale,
        "Overwritten by another account, and so not counted": imported.overwritten,
        "Earlier answers that their raters have changed": imported.replaced,
        "Partial annotations, whose other answers count": imported.partial,
    }
    show_notes(f"{remark}: {number:,}" for remark, number in remarks.items() if number)
    annotate_rounds.show_set_aside(imported.set_aside)
    show_notes(imported.notes)
