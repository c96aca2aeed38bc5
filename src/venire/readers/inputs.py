"""The files and DataFrames that a command is given, each loaded once."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Self

import pandas as pd

from venire._util.errors import InputError, did_you_mean
from venire._util.files import expand_home
from venire._util.text import abbreviate_list
from venire.readers.inspect_log import as_scores, is_eval_file, read_eval_file
from venire.readers.options import FileOptions, JudgmentOptions, RatingOptions, parse_condition
from venire.readers.ratings.label_studio_json import is_export
from venire.readers.ratings.survey_exports import responses_only
from venire.readers.selection import Used, select
from venire.readers.suggestions import AmbiguityError
from venire.readers.table.load import parse_file, read_file
from venire.readers.table.records import Records, as_table, frame_table, record_paths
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
            return cls(expand_home(file), pool)
        return cls(expand_home(text))


@dataclass(frozen=True)
class LoadedInput:
    """The parsed content of a `RatingInput`. Only a file has a `path` and `raw` bytes."""

    name: str
    content: Table | Records
    pool: str | None
    path: Path | None = None
    raw: bytes = b""
    _selections: dict[object, tuple[Self, Used]] = field(default_factory=dict, init=False)

    @cached_property
    def table(self) -> Table:
        return responses_only(as_table(self.content))

    @property
    def stem(self) -> str:
        return self.name.rpartition(".")[0] or self.name

    def selection(self, options: FileOptions) -> tuple[Self, Used]:
        """The part that is to be read, and the flags that picked it."""
        key = (options.records, options.where, options.ignore)
        if any(key) and key not in self._selections:
            content, used = select(self.content, options)
            self._selections[key] = replace(self, content=content), used
        return self._selections.get(key, (self, set()))

    def check_unwrapped(self, options: FileOptions) -> None:
        """Refuse JSON that would be read as one row, while its rows lie somewhere inside."""
        content = self.content
        if isinstance(content, Table) or options.records or is_export(content):
            return
        paths = [*islice(record_paths(content.document), 10)]
        # `{"meta": {...}, "data": {"rows": [...]}}` would be two rows.
        wrapped = len(content.objects) == 2 and all("." in path for path in paths)
        if paths and (wrapped or content.objects == [content.document]):
            what = f"This JSON is one object, with rows under {abbreviate_list(paths, 10)}."
            candidates = ({"records": path} for path in paths)
            raise AmbiguityError(what, self.name, "Pick them with --records.", *candidates)


def check_selection(loaded: Sequence[LoadedInput], options: FileOptions) -> None:
    """Each --records, --where and --ignore must name something in at least one of these."""
    used = set[tuple[str, str]]().union(*(one.selection(options)[1] for one in loaded))
    given = {"records": [options.records], "where": options.where, "ignore": options.ignore}
    for flag, value in ((f, v) for f, values in given.items() for v in values if v):
        if (flag, value) not in used:
            unfiltered = (one.selection(replace(options, where=(), ignore=()))[0] for one in loaded)
            known = [header for one in unfiltered for header in one.table.cells.columns]
            name = parse_condition(value)[0] if flag == "where" else value
            files = abbreviate_list([one.name for one in loaded])
            raise InputError(f"There is no '{name}' (--{flag}).", files, did_you_mean(name, known))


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
        if is_eval_file(raw):
            content: Table | Records = read_eval_file(raw, path.name)
        else:
            expected = options.expected_headers
            content = parse_file(raw, path, expected, options.sheet, options.encoding)
            content = as_scores(content) if isinstance(content, Records) else content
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
