"""The folder that an export writes."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from venire._util.errors import InputError
from venire._util.files import temporary_folder


def export_folder(study: Path, round_name: str, out: Path | None) -> Path:
    """`out` if it is new or empty, and by default the round's next folder in `to-rate`."""
    if out is None:
        folders = (study / "to-rate" / f"{round_name}-{number}" for number in count(1))
        return next(folder for folder in folders if not folder.exists())
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError("This exists, and is no empty folder.", str(out), "Name a new folder.")
    return out


@contextmanager
def atomic_folder(out: Path) -> Iterator[Path]:
    """A folder that appears at `out` only once it is complete."""
    out = out.resolve()
    with temporary_folder(out) as folder:
        yield folder
        if out.exists():
            out.rmdir()
        folder.rename(out)
