"""The `annotate` commands, which send items out to be rated and take the ratings in."""

import signal
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

import venire
from venire._util.text import pluralize
from venire.cli.files import Files
from venire.cli.options import Json, SpecPath, new_app, with_flags
from venire.cli.output import (
    exit_if_json,
    print_json,
    say,
    show_next,
    show_notes,
    show_set_aside,
    show_table,
)
from venire.readers.options import FileOptions, ImportOptions

if TYPE_CHECKING:
    from venire.annotation.importing.importer import ImportResult

app = new_app("Ratings out and in.")
Round = Annotated[str, Option(metavar="NAME", help="The round, such as `pilot`.")]
IntoRound = Annotated[str, Option(metavar="NAME", help="The round that these ratings belong to.")]
Pools = Annotated[
    list[str] | None, Option("--pool", metavar="NAME", help="Only this pool; repeat it.")
]
Sample = Annotated[
    int | None, Option(metavar="N", help="Limit the round to N pairs or single items, from now on.")
]
Url = Annotated[
    str | None,
    Option("--url", metavar="URL", help="Your own server; its token is in LABEL_STUDIO_API_KEY."),
]


@app.command()
def pull(
    spec: SpecPath,
    round: Annotated[str | None, Option(metavar="NAME", help="Default: every round.")] = None,
    url: Url = None,
    json: Json = False,
) -> None:
    """Fetch the ratings from Label Studio, and keep its raw exports."""
    imported = venire.Benchmark(spec).annotate.pull(round=round, url=url)
    exit_if_json(json, imported)
    _show_imported(imported, spec)


@app.command("import")
@with_flags(FileOptions, ImportOptions)
def import_(
    spec: SpecPath, files: Files, round: IntoRound = "main", *, json: Json = False, **options: Any
) -> None:
    """Import ratings, or published norms, from files."""
    imported = venire.Benchmark(spec).annotate.import_ratings(files, round=round, **options)
    exit_if_json(json, imported)
    _show_imported(imported, spec)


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
    exit_if_json(json, done)
    say(f"{pluralize(done.raters, 'simulated rater')} gave {pluralize(done.ratings, 'rating')}.")
    if not done.counts:
        show_notes([f"They count only with `rounds: [{done.round}]` in the spec."])
    show_next("validate", spec)


@app.command()
def serve(
    spec: SpecPath,
    port: Annotated[
        int | None, Option(min=1, max=65535, metavar="N", help="Default: the last one, or 8080.")
    ] = None,
    public_url: Annotated[
        str | None, Option(metavar="URL", help="The address of a reverse proxy in front of it.")
    ] = None,
    json: Json = False,
) -> None:
    """Run a local Label Studio until Ctrl-C."""
    from venire.annotation.label_studio.install import environment, is_installed

    starting = venire.Benchmark(spec).annotate.serve(port=port, public_url=public_url)
    if not is_installed():
        typer.echo(f"Installing Label Studio, once, into {environment()} (1 GB).", err=True)
    typer.echo("Starting Label Studio. A study's first start takes about a minute.", err=True)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with starting as server:
        if json:
            print_json(server)
        else:
            say(f"Label Studio is running at {server.url}", bold=True)
            typer.echo(f"Raters sign up at {server.invite}")
            typer.echo(f"The admin's login is in {server.login}")
            say("Leave this running, and go on in another terminal. Ctrl-C stops it.")
            show_next("annotate", "push", spec)
        sys.stdout.flush()
        with suppress(KeyboardInterrupt):
            server.wait()


@app.command()
def push(
    spec: SpecPath,
    round: Round = "main",
    pools: Pools = None,
    sample: Sample = None,
    url: Url = None,
    json: Json = False,
) -> None:
    """Give each rater a project, or add what it lacks."""
    result = venire.Benchmark(spec).annotate.push(
        round=round, pools=pools or (), sample=sample, url=url
    )
    exit_if_json(json, result)
    if result.pulled:
        say(f"Pulled {pluralize(result.pulled, 'new rating')} first.")
    say(
        f"Added {pluralize(result.added, 'task')} to the round '{result.round}'"
        + (f", and withdrew {result.withdrawn:,} unanswered" if result.withdrawn else "")
        + (f". Images that load: {result.images:,} of {result.images:,}." if result.images else ".")
    )
    if result.links:
        show_table(
            ["project", "rater", "added", "waiting", "link"],
            [[k.project, k.rater or "-", k.added, k.waiting, k.url] for k in result.links],
        )
    if any(link.rater is None for link in result.links):
        say("Send each link to one person. A project belongs to the account that rates most of it.")
    _show_held_back(result.held_back)
    show_notes(result.notes)
    show_next("annotate", "status", spec)


@app.command()
def status(
    spec: SpecPath,
    round: Annotated[str | None, Option(metavar="NAME", help="Default: the last pushed.")] = None,
    url: Url = None,
    json: Json = False,
) -> None:
    """Show each rater's progress, and agreement so far."""
    result = venire.Benchmark(spec).annotate.status(round=round, url=url)
    exit_if_json(json, result)
    rated = sum(rater.rated for rater in result.raters)
    waiting = sum(rater.waiting for rater in result.raters)
    say(
        f"Round '{result.round}': {pluralize(rated, 'task')} rated, {waiting:,} waiting.", bold=True
    )
    rows = []
    for one in result.raters:
        seconds = "-" if one.seconds is None else f"{one.seconds:.1f}"
        who = [one.project, one.rater or "-", one.pseudonym or "-"]
        rows.append([*who, one.rated, one.skipped, one.waiting, seconds])
    show_table(["project", "rater", "pseudonym", "rated", "skipped", "waiting", "seconds"], rows)
    alphas = [
        [question, pool, own.alpha, own.items - own.single_rated]
        for question, pools in result.agreement.items()
        for pool, own in pools.items()
        if own.items > own.single_rated
    ]
    say("Agreement so far:" if alphas else "No item has two ratings in a pool yet.", bold=True)
    if alphas:
        show_table(["question", "pool", "alpha [95% interval]", "items rated twice"], alphas)
    show_notes(
        f"Look at {flag.rater}: {flag.evidence}" for flag in result.flags if not flag.excluded
    )
    show_set_aside(result.set_aside)
    show_notes(result.notes)
    if result.not_pulled:
        say(f"Only the server has {pluralize(result.not_pulled, 'rating')}.")
        show_next("annotate", "pull", spec)


@app.command()
def export(
    spec: SpecPath,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="A new folder. Default: one in to-rate/.")
    ] = None,
    format: Annotated[
        str, Option(metavar="NAME", help="`label-studio`, or `csv` for a crowd's batches.")
    ] = "label-studio",
    batch_size: Annotated[
        int | None, Option(metavar="N", help="The most items in a batch. Default: 30.")
    ] = None,
    round: Round = "main",
    pools: Pools = None,
    sample: Sample = None,
    json: Json = False,
) -> None:
    """Write what is still to be rated as files."""
    result = venire.Benchmark(spec).annotate.export(
        out, format=format, batch_size=batch_size, round=round, pools=pools or (), sample=sample
    )
    exit_if_json(json, result)
    if result.path:
        parts = ("batch", "batches") if format == "csv" else ("project", "projects")
        written = f"{pluralize(result.tasks, 'task')} in {pluralize(result.parts, *parts)}"
        say(f"Wrote {written}: {result.path}")
    else:
        say(f"No item of the round '{result.round}' is waiting for a rating.")
    _show_held_back(result.held_back)
    show_notes(result.notes)
    if result.path:
        show_next("annotate", "import", spec, "RESULTS")


def _show_held_back(held_back: Mapping[str, int]) -> None:
    show_notes(f"Held back: {pluralize(n, 'item')} {reason}" for reason, n in held_back.items())


def _show_imported(imported: "ImportResult", spec: Path) -> None:
    if imported.read:
        typer.echo(imported.read)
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
    show_set_aside(imported.set_aside)
    show_notes(imported.notes)
    show_next("validate", spec)
