"""Copies a model's folder to the nodes that lack it, so that no disk need be shared."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING

from venire._util.cache import cache_folder
from venire._util.errors import StoppedError
from venire._util.hashing import file_digest, fingerprint
from venire.providers.local.file_hashes import model_file_hashes
from venire.providers.local.weights import SAFE_FILES, LocalFolder

if TYPE_CHECKING:
    from venire.providers.cluster.worker_pool import Actor

CHUNK_BYTES = 32 * 2**20

_PATTERNS = ("README.md", *SAFE_FILES, *(f"[!.]*/{kind}" for kind in SAFE_FILES))


class ModelTransfer:
    """Sends a folder to each node at most once. It stays in the node's cache for the next run."""

    def __init__(self, folder: LocalFolder) -> None:
        self._folder = folder.path
        self._hashes = _hashes(folder.path)
        self._locks: dict[str, Lock] = {}
        self._delivered: dict[str, LocalFolder] = {}

    def ensure_on(self, actor: "Actor", node: str) -> LocalFolder:
        """Send the files that the actor's node lacks. Returns the model's folder there."""
        with self._locks.setdefault(node, Lock()):
            if node not in self._delivered:
                copy, missing = actor.run(_find_missing, self._folder, self._hashes)
                for name in missing:
                    self._send(actor, name, copy / name, node)
                self._delivered[node] = LocalFolder(copy)
            return self._delivered[node]

    def _send(self, actor: "Actor", name: str, target: Path, node: str) -> None:
        temporary = target.with_name(f".{node[:16]}.part")  # nodes may share their cache
        with (self._folder / name).open("rb") as file:
            actor.run(_write, temporary, file.read(CHUNK_BYTES), "wb")
            while chunk := file.read(CHUNK_BYTES):
                actor.run(_write, temporary, chunk, "ab")
        actor.run(_verify_and_rename, temporary, target, self._hashes[name])


def _hashes(folder: Path) -> dict[str, str]:
    paths = [path for pattern in _PATTERNS for path in folder.glob(pattern) if path.is_file()]
    names = (path.relative_to(folder).as_posix() for path in paths)
    return dict(zip(names, model_file_hashes(paths), strict=True))


def _find_missing(folder: Path, hashes: Mapping[str, str]) -> tuple[Path, list[str]]:
    """On a worker: where the model belongs, and the files that are not there yet."""
    with suppress(OSError):
        if _hashes(folder) == hashes:
            return folder, []
    copy = cache_folder() / "models" / fingerprint(hashes)[:16] / folder.name
    present = _hashes(copy)
    return copy, [name for name in hashes if present.get(name) != hashes[name]]


def _write(temporary: Path, chunk: bytes, mode: str) -> None:
    temporary.parent.mkdir(parents=True, exist_ok=True)
    with temporary.open(mode) as file:
        file.write(chunk)


def _verify_and_rename(temporary: Path, target: Path, file_hash: str) -> None:
    if file_digest(temporary) != file_hash:
        temporary.unlink()
        what = "A file of the model changed while it was being copied."
        raise StoppedError(what, target.name, "Run the same command again.")
    temporary.replace(target)
