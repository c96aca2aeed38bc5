"""A puzzle: a scene with one attribute that can be edited, and a question that depends on it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from random import Random

from venire._util.hashing import seed_from
from venire.builders.scenes.canvas import Canvas
from venire.builders.scenes.geometry import Box
from venire.builders.traces import Reasoning
from venire.specs.puzzles import Edit, SceneSet, Size


@dataclass(frozen=True)
class Attribute:
    """The true value, and the one that each size of edit puts in its place."""

    value: str
    injected: Mapping[Size, str]
    possible: int  # how many values it could have had
    alternatives: Mapping[Size, Sequence[str]]  # the values that would pass for either of the two
    choices: Sequence[str] = ()  # all possible values, where they are few enough to list


@dataclass(frozen=True)
class Problem:
    """A question, and the reasoning that answers it from any value of the attribute."""

    question: str
    fact_question: str  # asks for the attribute alone
    reason: Callable[[str, int], Reasoning]  # from a value and a slip; sound if that is 0


@dataclass(frozen=True)
class Rendering:
    """A drawn puzzle, with the bounding boxes of what shows its attribute."""

    canvas: Canvas
    marks: Sequence[Box]  # around what every edit changes
    pieces: Sequence[Box] = ()  # around what an edit changes only by adding or removing it

    def region(self) -> Box:
        """The bounding box of all that shows the attribute."""
        return Box.enclosing([*self.marks, *self.pieces])

    def change_to(self, edited: "Rendering") -> Box:
        """The box of an edit. From geometry, not pixels, or no gate could catch a stray change."""
        return Box.enclosing([*self.marks, *edited.marks, *{*self.pieces} ^ {*edited.pieces}])


@dataclass(frozen=True)
class Puzzle:
    attribute: Attribute
    problem: Problem
    draw: Callable[[str], Rendering]  # with this value, and all else the same


@dataclass(frozen=True)
class PuzzleRequest:
    """One scene that the spec asks for. It depends on no other, so adding more moves nothing."""

    seed: int
    entry: SceneSet
    edit: Edit
    index: int

    @property
    def id(self) -> str:
        return f"{self.entry.prefix}-{self.edit}-{self.index + 1:03}"

    @property
    def group(self) -> str:
        """The group id. Drawings of one table show the same facts, so they share one."""
        return self.entry.prefix if self.entry.data else self.id

    def rng(self) -> Random:
        return Random(seed_from(self.seed, self.id))

    def balanced_choice(self, what: str, count: int) -> int:
        """An index below `count`, by block randomization, so that a few scenes are balanced too."""
        block, position = divmod(self.index, count)
        rng = Random(seed_from(self.seed, self.entry.prefix, self.edit, what, block))
        return rng.sample(range(count), count)[position]
