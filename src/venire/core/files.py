"""Content hashes, and writes that are whole or absent."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from venire.core.errors import InputError, StoppedError
from venire.core.limits import read_within


def read_file(path: Path) -> bytes:
    """A file that the user named."""
    try:
        return read_within(path)
    except OSError as error:
        fix = "Check the path and its permissions."
        raise InputError(f"The file cannot be read: {error.strerror}.", str(path), fix) from None


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def fingerprint(*parts: object) -> str:
    """A hash of plain data, the same whatever the order of its mappings."""
    return digest(json.dumps(parts, sort_keys=True, separators=(",", ":")).encode())


def seed_from(*parts: object) -> int:
    """A seed that depends on these parts alone, so that other work cannot move it."""
    return int(fingerprint(*parts)[:15], 16)


def write_whole(path: Path, content: bytes | str, draft: Path | None = None) -> Path:
    """Write a file so that a crash leaves either the old content or the new."""
    with drafted_file(path, draft) as file:
        file.write(content.encode() if isinstance(content, str) else content)
    return path


@contextmanager
def drafted_file(target: Path, draft: Path | None = None) -> Iterator[BinaryIO]:
    """A file that takes the place of `target` if the block ends well. Else it is removed.

    Args:
        draft: Where it is until then, for writers that may meet at one target.
    """
    draft = draft or _draft_of(target)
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
def drafted_folder(target: Path) -> Iterator[Path]:
    """An empty folder beside `target`, to be filled and then renamed. Else it is removed.

    The caller must hold a lock that keeps other writers of `target` away.
    """
    discard_drafted_folder(target)
    draft = _draft_of(target.resolve())
    draft.mkdir(parents=True)
    try:
        yield draft
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def discard_drafted_folder(target: Path) -> None:
    shutil.rmtree(_draft_of(target.resolve()), ignore_errors=True)


def drafts_in(folder: Path) -> list[Path]:
    """The drafts of files and folders that lie directly in `folder`."""
    return sorted(folder.glob(f".{'[0-9a-f]' * 16}.part"))


def _draft_of(target: Path) -> Path:
    """Always the same, so that a run clears away what a killed one has left."""
    return target.with_name(f".{digest(os.fsencode(target.name))[:16]}.part")


def _is_at(status: os.stat_result, path: Path) -> bool:
    try:
        return os.path.samestat(status, path.stat())
    except FileNotFoundError:
        return False
