"""Takes one rater out of venire's copy of a rating file, and keeps the other raters' rows."""

import gzip
import io
import json
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from venire._util.errors import InputError
from venire.readers.ratings.label_studio_json import is_export, user_id
from venire.readers.ratings.label_studio_ratings import as_times
from venire.readers.table.csv_writer import csv_text
from venire.readers.table.load import parse_file
from venire.readers.table.records import Records, as_table
from venire.readers.table.table import Table, header_key

_RATER_COLUMN = re.compile(
    r"(rater|annotator|coder|worker|participant|respondent|user|subject|person|judge|evaluator)"
    r"s?(id|name|nr)?"
)


@dataclass(frozen=True)
class RaterTraces:
    """What a rater is known by in a file.

    Attributes:
        times: Of their answers. Label Studio knows an account by a number, which these give away.
    """

    ids: Collection[str]
    times: Collection[pd.Timestamp] = ()

    @cached_property
    def distinctive(self) -> list[str]:
        """The ids that can be looked for anywhere. `7` or `B` could be any answer."""
        return [who for who in self.ids if len(who) > 2 and not (who.isdigit() and len(who) < 6)]

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        spellings = {one for who in self.distinctive for one in (who, json.dumps(who)[1:-1])}
        either = "|".join(map(re.escape, sorted(spellings))) or "(?!)"
        return re.compile(rf"(?<![a-z0-9.+])({either})(?![a-z0-9@])", re.IGNORECASE)

    def in_text(self, text: str) -> bool:
        return bool(self._pattern.search(text))

    def in_file(self, data: bytes) -> bool:
        """Also inside a workbook, and in UTF-16."""
        return any(
            self.in_text(part.replace(b"\0", b"").decode(errors="ignore"))
            for part in _unpacked(data)
        )

    def in_name(self, name: str) -> bool:
        return self.in_text(name) or Path(name).stem in self.ids

    def numbers(self, stamps: Sequence[tuple[str, object]]) -> set[str]:
        """The account, among these with a time each, that gave their answers."""
        theirs = as_times([str(time) for _, time in stamps]).isin(list(self.times))
        found = Counter(number for (number, _), own in zip(stamps, theirs, strict=True) if own)
        return {number for number, _ in found.most_common(1)}


def without_rater(data: bytes, name: str, traces: RaterTraces) -> bytes | None:
    """The same bytes if they are not in it, and None if nothing of it can be kept.

    A table comes back as CSV, whatever its format was.
    """
    if Path(name).stem in traces.ids:  # a file for each rater
        return None
    try:
        content = parse_file(data, Path(name), ("item", "rater", "value"))
        if isinstance(content, Records) and is_export(content):
            stamps = [
                (user_id(one.get("completed_by")), one.get("updated_at"))
                for one in _annotations(content.objects)
            ]
            tasks = without_accounts(
                content.objects, {*traces.ids, *traces.numbers(stamps)}, traces
            )
            kept = data if tasks == content.objects else json.dumps(tasks).encode()
        else:
            table = as_table(content)
            cells = _other_cells(table, traces)
            untouched = cells.shape == table.cells.shape and not traces.in_file(data)
            kept = data if untouched else csv_text(cells).encode()
    except (InputError, AttributeError, TypeError):  # the last two of an export that is none
        kept = data
    return None if traces.in_file(kept) else kept


def without_accounts(
    tasks: Iterable[dict[str, Any]], accounts: Collection[str], traces: RaterTraces
) -> list[dict[str, Any]]:
    """A Label Studio export without these accounts' work, or the tasks that only they answered."""

    def is_others(entry: Any) -> bool:
        author = user_id(entry.get("completed_by")) if isinstance(entry, dict) else ""
        return author not in accounts and not traces.in_text(json.dumps(entry))

    kept = []
    for task in tasks:
        lists = {
            key: list(filter(is_others, task[key]))
            for key in ("annotations", "drafts")
            if task.get(key)
        }
        if lists.get("annotations", True):
            kept.append(task | lists)
    return kept


def _annotations(tasks: Iterable[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    return (one for task in tasks for one in task.get("annotations") or ())


def _other_cells(table: Table, traces: RaterTraces) -> pd.DataFrame:
    cells, ids = table.cells.astype("str"), set(traces.ids)
    if {"annotator", "updated_at"} <= set(cells):  # a flat export
        ids |= traces.numbers(list(zip(cells["annotator"], cells["updated_at"], strict=True)))
    theirs = pd.Series([table.where(row) in ids for row in cells.index], cells.index, bool)
    headers = []
    for header, column in cells.items():
        if not (traces.in_text(str(header)) or re.split(r"[_\s\[]", str(header))[0] in ids):
            headers.append(header)
            theirs |= column.isin([text for text in column.unique() if traces.in_text(text)])
            if _RATER_COLUMN.fullmatch(header_key(str(header))):
                theirs |= column.str.removesuffix(".0").isin(ids)
    return cells.loc[~theirs, headers]


def _unpacked(data: bytes) -> Iterator[bytes]:
    yield data
    with suppress(OSError, EOFError, zlib.error, zipfile.BadZipFile, RuntimeError):
        if data.startswith(b"\x1f\x8b"):
            yield gzip.decompress(data)
        elif data.startswith(b"PK\x03\x04"):
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                yield from map(archive.read, archive.namelist())
