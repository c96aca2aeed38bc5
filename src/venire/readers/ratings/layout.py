"""What the user says about their files."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Self

import pandas as pd

Shape = Literal["long", "raters", "items", "counts"]
Repeats = Literal["first", "last"]


@dataclass(frozen=True, kw_only=True)
class Layout:
    """Which column holds what. Every field is optional and is named like its flag.

    Attributes:
        item: a column, or several joined by `+` where no single one names the item.
        values: the columns that hold answers. `*` stands for any part of a name.
        missing: answers that mean "no answer", beside the usual ones such as N/A.
        order: answers in words, from the lowest to the highest.
        repeats: which of a rater's several answers to one item counts. Default: none may differ.
        by: further columns to carry. `category` and `variant` are carried unasked.
        shape: `long` has a row for each rating or a column for each question, `raters` a column
            for each rater, `items` a column for each item, and `counts` a column for each answer.
        pool_name: the pool of a file that does not name it. `question_name` is alike.
        questions: the spec's questions, to be recognised in headers.
        words: by question, the spec's choices and labels. Like `order`, they are never missing.
        mean: with `sd` and `n`, the columns of published norms.
    """

    item: str | None = None
    rater: str | None = None
    pool: str | None = None
    question: str | None = None
    cluster: str | None = None
    values: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()
    order: tuple[str, ...] = ()
    repeats: Repeats | None = None
    sheet: str | None = None
    by: tuple[str, ...] = ()
    shape: Shape | None = None
    pool_name: str | None = None
    question_name: str | None = None
    questions: tuple[str, ...] = ()
    words: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    mean: str | None = None
    sd: str | None = None
    n: str | None = None


@dataclass(frozen=True)
class RatingInput:
    """A file or DataFrame, and the pool that all its ratings belong to."""

    data: Path | pd.DataFrame
    pool: str | None = None

    @classmethod
    def parse(cls, argument: str | Path) -> Self:
        """Read `FILE` or `POOL=FILE`. A file that has `=` in its name stays a file."""
        pool, _, file = str(argument).partition("=")
        if pool and file and Path(pool).name == pool and not Path(argument).exists():
            return cls(Path(file).expanduser(), pool)
        return cls(Path(argument))
