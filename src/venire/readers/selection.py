"""The part of a file that `--records`, `--where` and `--ignore` leave to be read."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from venire._util.errors import InputError
from venire._util.text import abbreviate_list
from venire.readers.options import FileOptions, parse_condition, wildcard
from venire.readers.ratings.label_studio_json import from_tasks, is_export
from venire.readers.ratings.survey_exports import responses_only
from venire.readers.table.cells import coded, in_use
from venire.readers.table.lists import holds_lists
from venire.readers.table.records import Records, as_table, records_at
from venire.readers.table.table import Table, is_named

Used = set[tuple[str, str]]  # each flag and value that the file has something for


def select(content: Table | Records, options: FileOptions) -> tuple[Table | Records, Used]:
    """A flag that names nothing in this file is passed over: it may be meant for another."""
    used: Used = set()
    path = options.records
    if path and isinstance(content, Records) and (inner := records_at(content, path)):
        content, used = inner, {("records", path)}
    if not (options.where or options.ignore):
        return content, used
    table = _matching_rows(responses_only(as_table(content)), options, used)
    if is_export(content):  # whose questions are no columns, so its reader ignores them
        assert isinstance(content, Records)
        numbers = set(table.cells.index)
        tasks = [
            one for n, one in zip(content.numbers, content.objects, strict=True) if n in numbers
        ]
        kept = replace(content, objects=tasks, numbers=sorted(numbers), set_aside=table.set_aside)
        asked = {name for one in from_tasks(tasks, kept.name).annotations for name in one.answers}
        known = [*asked, *(header.removeprefix("data.") for header in table.cells.columns)]
        found = (name for name in options.ignore if any(is_named(one, [name]) for one in known))
        return kept, used | {("ignore", name) for name in found}
    for name in options.ignore:
        if ignored := [header for header in table.cells.columns if is_named(header, [name])]:
            used.add(("ignore", name))
            table = table.keeping(table.cells.drop(columns=ignored), "ignored column", len(ignored))
            table = table.with_note(f"ignored {', '.join(ignored)}.")
    return table, used


def _matching_rows(table: Table, options: FileOptions, used: Used) -> Table:
    """A row must match one `=` of each column, and no `!=`."""
    conditions = defaultdict(list)
    for text in options.where:
        name, sign, value = parse_condition(text)
        if header := table.column(name) or table.column(f"data.{name}"):  # as in Label Studio
            used.add(("where", text))
            conditions[header, sign].append(value)
        else:
            table = table.with_note(f"it has no column '{name}', so --where keeps every row.")
    keep = np.ones(len(table.cells), bool)
    for (header, sign), values in conditions.items():
        column, patterns = coded(table.cells, header), [wildcard(_plain(one)) for one in values]
        texts = in_use(column)
        found = [text for text in texts if any(one.fullmatch(_plain(text)) for one in patterns)]
        if not found and holds_lists(table, header, options.list_separator):
            what = f"--where picks whole rows, and the column '{header}' holds lists."
            raise InputError(what, table.name, "In JSON, --records makes a row of each entry.")
        keep &= column.isin(found) == (sign == "=")
        if not found:
            held = abbreviate_list([f"'{text[:40]}'" for text in texts], 10)
            table = table.with_note(f"no '{header}' is {' or '.join(values)}. It holds {held}.")
    if not keep.any():
        raise InputError("--where leaves no row.", table.name, " ".join(table.notes) or "Widen it.")
    return table.keeping(table.cells[keep], "row left out by --where", int((~keep).sum()))


def _plain(text: str) -> str:
    return text.casefold().removesuffix(".0")
