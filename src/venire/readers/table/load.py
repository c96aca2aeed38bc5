"""Recognises a file's format by its content, and hands it to that format's reader."""

import gzip
import re
import zlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from venire._util.errors import InputError
from venire._util.limits import read_within
from venire.readers.table.delimited import read_delimited
from venire.readers.table.encoding import SAVE_AS, USE_ENCODING, to_utf8
from venire.readers.table.grid import find_table
from venire.readers.table.parquet import is_parquet, read_parquet
from venire.readers.table.records import Records, as_table, read_json
from venire.readers.table.size_limits import check_gzip, check_json
from venire.readers.table.table import Table
from venire.readers.table.workbook import read_workbook

_WORKBOOK = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_JSON = re.compile(rb'\s*(\{\s*["}]|\[\s*[\[{\]])')
_JSON_BY_NAME = re.compile(rb"\s*[\[{]")
_PREAMBLE = re.compile(rb"(?:\s*(?:```|//|#|/\*)[^\n]*\n)++")
_NO_TABLE = re.compile(rb"\s*<(!doctype|html|\?xml|table)|%PDF|version https://git-lfs", re.I)


def read_table(path: Path, *, expect: Sequence[str] = (), sheet: str | None = None) -> Table:
    """Read CSV, TSV, Excel, JSON, JSON Lines or Parquet as text.

    Args:
        path: The file.
        expect: Likely column names, which help to find the header, separator and sheet.
        sheet: The sheet of a workbook. It is needed only where several hold such a table.
    """
    table = as_table(parse_file(read_file(path), path, expect, sheet))
    # Files that a spec names have no flags.
    notes = tuple(note.replace(USE_ENCODING, SAVE_AS) for note in table.notes)
    return replace(table, cells=table.cells.astype("str"), notes=notes)


def read_file(path: Path) -> bytes:
    try:
        return read_within(path)
    except FileNotFoundError:
        raise InputError("There is no such file.", str(path), "Check the path.") from None
    except IsADirectoryError:
        raise InputError("This is a folder.", str(path), "Name the files inside it.") from None
    except OSError as error:
        raise _unreadable(path, error) from None


def parse_file(
    data: bytes,
    path: Path,
    expect: Sequence[str] = (),
    sheet: str | None = None,
    encoding: str | None = None,
) -> Table | Records:
    """Like `read_table`, but columns stay Categorical and JSON stays nested.

    A column's categories may include texts that none of its rows holds.
    """
    name = path.name
    if data.startswith(b"\x1f\x8b"):
        try:
            check_gzip(data, name)
            data = gzip.decompress(data)
        except (OSError, EOFError, zlib.error) as error:
            raise _unreadable(path, error) from None
    if data.startswith(_WORKBOOK):
        return read_workbook(data, name, expect, sheet)
    if is_parquet(data):
        return read_parquet(data, name)
    data, notes = to_utf8(data, name, encoding)
    if _JSON.match(data) or ("json" in path.suffix.lower() and _JSON_BY_NAME.match(data)):
        check_json(data, name)
        return replace(read_json(data.decode(), name), notes=notes)
    if (preamble := _PREAMBLE.match(data)) and _JSON.match(data, preamble.end()):
        raise InputError(
            "A comment or a Markdown fence stands before the JSON.",
            f"{name}, line 1",
            "Delete everything before and after the JSON itself.",
        )
    if _NO_TABLE.match(data):
        raise InputError(
            "This is a web page, a document or a pointer to a download, not a table.",
            name,
            f"Download the data file itself. {SAVE_AS}",
        )
    table = find_table(read_delimited(data, name, expect), name, expect)
    return replace(table, notes=notes + table.notes)


def _unreadable(path: Path, error: Exception) -> InputError:
    fix = "Check that it is complete and that no other program holds it open."
    return InputError(f"The file cannot be read ({error}).", str(path), fix)
