"""The files and DataFrames that a command is given, each loaded once."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Self

import pandas as pd

from venire.readers.options import JudgmentOptions, RatingOptions
from venire.readers.table.load import parse_file, read_file
from venire.readers.table.records import Records, as_table, frame_table
from venire.readers.table.table import Table

Data = str | PathLike[str] | pd.DataFrame


@dataclass(frozen=True)
class RatingInput:
    """A file or DataFrame, and the pool that all its ratings belong to."""

    data: Path | pd.DataFrame
    pool: str | None = None

    @classmethod
    def parse(cls, given: Data) -> Self:
        """Read `FILE` or `POOL=FILE`. A file that has `=` in its name stays a file."""
        if isinstance(given, pd.DataFrame):
            return cls(given)
        text = given if isinstance(given, str) else str(Path(given))
        pool, _, file = text.partition("=")
        if pool and file and Path(pool).name == pool and not Path(text).exists():
            return cls(Path(file).expanduser(), pool)
        return cls(Path(text))


@dataclass(frozen=True)
class LoadedInput:
    """The parsed content of a `RatingInput`. Only a file has a `path` and `raw` bytes."""

    name: str
    content: Table | Records
    pool: str | None
    path: Path | None = None
    raw: bytes = b""

    @cached_property
    def table(self) -> Table:
        return as_table(self.content)


def as_list(data: Data | Sequence[Data] | None) -> list[Data]:
    if data is None:
        return []
    return [data] if isinstance(data, str | PathLike | pd.DataFrame) else list(data)


def parse_inputs(data: Data | Sequence[Data] | None) -> list[RatingInput]:
    return [RatingInput.parse(one) for one in as_list(data)]


def load_inputs(
    inputs: Sequence[RatingInput], options: RatingOptions | JudgmentOptions
) -> list[LoadedInput]:
    loaded = []
    for one, name in zip(inputs, _names(inputs), strict=True):
        if isinstance(one.data, pd.DataFrame):
            loaded.append(LoadedInput(name, frame_table(one.data, name), one.pool))
            continue
        path, raw = one.data, read_file(one.data)
        content = parse_file(raw, path, options.expected_headers, options.sheet, options.encoding)
        content = replace(content, name=name + content.name.removeprefix(path.name))
        loaded.append(LoadedInput(name, content, one.pool, path, raw))
    return loaded


def _names(inputs: Sequence[RatingInput]) -> list[str]:
    """A name for each input: the file's own, with its folder where two files share a name."""
    paths = [one.data if isinstance(one.data, Path) else None for one in inputs]
    counts = Counter(path.name for path in paths if path)
    nearby = Counter(path.parts[-2:] for path in paths if path)

    def name(number: int, path: Path | None) -> str:
        if path is None:
            return f"DataFrame {number}" if len(paths) > 1 else "DataFrame"
        if counts[path.name] == 1:
            return path.name
        return "/".join(path.parts[-2:]) if nearby[path.parts[-2:]] == 1 else path.as_posix()

    return [name(number, path) for number, path in enumerate(paths, 1)]
