"""The `annotate` commands, which send items out to be rated and take the ratings in."""

import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import venire
from venire._util.text import pluralize
from venire.cli.annotate_output import (
    show_erased,
    show_held_back,
    show_imported,
    show_pushed,
    show_status,
    write_raters,
)
from venire.cli.files import Files
from venire.cli.options import Json, SpecPath, new_app, with_flags
from venire.cli.output import (
    exit_if_json,
    print_json,
    say,
    show_next,
    show_notes,
)
from venire.readers.options import FileOptions, ImportOptions

app = new_app("Ratings out and in.")
Round = Annotated[str, Option(metavar="NAME", help="The round, such as `pilot`.")]
IntoRound = Annotated[str, Option(metavar="NAME", help="The round that these ratings belong to.")]
Pools = Annotated[
    list[str] | None, Option("--pool", metavar="NAME", help="Only this pool; repeat it.")
]
Sample = Annotated[
    int | None, Option(metavar="N", help="Limit the round to N pairs or single items, from now on.")
]
Port = Annotated[
    int | None, Option(min=1, max=65535, metavar="N", help="Default: the last one, or a free one.")
]
PublicUrl = Annotated[
    str | None, Option(metavar="URL", help="The address of a reverse proxy in front of it.")
]
Url = Annotated[
    str | None,
    Option("--url", metavar="URL", help="Your own server; its token is in LABEL_STUDIO_API_KEY."),
]
_LEAVE_RUNNING = "Leave this running, and go on in another terminal. Ctrl-C stops it."


@app.command()
def pull(
    spec: SpecPath,
    round: Annotated[str | None, Option(metavar="NAME", help="Default: every round.")] = None,
    url: Url = None,
    json: Json = False,
) -> None:
    """Fetch the ratings from the rating site, or from Label Studio with its raw exports."""
    imported = venire.Benchmark(spec).annotate.pull(round=round, url=url)
    exit_if_json(json, imported)
    show_imported(imported, spec)


@app.command("import")
@with_flags(FileOptions, ImportOptions)
def import_(
    spec: SpecPath,
    files: Files,
    round: IntoRound = "main",
    background: Annotated[
        bool, Option("--background", help="The files hold only raters' background answers.")
    ] = False,
    *,
    json: Json = False,
    **options: Any,
) -> None:
    """Import ratings, or published norms, from files."""
    imported = venire.Benchmark(spec).annotate.import_ratings(
        files, round=round, background=background, **options
    )
    exit_if_json(json, imported)
    show_imported(imported, spec)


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
    port: Port = None,
    public_url: PublicUrl = None,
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
            say(_LEAVE_RUNNING)
            show_next("annotate", "push", spec)
        _until_interrupted(server.wait)


@app.command()
def host(
    spec: SpecPath,
    port: Port = None,
    public_url: PublicUrl = None,
    round: Round = "main",
    pools: Pools = None,
    sample: Sample = None,
    json: Json = False,
) -> None:
    """Run the rating site until Ctrl-C: a link for each member or crowd, and no accounts."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with venire.Benchmark(spec).annotate.host(
        port=port, public_url=public_url, round=round, pools=pools or (), sample=sample
    ) as site:
        if json:
            print_json(site)
        else:
            say(f"The rating site is running at {site.url}, on port {site.port}.", bold=True)
            show_pushed(site.pushed)
            if site.thread:
                say(_LEAVE_RUNNING)
            show_next("annotate", "status", spec)
        _until_interrupted(site.wait)


def _until_interrupted(wait: Callable[[], object]) -> None:
    """Ctrl-C is the normal way to stop a server, so it is no error."""
    sys.stdout.flush()  # a pipe must get the links before the wait
    with suppress(KeyboardInterrupt):
        wait()


@app.command()
def push(
    spec: SpecPath,
    round: Round = "main",
    pools: Pools = None,
    sample: Sample = None,
    url: Url = None,
    json: Json = False,
) -> None:
    """Give each rater a Label Studio project, or add what it or the rating site lacks."""
    result = venire.Benchmark(spec).annotate.push(
        round=round, pools=pools or (), sample=sample, url=url
    )
    exit_if_json(json, result)
    show_pushed(result)
    show_next("annotate", "status", spec)


@app.command()
def status(
    spec: SpecPath,
    round: Annotated[str | None, Option(metavar="NAME", help="Default: the last pushed.")] = None,
    url: Url = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Write the raters as CSV, to approve payment.")
    ] = None,
    json: Json = False,
) -> None:
    """Show each rater's progress, and agreement so far."""
    result = venire.Benchmark(spec).annotate.status(round=round, url=url)
    if out:
        write_raters(result.raters, out)
    exit_if_json(json, result)
    show_status(result)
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
    show_held_back(result.held_back)
    show_notes(result.notes)
    if result.path:
        show_next("annotate", "import", spec, "RESULTS")


@app.command()
def erase(
    spec: SpecPath,
    rater: Annotated[str, Argument(metavar="RATER", help="Their id or pseudonym.")],
    delete: Annotated[bool, Option("--delete", help="Remove it all, for good.")] = False,
    json: Json = False,
) -> None:
    """List, or delete, all that the study holds of a rater who has withdrawn."""
    result = venire.Benchmark(spec).annotate.erase(rater, delete=delete)
    exit_if_json(json, result)
    show_erased(result)
    if not delete:
        show_next("annotate", "erase", spec, rater, "--delete")
