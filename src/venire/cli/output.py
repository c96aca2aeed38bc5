"""What commands print: JSON, or plain, readable text."""

import json
import shlex
import shutil
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from venire._util.text import abbreviate_list, count_reason

if TYPE_CHECKING:
    from venire.validation.gates.gate_result import GateResult


_COLOURS = {"pass": "green", "fail": "red", "not run": "red", "waived": "yellow"}


def print_json(result: object) -> None:
    typer.echo(json.dumps(result, default=_plain, indent=2, allow_nan=False))


def exit_if_json(wanted: bool, result: object, code: int = 0) -> None:
    """Under `--json`, print the result and end the command."""
    if wanted:
        print_json(result)
        raise typer.Exit(code)


def _plain(value: Any) -> object:
    if isinstance(value, Path):
        return str(value)
    if hasattr(value, "as_dict"):
        return value.as_dict()
    if is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    raise TypeError(f"{type(value).__name__} has no JSON form")


def say(text: str = "", indent: int = 0, colour: str | None = None, bold: bool = False) -> None:
    """Print a paragraph, wrapped to the terminal but never inside a path or an id."""
    width = min(shutil.get_terminal_size((110, 24)).columns, 120)
    margin = " " * indent
    lines = textwrap.wrap(
        text,
        width,
        initial_indent=margin,
        subsequent_indent=margin + "  " * text.startswith("- "),
        break_long_words=False,
        break_on_hyphens=False,
    )
    typer.secho("\n".join(lines), fg=colour, bold=bold or None)


def show_notes(notes: Iterable[str]) -> None:
    for note in notes:
        say(f"- {note}", colour="yellow")


def show_set_aside(set_aside: Mapping[str, int]) -> None:
    show_notes(f"Set aside: {count_reason(number, reason)}" for reason, number in set_aside.items())


def show_next(*words: object) -> None:
    typer.echo(f"Next: venire {shlex.join(map(str, words))}")


def show_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Aligned columns. Nothing is wrapped or cut, so that every number can be copied whole."""
    from rich.cells import cell_len, set_cell_size

    lines = [list(header), *([str(cell) for cell in row] for row in rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for number, line in enumerate(lines):
        cells = map(set_cell_size, line, widths)
        typer.secho("  " + "  ".join(cells).rstrip(), dim=number == 0 or None)


def show_gates(gates: Sequence["GateResult"]) -> None:
    width = max(len(gate.gate) for gate in gates)
    for gate in gates:
        label = typer.style(f"{gate.label:<7}", fg=_COLOURS[gate.label], bold=True)
        typer.echo(f"  {label} {gate.gate:<{width}}  {gate.figure}".rstrip())
        if gate.status != "pass":
            say(gate.summary, indent=10)
            if gate.offenders and gate.offenders[0] not in gate.summary:
                say(f"Offenders: {abbreviate_list(gate.offenders, 8)}", indent=10)
            say(f"Waived: {gate.waiver}" if gate.waiver else f"Fix: {gate.fix}", indent=10)


def show_simulated(simulated: bool) -> None:
    if simulated:
        say("The ratings are simulated: a rehearsal, and evidence of nothing.", colour="yellow")
