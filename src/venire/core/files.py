"""Content hashes, and writes that are whole or absent."""

import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from venire.core.errors import InputError


def read_file(path: Path) -> bytes:
    """A file that the user named."""
    try:
        return path.read_bytes()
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


def write_whole(path: Path, content: bytes | str) -> Path:
    """Write a file so that a crash leaves either the old content or the new."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        with draft.open("wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    return path


@contextmanager
def drafted_folder(target: Path) -> Iterator[Path]:
    """An empty folder beside `target`, to be filled and then renamed. Else it is removed."""
    target = target.resolve()
    draft = target.with_name(f".{target.name}.part")
    shutil.rmtree(draft, ignore_errors=True)  # left by a run that was killed
    draft.mkdir(parents=True)
    try:
        yield draft
    finally:
        shutil.rmtree(draft, ignore_errors=True)
