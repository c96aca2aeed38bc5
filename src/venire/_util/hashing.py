"""SHA-256 hashes of bytes, files and plain data, and seeds derived from them."""

import hashlib
import json
import re
from pathlib import Path

HASH = re.compile(r"[0-9a-f]{64}")
# A keyed hash ends a pseudonym, so that it names one person in every copy of a study. Those of
# venire 0.1.0 end in a counter.
PSEUDONYM_DIGITS = 10
KEYED_PSEUDONYM = re.compile(rf".+-[0-9a-f]{{{PSEUDONYM_DIGITS}}}")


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


def text_number(text: str) -> int:
    """A hash of a text that a float holds exactly."""
    return int(fingerprint(text)[:12], 16)
