"""SHA-256 hashes of a local model's files. Those of large files are cached between runs."""

import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from venire._util.cache import cache_folder
from venire._util.hashing import HASH, file_digest, fingerprint
from venire._util.parallel import parallel_map

MIN_CACHED_BYTES = 64 * 2**20
# File times can be this coarse, so a younger file could change again and keep its times.
MIN_AGE_SECONDS = 2.0


def model_file_hashes(files: Sequence[Path]) -> list[str]:
    return list(parallel_map(_cached_digest, files, "Hashing the model"))


def _cached_digest(path: Path) -> str:
    status = path.stat()
    age = time.time() - max(status.st_mtime, status.st_ctime)
    if status.st_size < MIN_CACHED_BYTES or age < MIN_AGE_SECONDS:
        return file_digest(path)
    # `cp -p` and `rsync` set the modification time, but cannot set the ctime.
    stamp = fingerprint(status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino)
    try:
        entry = cache_folder() / "model-hashes" / fingerprint(str(path.resolve()))
    except (OSError, RuntimeError):  # a container's user may have no home folder
        return file_digest(path)
    with suppress(OSError, ValueError):
        cached_stamp, cached = entry.read_text("ascii").split()
        if cached_stamp == stamp and HASH.fullmatch(cached):
            return cached
    found = file_digest(path)
    with suppress(OSError):  # a cluster's home folders are often read-only
        entry.parent.mkdir(parents=True, exist_ok=True)
        entry.write_text(f"{stamp} {found}", "ascii")
    return found
