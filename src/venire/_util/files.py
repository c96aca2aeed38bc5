"""Reading the user's files, and atomic writes of files and folders."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from venire._util.errors import InputError, StoppedError
from venire._util.hashing import digest
from venire._util.limits import read_within


def expand_home(path: str | os.PathLike[str]) -> Path:
    """With a leading `~` as the home folder. A name like `~draft.csv` stays as it is."""
    return Path(os.path.expanduser(path))  # noqa: PTH111  Path's own raises on such a name


def read_file(path: Path) -> bytes:
    """The bytes of a file that the user named. An unreadable or huge one is an InputError."""
    try:
        return read_within(path)
    except OSError as error:
        fix = "Check the path and its permissions."
        raise InputError(f"The file cannot be read: {error.strerror}.", str(path), fix) from None


def atomic_write(path: Path, content: bytes | str, temporary: Path | None = None) -> Path:
    """Write a file so that a crash leaves either the old content or the new."""
    with atomic_file(path, temporary) as file:
        file.write(content.encode() if isinstance(content, str) else content)
    return path


@contextmanager
def atomic_file(target: Path, temporary: Path | None = None) -> Iterator[BinaryIO]:
    """A temporary file that replaces `target` if the block succeeds, and is removed if not.

    Args:
        temporary: The path to write to until then, for concurrent writers of one target.
    """
    temporary = temporary or _temporary_path(target)
    for folder in {target.parent, temporary.parent}:
        folder.mkdir(parents=True, exist_ok=True)
    temporary.unlink(missing_ok=True)
    opened = None
    try:
        with temporary.open("xb") as file:
            opened = os.fstat(file.fileno())
            yield file
            file.flush()
            os.fsync(file.fileno())
            if not _is_same_file(opened, temporary):
                fix = "Run this one again when the other has finished."
                raise StoppedError("Another venire command is writing this file.", str(target), fix)
        temporary.replace(target)
    except BaseException:
        if opened and _is_same_file(opened, temporary):
            temporary.unlink()
        raise


@contextmanager
def temporary_folder(target: Path) -> Iterator[Path]:
    """An empty folder beside `target`, to be filled and then renamed. Else it is removed.

    The caller must hold a lock that keeps other writers of `target` away.
    """
    discard_temporary_folder(target)
    temporary = _temporary_path(target.resolve())
    temporary.mkdir(parents=True)
    try:
        yield temporary
    finally:
        shutil.rmtree(temporary, ignore_errors=True)


def discard_temporary_folder(target: Path) -> None:
    shutil.rmtree(_temporary_path(target.resolve()), ignore_errors=True)


def temporary_paths_in(folder: Path) -> list[Path]:
    """The temporary files and folders that lie directly in `folder`."""
    return sorted(folder.glob(f".{'[0-9a-f]' * 16}.part"))


def _temporary_path(target: Path) -> Path:
    """A fixed name for each target, so that a run cleans up after a killed one."""
    return target.with_name(f".{digest(os.fsencode(target.name))[:16]}.part")


def _is_same_file(status: os.stat_result, path: Path) -> bool:
    try:
        return os.path.samestat(status, path.stat())
    except FileNotFoundError:
        return False
