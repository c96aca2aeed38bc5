"""A redo log beside the ledger, which brings a ledger from an older backup up to date.

Each command that changes the ledger writes a file of its own, with a line for each transaction.
The ledger records how many bytes of each file it holds.
"""

import json
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from venire._util.errors import CheckError
from venire._util.files import atomic_write
from venire._util.hashing import HASH

# A record's kind, key, value and checksum. A deleted record has no value.
Change = tuple[str, str, str | None, int]

_SUFFIX = ".jsonl"


class Journal:
    """The files in `workspace/journal`. Make it before reading the ledger: a writer may be at work.

    A line is appended after its commit, so a killed command never leaves the journal ahead.
    """

    def __init__(self, root: Path) -> None:
        self.folder = root / "journal"
        self._sizes = {path.name: path.stat().st_size for path in self.folder.glob(f"*{_SUFFIX}")}
        self._last = 0
        self._name: str | None = None
        self._size = 0

    def missed(self, held: Mapping[str, int]) -> Iterator[tuple[str, int, list[Change]]]:
        """Each transaction that a ledger lacks, after its file's name and the size up to there."""
        newest = max(held, default="")
        behind = sorted(name for name, size in self._sizes.items() if size > held.get(name, 0))
        numbers = [_number(name) for name in (newest, *behind) if name]
        self._last = max(numbers, default=0)
        later = [name for name in behind if name != newest]
        if len({*map(_number, later)}) < len(later) or any(
            _number(name) <= _number(newest) for name in later
        ):
            raise CheckError(
                "The ledger and the journal come from different copies of this study.",
                where=str(self.folder),
                fix="Restore each copy into a folder of its own, and combine them with `venire "
                "merge`. To go on with this ledger alone, move the journal away.",
            )
        for name in behind:
            size = held.get(name, 0)
            for line in (
                (self.folder / name).read_bytes()[size : self._sizes[name]].splitlines(True)
            ):
                size += len(line)
                with suppress(ValueError, TypeError):  # cut off by a full disk
                    yield name, size, [(a, b, c, d) for a, b, c, d in json.loads(line)]

    def entry(self, changes: Sequence[Change]) -> tuple[str, int, bytes]:
        """This command's file, its size with these changes, and their line."""
        if self._name is None:
            self._last += 1
            self._name, self._size = f"{self._last:08d}-{uuid.uuid4().hex[:8]}{_SUFFIX}", 0
        line = json.dumps(changes).encode() + b"\n"
        return self._name, self._size + len(line), line

    def append(self, name: str, size: int, line: bytes) -> None:
        try:
            self._append(name, line)
            self._size = size
        except OSError:  # the ledger has the change, so the command must not report a failure
            self._name = None

    def forget(self, unwanted: Callable[[Change], bool]) -> None:
        """Take changes out. A line keeps its length, by which a ledger knows its place."""
        for path in self.folder.glob(f"*{_SUFFIX}"):
            lines, kept = path.read_bytes().splitlines(True), []
            for line in lines:
                changes = []
                with suppress(ValueError, TypeError):  # cut off by a full disk
                    changes = [(a, b, c, d) for a, b, c, d in json.loads(line)]
                wanted = json.dumps([change for change in changes if not unwanted(change)])
                kept.append(wanted.encode().ljust(len(line) - 1)[: len(line) - 1] + b"\n")
            if kept != lines:
                atomic_write(path, b"".join(kept))

    def announce(self, hashes: Iterable[str]) -> None:
        """Name files before they are stored, so that those of a killed command are known."""
        self._append("announced", "".join(f"\n{name}" for name in hashes).encode())

    def announced(self) -> set[str]:
        path = self.folder / "announced"
        return set(HASH.findall(path.read_text("ascii", "replace"))) if path.exists() else set()

    def _append(self, name: str, data: bytes) -> None:
        self.folder.mkdir(exist_ok=True)
        with (self.folder / name).open("ab") as file:
            file.write(data)


def _number(name: str) -> int:
    return int(name[:8]) if name[:8].isdecimal() else 0
