"""Content hashes, and writes that are whole or absent."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from venire._util.errors import InputError, StoppedError
from venire._util.hashing import digest
from venire._util.limits import read_within


def read_file(path: Path) -> bytes:
    """A file that the user named."""
    try:
        return read_within(path)
    except OSError as error:
        fix = "Check the path and its permissions."
        raise InputError(f"The file cannot be read: {error.strerror}.", str(path), fix) from None


def atomic_write(path: Path, content: bytes | str, draft: Path | None = None) -> Path:
    """Write a file so that a crash leaves either the old content or the new."""
    with atomic_file(path, draft) as file:
        file.write(content.encode() if isinstance(content, str) else content)
    return path


@contextmanager
def atomic_file(target: Path, draft: Path | None = None) -> Iterator[BinaryIO]:
    """A file that takes the place of `target` if the block ends well. Else it is removed.

    Args:
        draft: Where it is until then, for writers that may meet at one target.
    """
    draft = draft or _temporary_path(target)
    for folder in {target.parent, draft.parent}:
        folder.mkdir(parents=True, exist_ok=True)
    draft.unlink(missing_ok=True)
    own = None
    try:
        with draft.open("xb") as file:
            own = os.fstat(file.fileno())
            yield file
            file.flush()
            os.fsync(file.fileno())
            if not _is_at(own, draft):
                fix = "Run this one again when the other has finished."
                raise StoppedError("Another venire command is writing this file.", str(target), fix)
        draft.replace(target)
    except BaseException:
        if own and _is_at(own, draft):
            draft.unlink()
        raise


@contextmanager
def temporary_folder(target: Path) -> Iterator[Path]:
    """An empty folder beside `target`, to be filled and then renamed. Else it is removed.

    The caller must hold a lock that keeps other writers of `target` away.
    """
    discard_temporary_folder(target)
    draft = _temporary_path(target.resolve())
    draft.mkdir(parents=True)
    try:
        yield draft
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def discard_temporary_folder(target: Path) -> None:
    shutil.rmtree(_temporary_path(target.resolve()), ignore_errors=True)


def temporary_paths_in(folder: Path) -> list[Path]:
    """The drafts of files and folders that lie directly in `folder`."""
    return sorted(folder.glob(f".{'[0-9a-f]' * 16}.part"))


def _temporary_path(target: Path) -> Path:
    """Always the same, so that a run clears away what a killed one has left."""
    return target.with_name(f".{digest(os.fsencode(target.name))[:16]}.part")


def _is_at(status: os.stat_result, path: Path) -> bool:
    try:
        return os.path.samestat(status, path.stat())
    except FileNotFoundError:
        return False
