"""Copy a release from the Hub into a folder."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from venire._util.display import displayed
from venire._util.errors import InputError
from venire._util.files import atomic_write, discard_temporary_folder, temporary_folder
from venire._util.hashing import digest
from venire.publish.manifest import GIT_ATTRIBUTES, MANIFEST, NO_TEXT_FILES, files_in, hash_files
from venire.publish.remote import RemoteRelease, find_remote
from venire.workspace.store import locked


@displayed
@dataclass(frozen=True)
class PullResult:
    """A release that now lies in `path`, with every hash checked."""

    path: Path
    repo: str
    version: str
    commit: str


def pull_release(name: str, folder: Path) -> PullResult:
    remote = find_remote(name)
    with locked(_lock_of(folder), "pulling into this folder", folder):
        if missing := _missing(remote, folder):
            _copy(remote, missing, folder)
        discard_temporary_folder(folder)
    return PullResult(folder, remote.repo, remote.manifest.version, remote.commit)


def _lock_of(folder: Path) -> Path:
    """With the Hub cache's own locks, so that nothing stays behind beside the release."""
    from huggingface_hub import constants

    name = digest(os.fsencode(folder.resolve()))
    return Path(constants.HF_HUB_CACHE) / ".locks" / "venire" / f"{name}.lock"


def _missing(remote: RemoteRelease, folder: Path) -> list[str]:
    """The manifest comes last. A killed pull may have left some of the files, but no others."""
    wanted = remote.manifest.files | hash_files(remote.folder, [MANIFEST])
    present = files_in(folder)
    if (
        folder.is_file()
        or not set(present) <= wanted.keys()
        or not hash_files(folder, present).items() <= wanted.items()
    ):
        raise InputError("This folder holds something else.", str(folder), "Choose an empty one.")
    return [name for name in wanted if name not in present]


def _copy(remote: RemoteRelease, names: list[str], folder: Path) -> None:
    remote.fetch(name for name in names if name != MANIFEST)
    with temporary_folder(folder) as temporary:
        for name in names:
            (temporary / name).parent.mkdir(exist_ok=True)
            shutil.copyfile(remote.folder / name, temporary / name)
        if not (folder / GIT_ATTRIBUTES).exists():
            atomic_write(temporary / GIT_ATTRIBUTES, NO_TEXT_FILES)
            names = [GIT_ATTRIBUTES, *names]
        if not folder.exists():
            temporary.rename(folder)
            return
        # It may be someone's working folder, so it stays.
        for name in names:
            (folder / name).parent.mkdir(exist_ok=True)
            (temporary / name).rename(folder / name)
