"""Ratings from any mix of tables and Label Studio exports."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from venire._util.errors import InputError
from venire._util.text import abbreviate_list
from venire.readers.inputs import LoadedInput
from venire.readers.options import RatingOptions
from venire.readers.ratings.answers import ignoring_case, note_strays, one_spelling
from venire.readers.ratings.checks import check_item_columns, note_lookalikes, without_repeats
from venire.readers.ratings.label_studio_flat import from_flat
from venire.readers.ratings.label_studio_json import Export, from_tasks, is_task
from venire.readers.ratings.label_studio_ratings import (
    ExportedProject,
    project_ratings,
    users_beside,
)
from venire.readers.ratings.rating_file import RatingFile, combine
from venire.readers.ratings.table_ratings import table_ratings
from venire.readers.table.cells import coded, holds
from venire.readers.table.records import Records
from venire.readers.table.table import Table

_FIRST = ["item", "question", "pool", "rater", "answer", "value"]


def read_ratings(inputs: Sequence[LoadedInput], options: RatingOptions) -> RatingFile:
    """Read rating files, each recognised by its content.

    Answers are not checked against any scale, nor raters against any roster.

    Raises:
        InputError: If a file is broken or ambiguous, if a rater of an ordinary table gave two
            different answers, or if no file holds a rating.
    """
    if not inputs:
        raise InputError("No rating file was given.", fix="Name at least one.")
    for path, count in Counter(one.path.resolve() for one in inputs if one.path).items():
        if count > 1:
            raise InputError("The same file is given twice.", str(path), "Name it once.")
    parts, projects, stems = [], [], []
    for one in inputs:
        if export := _as_export(one.content, options):
            users = users_beside(one.path) if one.path else {}
            projects.append(ExportedProject(export, one.pool or options.pool_name or "", users))
            stems.append(one.name.rpartition(".")[0] or one.name)
        else:
            parts.append(table_ratings(one.table, options, one.pool))
    if len(projects) > 1:
        projects = [replace(p, pool=p.pool or s) for p, s in zip(projects, stems, strict=True)]
    if projects:
        parts.append(project_ratings(projects, options))
    file = _finished(combine(parts), options)
    if file.rows.empty:
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in file.set_aside.items())
        raise InputError(
            "There are no ratings" + (f", only: {reasons}." if reasons else "."),
            abbreviate_list([one.name for one in inputs]),
            "Check that this is the right file, and that --value names the answers.",
        )
    return file


def read_tasks(
    tasks: Sequence[Mapping[str, Any]],
    options: RatingOptions,
    *,
    name: str = "Label Studio",
    users: Mapping[int, str] | None = None,
) -> RatingFile:
    """Read the parsed tasks of a full JSON export. Unrated projects give no rows, and no error.

    Args:
        tasks: As the server sent them.
        options: `item` names a key of the tasks' data, and `pool_name` the pool.
        name: What messages call these tasks.
        users: Emails by user id. A rater who is not in it keeps their id.
    """
    emails = {str(number): email for number, email in (users or {}).items()}
    project = ExportedProject(from_tasks(tasks, name), options.pool_name or "", emails)
    return _finished(project_ratings([project], options), options)


def _as_export(content: Table | Records, options: RatingOptions) -> Export | None:
    if isinstance(content, Records) and content.objects and all(map(is_task, content.objects)):
        export = from_tasks(content.objects, content.name)
        return replace(export, notes=[*content.notes, *export.notes])
    return from_flat(content, options)


def _finished(file: RatingFile, options: RatingOptions) -> RatingFile:
    file = one_spelling(ignoring_case(ignoring_case(file, "pool"), "question"))
    known = ~holds(coded(file.rows, "rater"), "") & ~file.rows["label_studio"].to_numpy()
    key = ["item", "rater", "question", "pool"]
    if options.repeats:
        file = file.without(known & file.rows.duplicated(key, options.repeats).to_numpy(), "repeat")
    else:
        file = without_repeats(file, key, ("answer",), known)
    return note_strays(note_lookalikes(check_item_columns(file.tidied(_FIRST))))
