"""Checks the size of compressed and nested files in little memory, before they are unpacked."""

import gzip
import io
import re
import zipfile
from contextlib import suppress
from functools import lru_cache
from typing import IO
from xml.parsers import expat

import numpy as np

from venire._util.limits import (
    MAX_CELLS,
    MAX_DEPTH,
    MAX_FILE_BYTES,
    MAX_ROWS,
    MAX_WORKBOOK_CELLS,
    check_limit,
)

UNPACKED = "bytes when unpacked"

_BLOCK = 1 << 22
_NO_STRUCTURE = bytes(set(range(256)) - set(b'"[]{},'))
_NO_SHEETS = ("customXml/", "docProps/")  # other programs write these, in any encoding
_REFERENCE = re.compile(r"([A-Za-z]+)([0-9]+)")
_CELL = re.compile(rb'<(?:\w+:)?c(?: r="([A-Z]{1,3})([0-9]{1,7})"|[\s>/])')


def check_gzip(data: bytes, name: str) -> None:
    with gzip.GzipFile(fileobj=io.BytesIO(data)) as file:
        while file.read(_BLOCK):
            check_limit(MAX_FILE_BYTES, file.tell(), UNPACKED, name)


def check_json(data: bytes, name: str) -> None:
    """Count the brackets and commas that stand outside texts."""
    marks = data.replace(b"\\\\", b"").replace(b'\\"', b"").translate(None, _NO_STRUCTURE)
    codes = np.frombuffer(marks.replace(b'""', b""), np.uint8)
    quoted, depth, containers, commas = False, 0, 0, 0
    for start in range(0, len(codes), _BLOCK):
        block = codes[start : start + _BLOCK]
        inside = np.logical_xor.accumulate(block == ord('"')) ^ quoted
        block, quoted = block[~inside], inside[-1]
        opens, closes = ((block == a) | (block == b) for a, b in (b"[{", b"]}"))
        levels = np.cumsum(opens.astype(np.int8) - closes, dtype=np.int32)
        fix = "Give each row as an object of plain values."
        check_limit(MAX_DEPTH, depth + levels.max(initial=0), "levels of nesting", name, fix)
        depth += int(levels[-1:].sum())
        containers += int(opens.sum())
        commas += int((block == ord(",")).sum())
        check_limit(MAX_ROWS, containers, "objects and lists", name)
        check_limit(MAX_CELLS, containers + commas, "values", name)


def check_workbook(data: bytes, name: str) -> None:
    """Walk the cells of a zipped workbook. What it says of its own dimensions may be wrong."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts = archive.infolist()
        check_limit(MAX_FILE_BYTES, sum(part.file_size for part in parts), UNPACKED, name)
        counter = _SheetCounter(name)
        for part in sorted(parts, key=lambda part: "sharedstrings" not in part.filename.lower()):
            if part.filename.startswith(_NO_SHEETS):
                continue
            with archive.open(part) as file:
                if "worksheets/" in part.filename and counter.may_skip(_plain_extent(file)):
                    continue
            parser, counter.row, counter.column = expat.ParserCreate(), 0, 0
            counter.part = part.filename.rpartition("/")[2]
            parser.StartElementHandler, parser.CharacterDataHandler = counter.element, counter.text
            # Images are not XML, and the workbook reader reports a broken sheet itself.
            with archive.open(part) as file, suppress(expat.ExpatError):
                parser.ParseFile(file)


def check_sheets(cells: int, where: str) -> None:
    fix = (
        "Delete stray cells far from the table, on hidden sheets too (Ctrl+End finds the last), "
        "or save it as CSV."
    )
    check_limit(MAX_WORKBOOK_CELLS, cells, "cells, empty ones included", where, fix)


def _plain_extent(sheet: IO[bytes]) -> int | None:
    """Rows times columns, empty cells included, if each cell gives its place as Excel's do."""
    height, width, rest = 0, 0, b""
    while block := sheet.read(_BLOCK):
        whole, bracket, rest = (rest + block).rpartition(b"<")
        places, rest = _CELL.findall(whole), bracket + rest[:100]
        columns = {column for column, _ in places}
        if b"" in columns:
            return None
        width = max([width, *(_column_number(column.decode()) for column in columns)])
        height = max([height, *map(int, {row for _, row in places})])
    return height * width


class _SheetCounter:
    """Follows the elements of Excel and OpenDocument sheets, and keeps count of their extent."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.earlier = self.height = self.width = 0  # to the last cell that is filled
        self.row = self.column = 0
        self.shared: list[int] = []  # the lengths of texts that cells name by number
        self.characters = self.longest = self.skipped = 0
        self.copies = self.rows_alike = 1
        self.part = self.inside = self.kind = ""

    def may_skip(self, cells: int | None) -> bool:
        """The walk is slow, and needless while sheets are within the limits at their worst."""
        if cells is None:
            return False
        skipped = self.skipped + cells
        if skipped > MAX_WORKBOOK_CELLS or skipped * self.longest > MAX_FILE_BYTES:
            return False
        self.skipped = skipped
        return True

    def element(self, tag: str, attributes: dict[str, str]) -> None:
        self.inside = tag = tag.rpartition(":")[2]
        if tag == "c":
            self.kind = attributes.get("t", "")
            if found := _REFERENCE.fullmatch(attributes.get("r", "")):
                self.column, self.row = _column_number(found[1]), int(found[2])
            else:
                self.column += 1
        elif tag in ("v", "is"):
            self._filled()
        elif tag == "row":
            self.row, self.column = int(attributes.get("r", self.row + 1)), 0
        elif tag == "si":
            self.shared.append(0)
            check_limit(MAX_WORKBOOK_CELLS, len(self.shared), "texts", self.name)
        elif tag == "table-row":
            self.rows_alike = int(attributes.get("table:number-rows-repeated", 1))
            self.row, self.column = self.row + self.rows_alike, 0
        elif tag in ("table-cell", "covered-table-cell"):
            alike = int(attributes.get("table:number-columns-repeated", 1))
            self.column, self.copies = self.column + alike, alike * self.rows_alike
            if any(key.endswith(("value", ":value-type", ":formula")) for key in attributes):
                self._filled()
        elif tag in ("sheetData", "table"):
            self.earlier += self.height * self.width
            self.height = self.width = self.row = 0

    def text(self, text: str) -> None:
        """The reader copies a text into every cell that shows it."""
        if self.inside == "v" and self.kind == "s" and text.isdecimal():
            self.characters += self.shared[int(text)] if int(text) < len(self.shared) else 0
        elif self.inside == "t" and self.shared and not self.row:
            self.shared[-1] += len(text)
            self.longest = max(self.longest, self.shared[-1])
        elif self.inside == "p":
            self.characters += len(text) * self.copies
        if self.characters > MAX_FILE_BYTES:
            check_limit(MAX_FILE_BYTES, self.characters, UNPACKED, self.name)

    def _filled(self) -> None:
        if self.row > self.height or self.column > self.width:
            self.height, self.width = max(self.height, self.row), max(self.width, self.column)
            where = f"{self.name} ({self.part}), row {self.row}, column {self.column}"
            check_sheets(self.earlier + self.height * self.width, where)


@lru_cache(maxsize=1 << 14)
def _column_number(letters: str) -> int:
    return sum((ord(c) - ord("A") + 1) * 26**n for n, c in enumerate(reversed(letters.upper())))
