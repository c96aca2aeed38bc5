"""Ratings from any mix of tables and Label Studio exports."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from venire._util.errors import InputError
from venire._util.text import abbreviate_list
from venire.readers.ratings.answers import ignoring_case, note_strays, one_spelling
from venire.readers.ratings.checks import check_item_columns, note_lookalikes, without_repeats
from venire.readers.ratings.columns import expected_headers
from venire.readers.ratings.exports import Export, from_tasks, is_task
from venire.readers.ratings.flat_exports import from_flat
from venire.readers.ratings.label_studio import ExportedProject, project_ratings, users_beside
from venire.readers.ratings.layout import Layout, RatingInput
from venire.readers.ratings.rating_file import RatingFile, coded, combine
from venire.readers.ratings.tables import table_ratings
from venire.readers.table import Records, Table, frame_table, holds, load

_FIRST = ["item", "question", "pool", "rater", "answer", "value"]


def read_ratings(
    sources: Sequence[RatingInput | Path | pd.DataFrame], layout: Layout
) -> RatingFile:
    """Read rating files, each recognised by its content.

    Answers are not checked against any scale, nor raters against any roster.

    Raises:
        InputError: if a file is broken or ambiguous, if a rater of an ordinary table gave two
            different answers, or if no file holds a rating.
    """
    given = [
        source if isinstance(source, RatingInput) else RatingInput(source) for source in sources
    ]
    if not given:
        raise InputError("No rating file was given.", fix="Name at least one.")
    parts, projects, stems = [], [], []
    names = _names(given)
    for source, name in zip(given, names, strict=True):
        loaded = _load(source.data, name, layout)
        if isinstance(loaded, Records) and loaded.objects and all(map(is_task, loaded.objects)):
            export: Export | None = from_tasks(loaded.objects, loaded.name)
        else:
            export = from_flat(loaded, layout)
        if export:
            users = {} if isinstance(source.data, pd.DataFrame) else users_beside(Path(source.data))
            projects.append(ExportedProject(export, source.pool or layout.pool_name or "", users))
            stems.append(name.rpartition(".")[0] or name)
        else:
            table = loaded.table() if isinstance(loaded, Records) else loaded
            parts.append(table_ratings(table, layout, source.pool))
    if len(projects) > 1:
        projects = [replace(p, pool=p.pool or s) for p, s in zip(projects, stems, strict=True)]
    if projects:
        parts.append(project_ratings(projects, layout))
    file = _finished(combine(parts), layout)
    if file.rows.empty:
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in file.set_aside.items())
        raise InputError(
            "There are no ratings" + (f", only: {reasons}." if reasons else "."),
            abbreviate_list(names),
            "Check that this is the right file, and that --value names the answers.",
        )
    return file


def read_tasks(
    tasks: Sequence[Mapping[str, Any]],
    layout: Layout,
    *,
    name: str = "Label Studio",
    users: Mapping[int, str] | None = None,
) -> RatingFile:
    """Read the parsed tasks of a full JSON export. Unrated projects give no rows, and no error.

    Args:
        tasks: as the server sent them.
        layout: `item` names a key of the tasks' data, and `pool_name` the pool.
        name: what messages call these tasks.
        users: emails by user id. A rater who is not in it keeps their id.
    """
    emails = {str(number): email for number, email in (users or {}).items()}
    project = ExportedProject(from_tasks(tasks, name), layout.pool_name or "", emails)
    return _finished(project_ratings([project], layout), layout)


def _names(sources: Sequence[RatingInput]) -> list[str]:
    """A name for each source: the file's own, with its folder where two files share a name."""
    paths = [None if isinstance(s.data, pd.DataFrame) else Path(s.data) for s in sources]
    for path, count in Counter(path.resolve() for path in paths if path).items():
        if count > 1:
            raise InputError("The same file is given twice.", str(path), "Name it once.")
    counts = Counter(path.name for path in paths if path)
    nearby = Counter(path.parts[-2:] for path in paths if path)

    def name(number: int, path: Path | None) -> str:
        if path is None:
            return f"DataFrame {number}" if len(paths) > 1 else "DataFrame"
        if counts[path.name] == 1:
            return path.name
        return "/".join(path.parts[-2:]) if nearby[path.parts[-2:]] == 1 else path.as_posix()

    return [name(number, path) for number, path in enumerate(paths, 1)]


def _load(data: Path | pd.DataFrame, name: str, layout: Layout) -> Table | Records:
    if isinstance(data, pd.DataFrame):
        return frame_table(data, name)
    path = Path(data)
    loaded = load(path, expect=expected_headers(layout), sheet=layout.sheet)
    return replace(loaded, name=name + loaded.name.removeprefix(path.name))


def _finished(file: RatingFile, layout: Layout) -> RatingFile:
    file = one_spelling(ignoring_case(ignoring_case(file, "pool"), "question"))
    known = ~holds(coded(file.rows, "rater"), "") & ~file.rows["label_studio"].to_numpy()
    key = ["item", "rater", "question", "pool"]
    if layout.repeats:
        file = file.without(known & file.rows.duplicated(key, layout.repeats).to_numpy(), "repeat")
    else:
        file = without_repeats(file, key, ("answer",), known)
    return note_strays(note_lookalikes(check_item_columns(file.tidied(_FIRST))))
