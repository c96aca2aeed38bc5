"""Commands that work on a release."""

from dataclasses import astuple
from pathlib import Path
from typing import Annotated

import typer

import venire
from venire._util.text import abbreviate_list, join_words, pluralize
from venire.cli.options import Json, new_app
from venire.cli.output import (
    exit_if_json,
    say,
    show_gates,
    show_next,
    show_notes,
    show_simulated,
    show_table,
)

app = new_app()
_IN_A_STUDY = ("workspace", "venire.yaml")


@app.command()
def verify(
    target: Annotated[
        Path, typer.Argument(metavar="RELEASE-or-SPEC", help="A release, a spec or its folder.")
    ],
    json: Json = False,
) -> None:
    """Check a release, or look for damage in a workspace.

    A release's hashes are checked, and all that venire derived is made again from its rows.
    """
    is_study = target.is_file() or any((target / name).exists() for name in _IN_A_STUDY)
    if is_study and not (target / "manifest.json").is_file():
        _verify_workspace(target, json)
    else:
        _verify_release(target, json)


def _verify_release(folder: Path, json: bool) -> None:
    found = venire.verify(folder)
    exit_if_json(json, found, 0 if found.passed else 1)
    if not found.passed:
        say(f"{found.name} {found.version} does not verify:", colour="red", bold=True)
        for problem in found.problems:
            say(f"- {problem.rstrip('.')}.")
        say("Get a fresh copy. If that fails too, tell its authors.")
        raise typer.Exit(1)
    show_gates(found.gates)
    say()
    say(
        f"{found.name} {found.version} is whole: {pluralize(found.files, 'file')} match their "
        "hashes, and its card, gates and statistics follow from the spec and the rows.",
        colour="green",
        bold=True,
    )
    say("Not checked:")
    for part in found.unchecked:
        say(f"- {part}.")
    show_simulated(found.simulated)
    show_notes(found.notes)


def _verify_workspace(spec: Path, json: bool) -> None:
    found = venire.Benchmark(spec).verify()
    exit_if_json(json, found, 0 if found.passed else 1)
    if not found.passed:
        problems = pluralize(len(found.problems), "problem")
        say(f"The workspace is not whole: {problems}.", colour="red", bold=True)
        for problem in found.problems:
            say(f"- {problem.fault.capitalize()}: {problem.what}")
            typer.echo(f"  where: {problem.path}")
            say(f"fix: {problem.fix}", indent=2)
        raise typer.Exit(1)
    files = pluralize(found.files, "file")
    say(f"The workspace is whole: its ledger and {files} are sound.", colour="green", bold=True)


@app.command()
def diff(
    first: Annotated[str, typer.Argument(metavar="A", help="A folder, or REPO@VERSION.")],
    second: Annotated[str, typer.Argument(metavar="B")],
    json: Json = False,
) -> None:
    """Say what changed between two releases."""
    found = venire.diff(first, second)
    exit_if_json(json, found)
    say(f"From {found.first} to {found.second}", bold=True)
    for table, changes in found.tables.items():
        say(f"{table}: {changes.unchanged:,} unchanged")
        for kind, ids in vars(changes).items():
            if isinstance(ids, list) and ids:
                say(f"- {len(ids):,} {kind.replace('_', ' ')}: {abbreviate_list(ids)}", indent=2)
    if found.ratings:
        say("ratings:")
        show_table(list(vars(found.ratings[0])), map(astuple, found.ratings))
    if found.gates:
        say("gates:")
        rows = ([change.gate, change.before or "-", change.after or "-"] for change in found.gates)
        show_table(["gate", "before", "after"], rows)
    if found.comparable:
        say("Scores on the two are comparable.", colour="green", bold=True)
    else:
        reasons = join_words(found.reasons)
        say(f"Scores on the two are not comparable: {reasons}.", colour="yellow", bold=True)


@app.command()
def publish(
    release: Annotated[Path, typer.Argument(metavar="RELEASE", help="A release folder.")],
    repo: Annotated[str, typer.Argument(metavar="REPO", help="Like org/name.")],
    public: Annotated[bool, typer.Option("--public", help="Let anyone see it.")] = False,
    gated: Annotated[
        str | None, typer.Option(metavar="auto|manual", help="Make readers ask for access.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only list what would go.")] = False,
    json: Json = False,
) -> None:
    """Put a release on the Hugging Face Hub. It is private unless you say otherwise."""
    done = venire.publish_release(release, repo, public=public, gated=gated, dry_run=dry_run)
    exit_if_json(json, done)
    access = ("public" if done.public else "private") + (", gated" if done.gated else "")
    if dry_run:
        show_table(["file", "bytes"], ([name, f"{size:,}"] for name, size in done.files.items()))
        say(f"These would go to {repo} ({access}) as version {done.version}. Nothing was sent.")
        return
    state = "was published already" if done.already_there else "is published"
    say(f"Version {done.version} {state} ({access}): {done.url}", colour="green", bold=True)
    typer.echo(f"Commit: {done.commit}")
    typer.echo(f"To get it: venire pull {repo}@{done.version} DIR")


@app.command()
def pull(
    repo: Annotated[str, typer.Argument(metavar="REPO[@VERSION]", help="Like org/name@1.0.0.")],
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    json: Json = False,
) -> None:
    """Copy a release from the Hub, and check every hash."""
    done = venire.pull(repo, folder)
    exit_if_json(json, done)
    say(f"{done.repo} {done.version} is in {done.path}, and every hash matches.", colour="green")
    typer.echo(f"Commit: {done.commit}")
    show_next("verify", done.path)
