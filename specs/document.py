"""Reads YAML files and tables into plain data, with the file and line of each value."""

import logging
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from venire._util.errors import InputError, combine_errors
from venire._util.limits import MAX_DEPTH, MAX_SPEC_BYTES, MAX_SPEC_VALUES, check_limit, read_within
from venire.specs.base import Checked
from venire.specs.mistakes import KeyPath, mistakes_in

_CONSTANTS = {"": None, "~": None, "null": None, "true": True, "false": False}
_INVISIBLE_CAUSES = {
    r" *\t": "is indented with a tab: use spaces",
    r"```": "is a Markdown fence: delete it",
    r"[ -]*(\w+:)?[\xa0\u3000]": "holds a no-break or wide space: type it again",
    r"[ -]*\w+：": "holds a full-width colon: write ': '",
}
SPLIT_SPEC = "Split the benchmark in two."
_SMALLER = "Use fewer aliases, or split the benchmark in two."
_FLATTER = "Close the brackets, or check the indentation."


@dataclass(frozen=True)
class Document:
    """Plain data, and where in its file each value stands."""

    data: Any
    places: dict[KeyPath, str]
    values: int  # with aliases expanded

    def where(self, at: KeyPath) -> str:
        """The file and line of a value, or of its nearest parent that was written down."""
        while at not in self.places:
            at = at[:-1]
        return self.places[at]


def read_yaml(path: Path) -> Document:
    """Read YAML in which ids stay text: `007`, `1.10` and `no` are not 7, 1.1 and false."""
    data = read_within(path, MAX_SPEC_BYTES)
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    reader = _YamlReader(str(path), yaml.parse(data, Loader=loader))
    try:
        return Document(reader.document(), reader.places, reader.values)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        raise InputError(
            f"This is not valid YAML: {error.problem}.",
            where=f"{path}, line {mark.line + 1}" if mark else str(path),
            fix=_syntax_fix(data, mark.line if mark else 0),
        ) from None
    except yaml.YAMLError:
        fix = "Save it as UTF-8."
        raise InputError("This file is not readable text.", str(path), fix) from None


def _syntax_fix(data: bytes, line: int) -> str:
    """Name a cause that is hard to see. The parser often stumbles a line after it."""
    lines = data.split(b"\n", line + 1)
    for number in range(min(line, len(lines) - 1), max(line - 2, -1), -1):
        for pattern, cause in _INVISIBLE_CAUSES.items():
            if re.match(pattern, lines[number].decode(errors="replace")):
                return f"Line {number + 1} {cause}."
    return (
        "Indent with spaces, close every bracket, and put quotes around text that holds ': ' or "
        "starts with a sign."
    )


def read_rows(path: Path, keys_of: Callable[[str], list[str] | None]) -> Document:
    """Read a table as a list of mappings, without empty cells.

    Args:
        keys_of: The nested keys that a header stands for, or None for a column that is not read.
    """
    from venire.readers.table import read_table
    from venire.readers.table.encoding import SAVE_AS

    table = read_table(path)
    for note in table.notes:
        if note.endswith(SAVE_AS):  # a guessed encoding, and loading a spec has no result to say so
            logging.getLogger(__name__).warning(note)
    found = {header: keys_of(header) for header in table.cells.columns}
    if extra := [header for header, keys in found.items() if not keys]:
        logging.getLogger(__name__).warning("%s: did not read %s.", table.name, ", ".join(extra))
        table = replace(table, cells=table.cells.drop(columns=extra))
    keys = list(filter(None, found.values()))
    depth = max(map(len, keys), default=0)
    check_limit(MAX_DEPTH, depth, "levels of nesting", table.name, "Check its headers.")
    values = len(table.cells) + int(table.cells.ne("").sum().sum())
    check_values(values, table.name, SPLIT_SPEC)
    rows: list[dict[str, Any]] = []
    places: dict[KeyPath, str] = {(): str(path)}
    for label, *cells in table.cells.itertuples(name=None):
        places[(len(rows),)] = table.where(label)
        rows.append({})
        for own, cell in zip(keys, cells, strict=True):
            if cell != "":
                _nest(rows[-1], own, cell, table.where(label))
    return Document(rows, places, values)


def check_values(values: int, where: str, fix: str = _SMALLER) -> None:
    check_limit(MAX_SPEC_VALUES, values, "values", where, fix)


def _nest(row: Any, keys: list[str], cell: str, where: str) -> None:
    for key in keys[:-1]:
        row = row.setdefault(key, {}) if isinstance(row, dict) else row
    if not isinstance(row, dict) or keys[-1] in row:
        raise InputError(f"Two columns both fill '{keys[0]}'.", where, "Remove one of them.")
    row[keys[-1]] = cell


@dataclass
class _YamlReader:
    """Builds plain data from the parser's events, and enforces the limits as it goes."""

    name: str
    events: Iterator[Any]
    places: dict[KeyPath, str] = field(default_factory=dict)
    anchors: dict[str, tuple[Any, int, int, int]] = field(default_factory=dict)
    values: int = 0
    characters: int = 0
    deepest: int = 0

    def document(self) -> Any:
        self.places[()] = self.name
        data, seen = None, False
        for event in self.events:
            if isinstance(event, yaml.DocumentStartEvent):
                if seen:
                    raise self._error(event, "A second document starts here.", "Remove the '---'.")
                data, seen = self._value(next(self.events), ()), True
        return data

    def _value(self, event: Any, at: KeyPath) -> Any:
        self.places.setdefault(at, self._place(event))
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                fix = "Define it above with '&', or put quotes around the text."
                raise self._error(event, f"Unknown alias '*{event.anchor}'.", fix)
            value, values, characters, depth = self.anchors[event.anchor]
            self._count(event, values, characters, len(at) + depth)
            return value
        values, characters, deepest = self.values, self.characters, self.deepest
        self.deepest = 0
        self._count(event, 1, len(getattr(event, "value", "")), len(at))
        if event.tag:
            fix = "A spec is plain data. Remove the tag, or put quotes around the text."
            raise self._error(event, f"The tag '{event.tag}' is not allowed.", fix)
        if isinstance(event, yaml.ScalarEvent):
            value = event.value if event.style else _plain_scalar(event.value)
        elif isinstance(event, yaml.SequenceStartEvent):
            entries = enumerate(self._until(yaml.SequenceEndEvent))
            value = [self._value(entry, (*at, index)) for index, entry in entries]
        else:
            value = self._mapping(at)
        if event.anchor:
            size = self.values - values, self.characters - characters, self.deepest - len(at)
            self.anchors[event.anchor] = (value, *size)
        self.deepest = max(self.deepest, deepest)
        return value

    def _count(self, event: Any, values: int, characters: int, depth: int) -> None:
        """An alias counts as all that it stands for."""
        self.values += values
        self.characters += characters
        self.deepest = max(self.deepest, depth)
        place = self._place(event)
        check_values(self.values, place)
        check_limit(MAX_SPEC_BYTES, self.characters, "characters", place, _SMALLER)
        check_limit(MAX_DEPTH, depth, "levels of nesting", place, _FLATTER)

    def _mapping(self, at: KeyPath) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        for key in self._until(yaml.MappingEndEvent):
            if not isinstance(key, yaml.ScalarEvent):
                raise self._error(key, "A key must be text.", "Put quotes around text in braces.")
            if key.value in mapping:
                raise self._error(key, f"The key '{key.value}' stands twice.", "Remove one.")
            self.characters += len(key.value)
            self.places[(*at, key.value)] = self._place(key)
            mapping[key.value] = self._value(next(self.events), (*at, key.value))
        if isinstance(mapping.get("<<"), dict):
            return dict(mapping.pop("<<")) | mapping
        return mapping

    def _until(self, end: type) -> Iterator[Any]:
        while not isinstance(event := next(self.events), end):
            yield event

    def _place(self, event: Any) -> str:
        return f"{self.name}, line {event.start_mark.line + 1}"

    def _error(self, event: Any, what: str, fix: str) -> InputError:
        return InputError(what, self._place(event), fix)


def _plain_scalar(text: str) -> object:
    """A number only where writing it back gives the same text. Typed keys convert the rest."""
    if text.lower() in _CONSTANTS:
        return _CONSTANTS[text.lower()]
    if text[-1].isdigit():
        for kind in (int, float):
            try:
                if repr(number := kind(text)) == text:
                    return number
            except ValueError:
                continue
    return text


def validated(kind: type[Checked], document: Document, summary: str) -> Checked:
    """The document as a model of this kind. The error lists every mistake with its line."""
    try:
        return kind.model_validate(document.data)
    except ValidationError as error:
        mistakes = mistakes_in(error, document.data)
        problems = [InputError(one.what, document.where(one.at), one.fix) for one in mistakes]
        raise combine_errors(problems, summary) from None
