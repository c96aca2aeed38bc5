"""What a rater is known by in a file, and how far a search for it can be trusted."""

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

import pandas as pd

from venire._util.errors import InputError
from venire.readers.ratings.label_studio_ratings import as_times
from venire.readers.table.encoding import to_utf8
from venire.workspace.pseudonyms import normalize_rater_id

# An email, or an id like a panel's. A name like `ann` or `test` may also be an answer or an item.
_UNMISTAKABLE = re.compile(r".+@.+|(?=.*\d)(?=.*[A-Za-z])\S{8,}")


@dataclass(frozen=True)
class RaterTraces:
    """One rater's ids in one pool.

    Attributes:
        times: Of their answers. Label Studio knows an account by a number, which these give away.
    """

    pool: str
    ids: Collection[str]
    times: Collection[pd.Timestamp] = ()

    def within(self, pools: Collection[str]) -> "RaterTraces":
        """In a file of other pools, any id but an email is another person's."""
        if not pools or self.pool in pools:
            return self
        return RaterTraces(self.pool, [who for who in self.ids if "@" in who])

    def is_id(self, text: str) -> bool:
        return normalize_rater_id(text.strip()) in self.ids

    @cached_property
    def distinctive(self) -> list[str]:
        """The ids that are worth a search. `7` or `B` could be any answer."""
        return [
            who
            for who in self.ids
            if len(who.encode()) > 2 and not (who.isdigit() and len(who) < 6)
        ]

    @cached_property
    def _certain(self) -> re.Pattern[str]:
        return _as_words(filter(_UNMISTAKABLE.fullmatch, self.ids))

    def in_text(self, text: str) -> bool:
        """Whether it surely names them."""
        return bool(self._certain.search(text))

    def in_file(self, data: bytes) -> bool:
        return any(map(self.in_text, _texts(data)))

    def may_be_in_file(self, data: bytes) -> bool:
        return any(map(_as_words(self.distinctive).search, _texts(data)))

    def in_name(self, name: str) -> bool:
        """A file's, which may join an id to other words."""
        stem = Path(name).stem
        return self.is_id(stem) or self.in_text(stem) or self.in_text(re.sub("[_-]", " ", stem))

    def may_be_in_name(self, name: str) -> bool:
        """Like `ann` in `ann-batch-1.csv`, but also in `ann-marie.csv`."""
        words = (rf"(?<![^\W_]){re.escape(who)}(?![^\W_])" for who in self.ids)
        return any(re.search(word, name, re.IGNORECASE) for word in words)

    def numbers(self, stamps: Sequence[tuple[str, object]]) -> set[str]:
        """The account, among these with a time each, that gave their answers."""
        stamps = [one for one in stamps if "@" not in one[0]]  # an email says whose it is
        theirs = as_times([str(time) for _, time in stamps]).isin(list(self.times))
        found = Counter(number for (number, _), own in zip(stamps, theirs, strict=True) if own)
        return {number for number, _ in found.most_common(1)}


def _as_words(ids: Iterable[str]) -> re.Pattern[str]:
    """Finds `lee@x.org`, but not in `ann_lee@x.org` or `lee@x.org.uk`. An email has no case."""
    spellings = sorted({one for who in ids for one in (who, json.dumps(who)[1:-1])})
    either = "|".join(f"(?i:{re.escape(s)})" if "@" in s else re.escape(s) for s in spellings)
    return re.compile(rf"(?<![\w.+-])({either or '(?!)'})(?![\w@-]|\.\w)")


def _texts(data: bytes) -> Iterator[str]:
    """Also those inside a workbook."""
    parts = [data]
    with suppress(OSError, EOFError, zlib.error, zipfile.BadZipFile, RuntimeError):
        if data.startswith(b"\x1f\x8b"):
            parts = [gzip.decompress(data)]
        elif data.startswith(b"PK\x03\x04"):
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                parts = list(map(archive.read, archive.namelist()))
    for part in parts:
        with suppress(InputError):
            part = to_utf8(part, "", None)[0]
        yield part.replace(b"\0", b"").decode(errors="ignore")
