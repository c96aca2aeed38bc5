"""CSV that opens safely in a spreadsheet, and that `read_table` reads back unchanged."""

import csv
import io
import re
from pathlib import Path

import pandas as pd

from venire._util.files import atomic_write
from venire.readers.table.cells import FORMULA_START, as_text

_FORMULA = re.compile(FORMULA_START)
_NEGATIVE = re.compile(r"-[0-9]*\.?[0-9]+(e[+-]?[0-9]+)?")


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    """Write UTF-8 with a byte-order mark, which Excel needs, and without the index."""
    atomic_write(path, csv_text(frame).encode("utf-8-sig"))


def csv_text(frame: pd.DataFrame) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(_escaped, frame.columns))
    writer.writerows(map(_escaped, row) for row in frame.itertuples(index=False, name=None))
    return text.getvalue()


def _escaped(value: object) -> str:
    """A leading apostrophe stops a spreadsheet from running text as a formula."""
    text = as_text(value)
    start = text.lstrip()
    return f"'{start}" if _FORMULA.match(start) and not _NEGATIVE.fullmatch(start) else text
