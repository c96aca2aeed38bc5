"""Copy a release from the Hub into a folder."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from venire.core.errors import InputError
from venire.core.files import drafted_folder
from venire.publish.manifest import MANIFEST, files_in, hash_files
from venire.publish.remote import find_remote


@dataclass(frozen=True)
class Pulled:
    """A release that now lies in `path`, with every hash checked."""

    path: Path
    repo: str
    version: str
    commit: str


def pull_release(name: str, folder: Path) -> Pulled:
    remote = find_remote(name)
    pulled = Pulled(folder, remote.repo, remote.manifest.version, remote.commit)
    if folder.is_file() or (folder.exists() and any(folder.iterdir())):
        wanted = remote.manifest.files | hash_files(remote.folder, [MANIFEST])
        if (
            folder.is_dir()
            and files_in(folder) == sorted(wanted)
            and hash_files(folder, list(wanted)) == wanted
        ):
            return pulled
        raise InputError("This folder holds something else.", str(folder), "Choose an empty one.")
    remote.fetch(remote.manifest.files)
    with drafted_folder(folder) as draft:
        for file in (*remote.manifest.files, MANIFEST):
            (draft / file).parent.mkdir(exist_ok=True)
            shutil.copyfile(remote.folder / file, draft / file)
        if folder.exists():  # and empty; it may be someone's working folder, so it stays
            for entry in sorted(draft.iterdir(), key=lambda entry: entry.name == MANIFEST):
                entry.rename(folder / entry.name)
        else:
            draft.rename(folder)
    return pulled
