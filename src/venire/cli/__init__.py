"""The command line. Each command is one call of the Python API, and a way to show its result."""

import gc
import os
import sys
from collections.abc import Sequence
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from venire._util.errors import InputError, VenireError
from venire.cli import annotate, audit, files, judges, power, releases, sharing, study
from venire.cli.options import new_app
from venire.cli.output import print_json
from venire.workspace.errors import storage_errors

_TASKS = {
    "Check raters and judges, from files that you have": "agree audit estimate",
    "Build a study": "demo init power plan build match prune",
    "Have it rated": "annotate merge validate table",
    "Release it, or get a release": "release publish pull verify diff",
    "Run judges, and report": "judge paper export-training",
}


class _CommandsByTask(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for task, names in _TASKS.items():
            rows = [(f"{n:15}", self.commands[n].get_short_help_str(80)) for n in names.split()]
            with formatter.section(task):
                formatter.write_dl(rows)


app = new_app(
    "Build multimodal benchmarks for model judges. Try: venire demo my-demo", _CommandsByTask
)
app.add_typer(study.app)
app.add_typer(annotate.app, name="annotate")
app.add_typer(sharing.app)
app.add_typer(releases.app)
app.add_typer(judges.app)
app.add_typer(audit.app)
app.add_typer(files.app)
app.add_typer(power.app)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"venire {version('venire')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Typer takes the options that stand before a command from here."""


def main(arguments: Sequence[str] | None = None) -> None:
    if arguments is None:
        arguments = sys.argv[1:]
        # By default, a large study spends much time on collections that free nothing.
        gc.set_threshold(10_000)
    # venire reports to nobody, and neither do the libraries that it starts.
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    if not sys.stderr.isatty():
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    try:
        with storage_errors():
            app(arguments, prog_name="venire")
    except (VenireError, OSError) as cause:
        error = cause if isinstance(cause, VenireError) else _explained(cause)
        typer.echo(f"error: {error}", err=True)
        if "--json" in arguments:
            print_json({"error": {"what": error.what, "where": error.where, "fix": error.fix}})
        sys.exit(error.exit_code)


def _explained(error: OSError) -> InputError:
    where = error.filename and str(error.filename)
    return InputError(f"{error.strerror or error}.", where, "Check the path and its permissions.")
