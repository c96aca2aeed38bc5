"""The command that sizes a study."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import venire
from venire._util.flags import Flag
from venire._util.text import join_words
from venire.cli.files import Seed
from venire.cli.options import Json, new_app, with_flags
from venire.cli.output import exit_if_json, say, show_notes, show_set_aside, show_table
from venire.readers.options import FileOptions, LevelOption

app = new_app()


class _PowerFlags:
    """The flags that go to `venire.power` as they are."""

    alpha: Annotated[float, Flag("Assumed alpha of single raters. Default: 0.7.", "X")]
    r: Annotated[float, Flag("Assumed true r of two pools. Default: 0.5.", "X")]
    leniency: Annotated[
        float,
        Flag("Assumed SD of the raters' own means. Default: 0.3 at alpha 0.7 on 1 to 5.", "X"),
    ]
    shift: Annotated[float, Flag("Assumed gap between two pools' means. Default: 0.", "X")]
    scale: Annotated[tuple[int, int], Flag("Default: 1 5.", "LOW HIGH")]
    min_alpha: Annotated[float, Flag("A gate on alpha.", "X")]
    min_consensus: Annotated[float, Flag("A gate on the reliability of the pool's mean.", "X")]
    chance: Annotated[float, Flag("The wanted chance of passing. Default: 0.8.", "X")]
    raters: Annotated[list[int], Flag("A pool size to try. May be repeated.", "N")]
    items: Annotated[list[int], Flag("A number of items to try. May be repeated.", "N")]


@app.command()
@with_flags(_PowerFlags, FileOptions, LevelOption)
def power(
    spec: Annotated[
        Path | None, Argument(metavar="[SPEC]", help="Gives the scale, pools and gates.")
    ] = None,
    round: Annotated[
        str | None, Option(metavar="NAME", help="Estimate the raters from this round of the spec.")
    ] = None,
    pilot: Annotated[
        list[str] | None, Option(metavar="FILE", help="Estimate the raters from this rating file.")
    ] = None,
    planned: Annotated[
        str | None, Option("--for", metavar="QUESTION", help="The question to plan for.")
    ] = None,
    *,
    seed: Seed = 0,
    json: Json = False,
    **options: Any,
) -> None:
    """How many raters and items do the gates need?"""
    given = {name: options.pop(name) for name in _PowerFlags.__annotations__}
    piloted = pilot and venire.agree(pilot, scale=given["scale"], **options)
    found = venire.power(spec, pilot=piloted or round, question=planned, seed=seed, **given)
    exit_if_json(json, found)
    if piloted:
        typer.echo(piloted.read)
        show_set_aside(piloted.set_aside)
    assumed, targets = found.assumptions, found.targets
    parts = [f"alpha {assumed.alpha:.2f}"]
    if assumed.true_r is not None:
        parts.append(f"a true r of {assumed.true_r:.2f} between pools")
    if assumed.shift:
        parts.append(f"a shift of {assumed.shift:.2f}")
    parts += [
        f"leniency SD {assumed.leniency_sd:.2f}",
        "answers from {} to {}".format(*assumed.scale),
    ]
    say(f"{'From the pilot' if piloted or round else 'Assumed'}: {', '.join(parts)}.")
    say(f"The chance of {join_words(found.gates)}, as a 95% interval:")
    chances = {(design.raters, design.items): design.interval for design in found.grid}
    sizes = sorted(set(targets.items))
    show_table(
        ["raters per pool", *(f"{size:,} items" for size in sizes)],
        ([n, *(chances[n, size] for size in sizes)] for n in sorted(set(targets.raters))),
    )
    say(found.why, bold=True)
    fewest = min(design.runs for design in found.grid)
    narrower = "For narrower intervals, try fewer designs with --raters and --items."
    runs = f"Each chance rests on at least {fewest} simulated studies."
    show_notes([f"{runs} {narrower}" if len(chances) > 1 else runs, *found.notes])
