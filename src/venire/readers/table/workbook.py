"""Excel and OpenDocument workbooks."""

import io
from collections.abc import Sequence
from dataclasses import replace

from venire._util.errors import InputError, did_you_mean
from venire._util.text import abbreviate_list
from venire.readers.table.cells import as_text, clean
from venire.readers.table.encoding import SAVE_AS
from venire.readers.table.grid import find_table, grid_of
from venire.readers.table.size_limits import check_sheets, check_workbook
from venire.readers.table.table import Table, header_key

Rows = list[list[object]]


def read_workbook(data: bytes, name: str, expect: Sequence[str], sheet: str | None) -> Table:
    sheets = _read_sheets(data, name, hidden_too=sheet is not None)
    if sheet is not None:
        found = [title for title in sheets if header_key(title) == header_key(sheet)]
        if not found:
            raise InputError(f"There is no sheet '{sheet}'.", name, did_you_mean(sheet, sheets))
        title = sheet if sheet in sheets else found[0]
    elif len(sheets := {title: rows for title, rows in sheets.items() if rows}) > 1:
        title = _likeliest_sheet(sheets, name, expect)
    else:
        title = next(iter(sheets), "")
    label = f"{name}, sheet {title}" if len(sheets) > 1 else name
    table = find_table(grid_of(sheets.get(title, []), label), label, expect)
    if sheet is None and len(sheets) > 1:
        others = abbreviate_list([other for other in sheets if other != title])
        note = f"{name}: read the sheet {title}, and not {others}. --sheet picks another."
        return replace(table, notes=(note, *table.notes))
    return table


def _read_sheets(data: bytes, name: str, hidden_too: bool) -> dict[str, Rows]:
    from python_calamine import (
        CalamineWorkbook,
        MergedCellsNotSupported,
        SheetTypeEnum,
        SheetVisibleEnum,
    )

    sheets: dict[str, Rows] = {}
    cells = 0
    try:
        if data.startswith(b"PK"):
            check_workbook(data, name)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        for about in book.sheets_metadata:
            shown = hidden_too or about.visible == SheetVisibleEnum.Visible
            if shown and about.typ == SheetTypeEnum.WorkSheet:
                try:
                    sheet = book.get_sheet_by_name(about.name, load_merged_cells=True)
                    merged = sheet.merged_cell_ranges
                except MergedCellsNotSupported:  # in OpenDocument
                    sheet, merged = book.get_sheet_by_name(about.name, load_merged_cells=False), []
                last_row, last_column = sheet.end or (0, 0)
                cells += (last_row + 1) * (last_column + 1) if sheet.end else 0
                check_sheets(cells, f"{name}, sheet {about.name}")  # binary sheets are not walked
                rows: Rows = [list(row) for row in sheet.to_python(skip_empty_area=False)]
                # A cell merged down a column applies to each of its rows.
                for (top, left), (bottom, right) in merged:
                    if left == right and rows and left < len(rows[0]):
                        for row in rows[top + 1 : bottom + 1]:
                            row[left] = rows[top][left]
                sheets[about.name] = rows
    except (InputError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a panic in the Rust reader is no Exception
        raise InputError(
            f"This is not a workbook, or it is damaged or has a password ({error}).", name, SAVE_AS
        ) from None
    return sheets


def _likeliest_sheet(sheets: dict[str, Rows], name: str, expect: Sequence[str]) -> str:
    """The only sheet with the expected headers, or else the only one that is more than notes."""
    wanted = set(map(header_key, expect))

    def score(rows: Rows) -> tuple[int, bool]:
        keys = [{header_key(clean(as_text(cell))) for cell in row} - {""} for row in rows[:30]]
        hits = max(len(wanted & row) for row in keys)
        return hits if hits > 1 else 0, sum(len(row) > 1 for row in keys) > 1

    scores = {title: score(rows) for title, rows in sheets.items()}
    best = [title for title in sheets if scores[title] == max(scores.values())]
    if len(best) > 1:
        raise InputError(
            f"Several sheets hold a table: {abbreviate_list(best, 20)}.",
            name,
            f'Pick one with --sheet "{best[0]}", or save each as a file of its own.',
        )
    return best[0]
