"""Finds the table in a sheet of cells: below titles, above footers, between empty rows."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from venire._util.errors import InputError
from venire._util.limits import check_shape
from venire._util.text import abbreviate_list
from venire.readers.table.cells import holds, text_column
from venire.readers.table.table import Table, distinct_headers, header_key

_TOP_ROWS = 60
_FOOTER_ROWS = 10
_SUMMARY = re.compile(
    r"((grand )?totals?|sum|mean|average|median|sd|std|gesamt|summe|mittelwert|durchschnitt"
    r"|moyenne|promedio|合计|总计|平均值?)\s*[:：]?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Grid:
    """Every cell of a sheet, by column. `widths` counts each row's cells where rows can differ."""

    columns: list[pd.Categorical]
    widths: NDArray[np.integer] | None = None

    def rows(self, positions: NDArray[np.integer]) -> list[list[str]]:
        texts = [one.categories.take(one.codes[positions]).tolist() for one in self.columns]
        return [list(row) for row in zip(*texts, strict=True)]


def grid_of(rows: Sequence[Sequence[object]], name: str, ragged: bool = False) -> Grid:
    check_shape(len(rows), max(map(len, rows), default=0), name)
    widths = np.array([len(row) for row in rows], dtype=int) if ragged else None
    columns = [text_column(cells) for cells in zip_longest(*rows)]
    return Grid(columns, widths)


def find_table(grid: Grid, name: str, expect: Sequence[str]) -> Table:
    filled = [~holds(column, "") for column in grid.columns]
    used = np.flatnonzero(np.logical_or.reduce(filled)) if filled else np.arange(0)
    if not len(used):
        raise InputError("There is no table here: it is empty.", name, "Check the file's name.")
    top = grid.rows(used[:_TOP_ROWS])
    start = _header_position(top, expect)
    header, body = top[start], used[start + 1 :]
    end = len(body) - _footer_length(grid, body, header)
    footers, body = body[end:], body[:end]
    repeats = _header_repeats(grid, body, header)
    if len(repeats):
        body = np.setdiff1d(body, repeats)
    _check_widths(grid, filled, used[start], body, name)

    skipped = {"above the header": used[:start], "header again": repeats, "footer": footers}
    notes = [f"skipped {_name_rows(rows)} ({why})." for why, rows in skipped.items() if len(rows)]
    if grid.widths is not None:
        last_named = np.flatnonzero(np.array(header) != "")[-1]
        if len(short := body[grid.widths[body] <= last_named]):
            notes.append(f"too few cells in {_name_rows(short)}. The last columns count as empty.")
    whole = len(body) and body[-1] - body[0] + 1 == len(body)
    take = slice(body[0], body[-1] + 1) if whole else body
    kept = [n for n, cells in enumerate(filled) if header[n] or cells[take].any()]
    headers, repeated = distinct_headers(header)
    columns = {headers[n]: grid.columns[n][take] for n in kept}
    cells = pd.DataFrame(columns, index=body + 1, copy=False)
    reasons = ("title row", "repeated header row", "footer row")
    counts = Counter(dict(zip(reasons, map(len, skipped.values()), strict=True)))
    return Table(name, cells, tuple(f"{name}: {note}" for note in notes), repeated, "row", +counts)


def _name_rows(positions: NDArray[np.integer]) -> str:
    return f"row {abbreviate_list([str(position + 1) for position in positions])}"


def _header_position(rows: list[list[str]], expect: Sequence[str]) -> int:
    filled = np.array([[bool(cell) for cell in row] for row in rows])
    counts = filled.sum(axis=1)
    widest = counts.max()
    # A header names every column that is mostly filled, except perhaps a first one of row labels.
    dense = np.flatnonzero(filled[len(rows) // 2 :].mean(axis=0) > 0.5)

    def is_title(n: int) -> bool:
        if filled[n, dense[1:]].all() and counts[n] >= min(2, max(1, len(dense) - 1)):
            return bool(counts[n] == 1 and widest > 2)
        return bool(counts[n] <= max(2, widest // 2) or rows[n][0].startswith("#"))

    first = next((n for n in range(len(rows)) if not is_title(n)), 0)
    wanted = set(map(header_key, expect)) - {""}
    hits = [len(wanted.intersection(map(header_key, row))) for row in rows] if wanted else [0]
    best = int(np.argmax(hits))
    if hits[best] > 1 and (best < first or hits[best] > hits[first] + (hits[first] > 0)):
        return best
    return best if hits[best] and best < first and not hits[first] and widest <= 2 else first


def _footer_length(grid: Grid, body: NDArray[np.integer], header: list[str]) -> int:
    """How many of the last rows are totals or remarks."""
    positions = body[-(_FOOTER_ROWS + _TOP_ROWS) :]
    rows = grid.rows(positions)
    named = [n for n, cell in enumerate(header) if cell]
    if len(named) < 2:
        return 0
    gaps = np.flatnonzero(np.diff(positions) > 1)
    apart = gaps[-1] + 1 if len(gaps) else len(rows)
    length = 0
    for n in range(len(rows) - 1, max(0, len(rows) - 1 - _FOOTER_ROWS), -1):
        column, label = next((c, cell) for c, cell in enumerate(rows[n]) if cell)
        above = [row[column] for row in rows[:n] if sum(map(bool, row)) > 1]
        count = sum(map(bool, rows[n]))
        if column > named[0] or label in above or not above:
            break
        prose = " " in label and sum(" " in cell for cell in above) < len(above) / 2
        remark = count == 1 and (prose or n >= apart or label.startswith(("#", "```", "--")))
        introduces = label.endswith((":", "：")) or (prose and n >= apart)
        caption = introduces and count == 2 < len(named)
        numeric = not any(re.search(r"[^\W\d]", cell) for cell in rows[n][column + 1 :])
        total = _SUMMARY.fullmatch(label) and holds(grid.columns[column], label).sum() == 1
        if not (remark or caption or (total and numeric and not _is_item(rows[: n + 1], column))):
            break
        length += 1
    return length


def _is_item(rows: list[list[str]], label: int) -> bool:
    """Whether a last row called `mean` holds answers like those above, and not their middle."""
    cells = pd.DataFrame(rows).iloc[:, label + 1 :].apply(pd.to_numeric, errors="coerce")
    above, last = cells[:-1], cells.iloc[-1]
    middle = ((last - above.mean()).abs() <= 0.5) | last.eq(above.median()) | last.eq(above.sum())
    usual = bool(last.isin(above.to_numpy().ravel()).all())
    return (
        usual and not middle[last.notna()].all() and rows[-1][label].casefold() not in ("sd", "std")
    )


def _header_repeats(
    grid: Grid, body: NDArray[np.integer], header: list[str]
) -> NDArray[np.integer]:
    """Rows that repeat the header, as they do where files were joined."""
    if sum(map(bool, header)) < 2 or any(cell.isdigit() for cell in header[:1]):
        return body[:0]
    for column, text in zip(grid.columns, header, strict=True):
        if len(body):
            body = body[holds(column, text)[body]]
    return body


def _check_widths(
    grid: Grid, filled: list[NDArray[np.bool_]], header: int, body: NDArray[np.integer], name: str
) -> None:
    """Cells beyond the header mean that a row's cells have slid into the wrong columns."""
    if grid.widths is None or (width := grid.widths[header]) == len(filled):
        return
    long = body[np.logical_or.reduce(filled[width:])[body]]
    if len(long):
        raise InputError(
            f"A row has {grid.widths[long[0]]} cells, but the header in row {header + 1} "
            f"has {width}.",
            f"{name}, {_name_rows(long[:1000])}",
            'Put quotes around a cell that holds the separator ("4,5"), or name every column.',
        )
