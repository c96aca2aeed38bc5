"""Releases on the Hub, by way of the Hub's own cache."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TypeGuard

from venire._util.errors import CheckError, InputError
from venire._util.hashing import file_digest
from venire._util.progress import progress
from venire.publish.manifest import MANIFEST, Manifest, read_manifest
from venire.specs.hub import REPO_PATTERN

_COMMIT = re.compile("[0-9a-f]{40}")


@dataclass(frozen=True)
class RemoteRelease:
    """A release at one commit. `folder` is in the cache, and holds what has been fetched."""

    repo: str
    commit: str
    folder: Path
    manifest: Manifest

    def fetch(self, names: Iterable[str]) -> None:
        """Download the files that the cache lacks, and check every one against its hash."""
        wanted = list(names)
        with progress("Downloading", len(wanted)) as advance:
            for name in wanted:
                # The second try tells a damaged cache from a changed repository.
                hashes = (
                    file_digest(_download(self.repo, self.commit, name, again))
                    for again in (False, True)
                )
                if self.manifest.files.get(name, "") not in hashes:
                    raise CheckError(
                        f"The file {name} is not the one that the release's manifest names.",
                        where=f"{self.repo}@{self.commit}",
                        fix="It was changed after publication. Do not use it; tell its authors.",
                    )
                advance()


def find_remote(name: str) -> RemoteRelease:
    """The release at `org/name`, `org/name@version` or `org/name@commit`, offline too if cached."""
    repo, _, version = name.partition("@")
    if not re.fullmatch(REPO_PATTERN, repo, re.ASCII) or name.endswith("@") or ".." in name:
        fix = "Name a release's folder, or a repository like org/name or org/name@1.0.0."
        raise InputError("There is no such release.", name, fix)
    if not version:
        # The tag, not the head: a card that was edited on the Hub is no longer the release.
        latest = _at(repo, "main")
        with suppress(InputError):
            return _at(repo, latest.manifest.version)
        return latest
    remote = _at(repo, version)
    if remote.manifest.version != version and not _COMMIT.fullmatch(version):
        what = f"The tag {version} holds version {remote.manifest.version}."
        raise CheckError(what, name, "Ask for a version by its number, or tell the authors.")
    return remote


def names_remote(name: str | PathLike[str], start: Path = Path()) -> TypeGuard[str]:
    """Only text can name a release on the Hub, and a folder of that name comes first."""
    return isinstance(name, str) and not (start / name).exists()


def locate(name: str | PathLike[str], start: Path = Path()) -> Path:
    """The folder of a release that is on this machine, or else on the Hub."""
    if not names_remote(name, start):
        return start / name
    remote = find_remote(name)
    remote.fetch(remote.manifest.files)
    return remote.folder


def _at(repo: str, revision: str) -> RemoteRelease:
    folder = _download(repo, revision, MANIFEST).parent
    try:
        return RemoteRelease(repo, folder.name, folder, read_manifest(folder))
    except (InputError, CheckError) as error:
        raise type(error)(error.what, f"{repo}@{revision}", error.fix) from None


def _download(repo: str, revision: str, name: str, again: bool = False) -> Path:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.utils.tqdm import disable_progress_bars

    from venire.providers.hub.failures import on_hub

    def download() -> str:
        return hf_hub_download(
            repo, name, repo_type="dataset", revision=revision, force_download=again
        )

    with disable_progress_bars():  # ours counts the files
        return Path(on_hub(f"{repo}@{revision}", download))
