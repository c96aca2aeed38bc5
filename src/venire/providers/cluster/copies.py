"""Brings a model's folder to the machines that lack it, so that no disk need be shared."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING

from venire._util.cache import cache_folder
from venire._util.errors import StoppedError
from venire._util.hashing import file_digest, fingerprint
from venire.providers.local.weights import SAFE_FILES, LocalFolder

if TYPE_CHECKING:
    from venire.providers.cluster.worker_pool import Actor

PIECE_BYTES = 32 * 2**20

_PATTERNS = ("README.md", *SAFE_FILES, *(f"[!.]*/{kind}" for kind in SAFE_FILES))


class Copies:
    """A folder is sent to each node at most once, and stays in its cache for the next run."""

    def __init__(self, folder: LocalFolder) -> None:
        self._folder = folder.path
        self._hashes = _hashes(folder.path)
        self._locks: dict[str, Lock] = {}
        self._delivered: dict[str, LocalFolder] = {}

    def on(self, actor: "Actor", node: str) -> LocalFolder:
        with self._locks.setdefault(node, Lock()):
            if node not in self._delivered:
                copy, missing = actor.run(_take_stock, self._folder, self._hashes)
                for name in missing:
                    self._send(actor, name, copy / name, node)
                self._delivered[node] = LocalFolder(copy)
            return self._delivered[node]

    def _send(self, actor: "Actor", name: str, target: Path, node: str) -> None:
        draft = target.with_name(f".{node[:16]}.part")  # nodes may share their cache
        with (self._folder / name).open("rb") as file:
            actor.run(_write, draft, file.read(PIECE_BYTES), "wb")
            while piece := file.read(PIECE_BYTES):
                actor.run(_write, draft, piece, "ab")
        actor.run(_finish, draft, target, self._hashes[name])


def _hashes(folder: Path) -> dict[str, str]:
    paths = (path for pattern in _PATTERNS for path in folder.glob(pattern) if path.is_file())
    return {path.relative_to(folder).as_posix(): file_digest(path) for path in paths}


def _take_stock(folder: Path, hashes: Mapping[str, str]) -> tuple[Path, list[str]]:
    """On a worker: where the model is to lie, and the files that are not there yet."""
    with suppress(OSError):
        if _hashes(folder) == hashes:
            return folder, []
    copy = cache_folder() / "models" / fingerprint(hashes)[:16] / folder.name
    present = _hashes(copy)
    return copy, [name for name in hashes if present.get(name) != hashes[name]]


def _write(draft: Path, piece: bytes, mode: str) -> None:
    draft.parent.mkdir(parents=True, exist_ok=True)
    with draft.open(mode) as file:
        file.write(piece)


def _finish(draft: Path, target: Path, file_hash: str) -> None:
    if file_digest(draft) != file_hash:
        draft.unlink()
        what = "A file of the model changed while it was being copied."
        raise StoppedError(what, target.name, "Run the same command again.")
    draft.replace(target)
