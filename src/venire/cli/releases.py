"""Commands that work on a release."""

from pathlib import Path
from typing import Annotated

import typer

import venire.benchmark as api
from venire.cli.output import Json, new_app, print_json, say, show_gates, show_simulated
from venire.core.wording import counted

app = new_app()
Release = Annotated[Path, typer.Argument(metavar="RELEASE", help="A release folder.")]


@app.command()
def verify(release: Release, json: Json = False) -> None:
    """Check a release's hashes, and recompute its gates."""
    found = api.verify(release)
    if json:
        print_json(found)
    elif found.passed:
        show_gates(found.gates)
        say()
        say(
            f"{found.name} {found.version} is whole: {counted(found.files, 'file')} match their "
            "hashes, and every figure follows from the rows.",
            colour="green",
            bold=True,
        )
        show_simulated(found.simulated)
    else:
        say(f"{found.name} {found.version} does not verify:", colour="red", bold=True)
        for problem in found.problems:
            say(f"- {problem.rstrip('.')}.")
        say("Get a fresh copy. If that fails too, tell its authors.")
    raise typer.Exit(0 if found.passed else 1)
