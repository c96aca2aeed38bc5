"""Scenes for probes and triplets, each with a question whose answer is right by construction."""

from collections.abc import Callable
from random import Random

from venire.builders.scenes.puzzles import bar, dials, line, objects, pie, sign, table
from venire.builders.scenes.puzzles.puzzle import Puzzle, PuzzleRequest, Rendering
from venire.specs.puzzles import Edit, Kind

__all__ = ["PUZZLES_VERSION", "Puzzle", "PuzzleRequest", "Rendering", "compose"]

# Part of the cache key: raise it whenever an existing puzzle would get other pixels or words.
PUZZLES_VERSION: int = 1

_COMPOSERS: dict[tuple[Kind, Edit], Callable[[PuzzleRequest, Random], Puzzle]] = {
    ("bar", "value"): bar.value,
    ("bar", "colour"): bar.colour,
    ("line", "value"): line.value,
    ("pie", "value"): pie.value,
    ("table", "number"): table.number,
    ("table", "text"): table.text,
    ("objects", "count"): objects.count,
    ("objects", "colour"): objects.colour,
    ("objects", "position"): objects.position,
    ("clock", "value"): dials.clock,
    ("gauge", "value"): dials.gauge,
    ("sign", "number"): sign.number,
    ("sign", "text"): sign.text,
}


def compose(request: PuzzleRequest) -> Puzzle:
    return _COMPOSERS[request.entry.kind, request.edit](request, request.rng())
