"""A table of judgments as one row for each score, under venire's own column names."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from venire._util.errors import InputError
from venire._util.text import abbreviate_list
from venire.readers.columns import ColumnMap, first_header, list_columns, required, split_name
from venire.readers.options import JudgmentOptions
from venire.readers.table.table import Table
from venire.tables.judgments import TASKS, TEXTS

OPTIONAL = (
    *("origin", "condition", "language", "persona", "examples", "sample", "outcome"),
    *("task", "view", "text", "order", "group_id", "edit", "size"),
)


def long_form(table: Table, options: JudgmentOptions) -> tuple[pd.DataFrame, list[str]]:
    """The rows, each with its `line` in the file, and notes on what was assumed."""
    columns, cells = _map_columns(table, options), table.cells.astype("str")
    scores, (first, *others) = columns.headers.pop("value"), columns.headers.pop("item")
    rows = pd.DataFrame({role: cells[header] for role, (header,) in columns.headers.items()})
    rows = rows.assign(item_id=cells[first], line=cells.index)
    for header in others:
        rows["item_id"] += " / " + cells[header]
    # These are common headers for other things, such as a data set or a caption.
    for name, known in (("task", list(TASKS)), ("text", list(TEXTS))):
        if name in rows and rows[name].ne("").any() and not rows[name].isin(known).any():
            columns.note(f"ignored '{name}', which holds none of {abbreviate_list(known)}.")
            del rows[name]
    # Several columns of scores are a judge each, or a question each if a column names the judge.
    stands_for = "judge" if options.score and "judge" not in rows else "question"
    if len(scores) > 1 and stands_for in rows:
        raise InputError(
            "There are several columns of scores, beside one that names the question.",
            table.name,
            "Name one of them with --score.",
        )
    if "judge" not in rows and stands_for != "judge":
        rows["judge"] = Path(table.name).stem
        note = f"{table.name} has no column 'judge', so the judge is named after the file."
        columns.notes.append(note)
    named = len(scores) > 1 or stands_for == "judge"
    named |= "question" not in rows and scores[0] in options.value
    pieces = [rows.assign(answer=cells[h], **({stands_for: h} if named else {})) for h in scores]
    return pd.concat(pieces, ignore_index=True), columns.notes


def _map_columns(table: Table, options: JudgmentOptions) -> ColumnMap:
    columns = ColumnMap(table)

    def find(role: str, flag: str, names: Sequence[str]) -> bool:
        """The names may be the ratings' alone, so the usual headers count where one is absent."""
        found = tuple(filter(None, map(table.column, names)))
        if found and len(found) == len(names):
            columns.headers[role] = found
        elif header := first_header(table, role, columns.taken):
            if role == "item" or header.casefold().startswith(role):
                columns.headers[role] = (header,)
            else:
                columns.assume(role, header, flag)
        return role in columns

    judge = [required(table, options.judge, "judge")] if options.judge else []
    scores = [required(table, name, "score") for name in options.score]
    for role, flag, names, what in (
        ("item", "item", split_name(table, options.item or "item"), "names the items"),
        ("value", "score", scores or options.value, "holds scores"),
    ):
        if not find(role, flag, names):
            fix = f"Name it with --{flag}."
            raise InputError(f"No column {what}. {list_columns(table)}", table.name, fix)
    find("judge", "judge", judge)
    find("question", "question", [options.question] if options.question else [])
    for role in OPTIONAL:
        if header := first_header(table, role, columns.taken):
            columns.headers[role] = (header,)
    return columns
