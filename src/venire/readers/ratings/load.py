"""Ratings from any mix of tables and Label Studio exports."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

from venire._util.errors import InputError
from venire._util.text import abbreviate_list
from venire.readers.inputs import LoadedInput
from venire.readers.options import RatingOptions
from venire.readers.ratings.answers import note_non_numeric, unify_answers, unify_spelling
from venire.readers.ratings.checks import check_item_columns, deduplicate, note_lookalikes
from venire.readers.ratings.label_studio_flat import from_flat
from venire.readers.ratings.label_studio_json import Export, from_tasks, is_export
from venire.readers.ratings.label_studio_ratings import export_ratings, users_beside
from venire.readers.ratings.orders import holds_orders
from venire.readers.ratings.rating_file import RatingFile, combine
from venire.readers.ratings.table_ratings import table_ratings
from venire.readers.suggestions import Flags, with_suggestions
from venire.readers.summary import quoted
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
    return with_suggestions(partial(_read, inputs), options)


def _read(inputs: Sequence[LoadedInput], options: RatingOptions) -> RatingFile:
    parts, exports, selected = [], [], [one.selection(options)[0] for one in inputs]
    for one in selected:
        if export := _as_export(one.content, options):
            emails = users_beside(one.path) if one.path else {}
            pool = one.pool or options.pool_name or ""
            exports.append(replace(export, pool=pool, stem=one.stem, emails=emails))
        else:
            parts.append(table_ratings(one, options))
    if exports:
        parts.append(export_ratings(exports, options))
    file = combine(parts)
    file = _normalize(file, options, _ways_to_tell_apart(selected, file))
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
    users: Mapping[int, str] | None = None,
) -> RatingFile:
    """Read a server's tasks, with its emails by user id. If none is rated, there are no rows."""
    emails = {str(number): email for number, email in (users or {}).items()}
    export = replace(from_tasks(tasks, "Label Studio"), pool=options.pool_name or "", emails=emails)
    return _normalize(export_ratings([export], options), options)


def _as_export(content: Table | Records, options: RatingOptions) -> Export | None:
    if isinstance(content, Records) and is_export(content):
        export: Export | None = from_tasks(content.objects, content.name)
    else:
        export = from_flat(content, options)
    if export is None:
        return None
    notes, set_aside = [*content.notes, *export.notes], export.set_aside + content.set_aside
    return replace(export, notes=notes, set_aside=set_aside)


def _ways_to_tell_apart(inputs: Sequence[LoadedInput], file: RatingFile) -> Iterator[Flags]:
    """Flags under which two answers of one rater to one item might be no repeat."""
    yield from [{"rater_per_file": True}] * (len(inputs) > 1)
    used, cells = {name for names in file.sources.values() for name in names}, inputs[0].table.cells
    item = "+".join(name[1:-1] for name in file.sources.get("item", ()))
    unused = (header for header in cells.columns if quoted(header)[0] not in used)
    for header in islice((h for h in unused if 1 < cells[h].nunique() <= len(cells) / 2), 3):
        yield from ({"question": header}, {"item": f"{item}+{header}"})
    yield from ({"repeats": "first"}, {"repeats": "last"})


def _normalize(
    file: RatingFile, options: RatingOptions, candidates: Iterable[Flags] = ()
) -> RatingFile:
    file = unify_answers(unify_spelling(unify_spelling(file, "pool"), "question"))
    known = ~holds(coded(file.rows, "rater"), "") & ~file.rows["label_studio"].to_numpy()
    key = ["item", "rater", "question", "pool"]
    key += ["order"] * ("order" in file.rows and holds_orders(coded(file.rows, "order")))
    if options.repeats:
        file = file.without(known & file.rows.duplicated(key, options.repeats).to_numpy(), "repeat")
    else:
        file = deduplicate(file, key, ["answer"], known, candidates)
    return note_non_numeric(note_lookalikes(check_item_columns(file.tidy(_FIRST))))
