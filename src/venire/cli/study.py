"""Commands that take a spec towards its release."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.filesize import decimal

import venire
from venire._util.text import abbreviate_list, join_words, pluralize
from venire.cli.options import Json, Ray, SpecPath, new_app
from venire.cli.output import (
    exit_if_json,
    say,
    show_gates,
    show_next,
    show_notes,
    show_simulated,
    show_table,
)

if TYPE_CHECKING:
    from venire.api.validate_study import ValidationResult
    from venire.builders.build_result import RowCounts
    from venire.inference.cost import Cost

app = new_app()
Folder = Annotated[Path, typer.Argument(metavar="DIR")]
_TEMPLATES = (
    "rehearsal, own-images, rubric-scores, pairwise, cultural-pairs, local-diffusion, "
    "grounding-probes or triplets"
)


@app.command()
def demo(folder: Folder, json: Json = False) -> None:
    """Go from spec to release, with no key, GPU or network."""
    results = venire.demo(folder)
    reports = [released.validation.report for released in results]
    exit_if_json(json, {"releases": [released.path for released in results], "reports": reports})
    for released in results:
        say(released.path.name, bold=True)
        _show_validation(released.validation)
        typer.echo(f"Release: {released.path}")
        say()
    say("Open the reports in a browser. To start a study of your own:")
    show_next("init", "own-images", "my-study")


@app.command()
def init(
    template: Annotated[str, typer.Argument(metavar="TEMPLATE", help=_TEMPLATES)],
    folder: Folder,
    json: Json = False,
) -> None:
    """Start a study from a template."""
    spec = venire.init(template, folder).spec
    exit_if_json(json, {"spec": spec})
    typer.echo(f"Wrote {spec}. Read it, and make it yours.")
    show_next("plan", folder)


@app.command()
def plan(spec: SpecPath, json: Json = False) -> None:
    """Check the spec, and say what a build would do and cost."""
    found = venire.Benchmark(spec).plan()
    exit_if_json(json, found)
    say(f"{_contents(found)}: {found.cached:,} cached, {found.to_make:,} to make.")
    _show_cost(found.cost)
    _show_renamed(found.renamed)
    if found.changing:
        say(
            f"Images that the build replaces, or may: {', '.join(found.changing)}.", colour="yellow"
        )
    if found.stale:
        say(f"This edit makes {pluralize(found.stale, 'rating')} stale.", colour="yellow")
    if found.held:
        _show_held(found.held)
        say(f"Replacing them makes {pluralize(found.stale_if_replaced, 'rating')} stale.")
    show_notes(found.notes)
    try_a_few = found.cost and found.to_make > 10 and not found.cached
    show_next("build", spec, *(["--limit", 5] if try_a_few else []))


@app.command()
def build(
    spec: SpecPath,
    limit: Annotated[
        int | None, typer.Option(metavar="N", help="Make at most N new pairs or single images.")
    ] = None,
    ray: Ray = None,
    retry_rejected: Annotated[
        bool, typer.Option("--retry-rejected", help="Send again what a service has rejected.")
    ] = False,
    json: Json = False,
) -> None:
    """Make the items, probes and triplets that are missing."""
    built = venire.Benchmark(spec).build(limit=limit, ray=ray, retry_rejected=retry_rejected)
    exit_if_json(json, built)
    say(f"{_contents(built)}: {built.made:,} made, {built.cached:,} cached.")
    if built.calls:
        say(f"{pluralize(built.calls, 'call')}, ${built.spent_usd:,.2f}.")
    _show_renamed(built.renamed)
    if built.held:
        _show_held(built.held)
    reasons: dict[str, list[str]] = {}
    for outcome in built.missing:
        reason = ": ".join(filter(None, (outcome.outcome.replace("_", " "), outcome.detail)))
        reasons.setdefault(reason, []).append(outcome.id)
    waiting = reasons.pop("not built", [])
    show_notes(f"No image for {abbreviate_list(ids)} ({reason})" for reason, ids in reasons.items())
    show_notes(built.notes)
    if built.awaiting_review:
        say(f"{pluralize(built.awaiting_review, 'pair awaits', 'pairs await')} review.", bold=True)
    typer.echo(f"Review: {built.review}")
    if waiting:
        say(f"Look at them first; {len(waiting):,} more are still to be made.")
        show_next("build", spec)
    elif not built.items:
        show_next("validate", spec)
    else:
        say("Next: collect ratings (venire annotate --help), or rehearse with `annotate simulate`.")


@app.command()
def validate(
    spec: SpecPath,
    round: Annotated[
        str | None, typer.Option(metavar="NAME", help="Count this round alone, such as a pilot.")
    ] = None,
    json: Json = False,
) -> None:
    """Run the gates, and write the report."""
    validation = venire.Benchmark(spec).validate(round=round)
    exit_if_json(json, validation, 0 if validation.passed else 1)
    _show_validation(validation, round)
    if not validation.passed:
        raise typer.Exit(1)
    if round is None:
        show_next("release", spec)


@app.command()
def release(spec: SpecPath, json: Json = False) -> None:
    """Run the gates, then write the release folder."""
    try:
        released = venire.Benchmark(spec).release()
        path, validation = released.path, released.validation
    except venire.BlockedError as error:
        path, validation = None, error.validation
    exit_if_json(json, {"path": path, **vars(validation)}, 0 if path else 1)
    _show_validation(validation)
    typer.echo(f"Release: {path}" if path else "Nothing was released.")
    raise typer.Exit(0 if path else 1)


@app.command()
def prune(
    spec: SpecPath,
    delete: Annotated[bool, typer.Option("--delete", help="Delete them, for good.")] = False,
    json: Json = False,
) -> None:
    """Say how much space old attempts take. With --delete, free it."""
    from venire.builders.prune import IMAGES

    pruned = venire.Benchmark(spec).prune(delete=delete)
    exit_if_json(json, pruned)
    kinds = {kind: freed for kind, freed in pruned.kinds.items() if freed.files}
    if not kinds:
        say("There is nothing to prune.")
        return
    rows = ([kind, f"{one.files:,}", decimal(one.bytes)] for kind, one in kinds.items())
    show_table(["kind", "files", "size"], rows)
    total = decimal(sum(freed.bytes for freed in kinds.values()))
    if delete:
        say(f"Deleted {total}.")
        return
    say(f"Nothing was deleted. These {total} can go.")
    if IMAGES in kinds:
        say("A pruned attempt can never be accepted, and going back to its wording pays again.")
    show_next("prune", spec, "--delete")


def _contents(result: "RowCounts") -> str:
    counts = [pluralize(n, table.removesuffix("s")) for table, n in result.rows.items() if n]
    return join_words(counts) or "Nothing yet"


def _show_cost(cost: "Cost | None") -> None:
    if cost is None:
        say("No model is called, so it costs nothing.")
        return
    say(f"Expected: {pluralize(cost.calls, 'call')}, ${cost.usd:,.2f}.")
    say(f"At worst: {pluralize(cost.calls_at_worst, 'call')}, ${cost.usd_at_worst:,.2f}.")
    if cost.budget_usd is not None:
        say(f"Spent so far: ${cost.spent_usd:,.2f} of a budget of ${cost.budget_usd:,.2f}.")
    show_notes(cost.notes)


def _show_renamed(renamed: dict[str, str]) -> None:
    if renamed:
        pairs = ", ".join(f"{old} to {new}" for old, new in renamed.items())
        say(f"Renamed, with their images and ratings: {pairs}.")


def _show_held(held: tuple[str, ...]) -> None:
    say(
        f"Rated, so their images stay although the spec has changed: {abbreviate_list(held)}. "
        "To redo them, list them under `replace:` in the spec.",
        colour="yellow",
    )


def _show_validation(validation: "ValidationResult", round_name: str | None = None) -> None:
    from venire.validation.gates.gate_result import headline

    show_gates(validation.gates)
    say()
    say(
        headline(validation.gates, round_name),
        colour="green" if validation.passed else "red",
        bold=True,
    )
    show_simulated(validation.simulated)
    typer.echo(f"Report:  {validation.report}")
