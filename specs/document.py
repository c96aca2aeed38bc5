"""Files read into plain data that remembers where each value stood."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from venire.core.errors import InputError
from venire.specs.mistakes import KeyPath

MAX_BYTES = 20_000_000
MAX_VALUES = 2_000_000  # with aliases expanded
MAX_DEPTH = 30

_CONSTANTS = {"": None, "~": None, "null": None, "true": True, "false": False}


@dataclass(frozen=True)
class Document:
    data: Any
    places: dict[KeyPath, str]

    def where(self, at: KeyPath) -> str:
        """The file and line of a value, or of its nearest parent that was written down."""
        while at not in self.places:
            at = at[:-1]
        return self.places[at]


def read_yaml(path: Path) -> Document:
    """Read YAML in which ids stay text: `007`, `1.10` and `no` are not 7, 1.1 and false."""
    if path.stat().st_size > MAX_BYTES:
        fix = "Move long lists into CSV files beside it."
        raise InputError(f"A spec may have at most {MAX_BYTES:,} bytes.", str(path), fix)
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    reader = _Reader(str(path), yaml.parse(path.read_bytes(), Loader=loader))
    try:
        return Document(reader.document(), reader.places)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        raise InputError(
            f"This is not valid YAML: {error.problem}.",
            where=f"{path}, line {mark.line + 1}" if mark else str(path),
            fix="Indent with spaces, close every bracket, and put quotes around text that "
            "holds ': ' or starts with a sign.",
        ) from None
    except yaml.YAMLError:
        raise InputError(
            "This file is not readable text.", str(path), "Save it as UTF-8."
        ) from None


def read_rows(path: Path) -> Document:
    """Read a table as a list of mappings. A column `prompt.en` nests; empty cells are left out."""
    from venire.core.reading import read_table

    table = read_table(path)
    keys = [[part.strip() for part in str(column).split(".")] for column in table.cells.columns]
    rows: list[dict[str, Any]] = []
    places: dict[KeyPath, str] = {(): str(path)}
    for label, *cells in table.cells.itertuples(name=None):
        places[(len(rows),)] = table.where(label)
        rows.append({})
        for (first, *rest), cell in zip(keys, cells, strict=True):
            if cell != "":
                _nest(rows[-1], [first.lower(), *rest], cell, table.where(label))
    return Document(rows, places)


def _nest(row: Any, keys: list[str], cell: str, where: str) -> None:
    for key in keys[:-1]:
        row = row.setdefault(key, {}) if isinstance(row, dict) else row
    if not isinstance(row, dict) or keys[-1] in row:
        raise InputError(f"Two columns both fill '{keys[0]}'.", where, "Remove one of them.")
    row[keys[-1]] = cell


@dataclass
class _Reader:
    name: str
    events: Iterator[Any]
    places: dict[KeyPath, str] = field(default_factory=dict)
    anchors: dict[str, tuple[Any, int]] = field(default_factory=dict)
    values: int = 0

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
        before = self.values
        self.values += 1
        if len(at) > MAX_DEPTH or self.values > MAX_VALUES:
            raise self._error(event, "This spec is too large or too deep.", "Use fewer aliases.")
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                fix = "Define it above with '&', or put quotes around the text."
                raise self._error(event, f"Unknown alias '*{event.anchor}'.", fix)
            value, size = self.anchors[event.anchor]
            self.values += size
            return value
        if event.tag:
            fix = "A spec is plain data. Remove the tag, or put quotes around the text."
            raise self._error(event, f"The tag '{event.tag}' is not allowed.", fix)
        if isinstance(event, yaml.ScalarEvent):
            value = event.value if event.style else _plain(event.value)
        elif isinstance(event, yaml.SequenceStartEvent):
            entries = enumerate(self._until(yaml.SequenceEndEvent))
            value = [self._value(entry, (*at, index)) for index, entry in entries]
        else:
            value = self._mapping(at)
        if event.anchor:
            self.anchors[event.anchor] = (value, self.values - before)
        return value

    def _mapping(self, at: KeyPath) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        for key in self._until(yaml.MappingEndEvent):
            if not isinstance(key, yaml.ScalarEvent):
                raise self._error(key, "A key must be text.", "Put quotes around text in braces.")
            if key.value in mapping:
                raise self._error(key, f"The key '{key.value}' stands twice.", "Remove one.")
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


def _plain(text: str) -> object:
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
