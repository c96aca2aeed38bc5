"""Put a release on the Hub as one commit and a tag. Every step can be repeated."""

import hashlib
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, cast, get_args

from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi, RepoFile, get_token
from huggingface_hub.errors import HfHubHTTPError

from venire._util.display import displayed
from venire._util.errors import CheckError, InputError, StoppedError
from venire._util.text import abbreviate_list
from venire.providers.hub.failures import LOG_IN, on_hub, status_of
from venire.publish.manifest import (
    GIT_ATTRIBUTES,
    MANIFEST,
    NO_TEXT_FILES,
    Manifest,
    hash_files,
    read_manifest,
)
from venire.publish.remote import find_remote
from venire.publish.verify import verify_release
from venire.specs.hub import REPO_PATTERN

Gating = Literal["auto", "manual"]

_NEW_REPO = {GIT_ATTRIBUTES, "README.md"}  # all that the Hub's own form puts in one
_STALE_PARENT, _TAG_EXISTS = 412, 409


@displayed
@dataclass(frozen=True)
class PublishResult:
    """What is now on the Hub, or after a dry run what would go there."""

    repo: str
    version: str
    public: bool
    gated: str | None
    files: dict[str, int]  # sizes in bytes
    commit: str | None = None  # None after a dry run
    url: str | None = None
    already_there: bool = False


def push_release(
    folder: Path, repo: str, public: bool, gated: str | None, dry_run: bool
) -> PublishResult:
    if not re.fullmatch(REPO_PATTERN, repo, re.ASCII):
        raise InputError("This cannot be a repository.", repo, "Write it like org/name.")
    if gated not in (None, *get_args(Gating)):
        raise InputError(f"Access cannot be gated as '{gated}'.", fix="Use auto or manual.")
    manifest = _publishable_manifest(folder)
    sizes = {name: (folder / name).stat().st_size for name in sorted([*manifest.files, MANIFEST])}
    planned = PublishResult(repo, manifest.version, public, gated, sizes)
    if dry_run:
        return planned
    if not get_token():
        raise InputError("Publishing needs a token for the Hugging Face Hub.", repo, LOG_IN)
    upload = _Upload(HfApi(), repo, folder, manifest)
    return on_hub(repo, lambda: upload.run(planned, cast(Gating | None, gated)), writing=True)


def _publishable_manifest(folder: Path) -> Manifest:
    found = verify_release(folder)
    if not found.passed:
        problems = abbreviate_list(found.problems, 3)
        what = f"Nothing was published. The release does not verify: {problems}."
        raise CheckError(what, str(folder), "Write it again with `venire release`.")
    if found.simulated:
        what = "Nothing was published. This release rests on simulated ratings."
        raise CheckError(what, str(folder), "Collect real ratings, and release those.")
    return read_manifest(folder)


@dataclass
class _Upload:
    """The steps of one publication."""

    api: HfApi
    repo: str
    folder: Path
    manifest: Manifest
    wrote: bool = False

    def run(self, planned: PublishResult, gated: Gating | None) -> PublishResult:
        url = self.api.create_repo(self.repo, repo_type="dataset", private=True, exist_ok=True)
        info = self.api.dataset_info(self.repo)
        if not info.private and not planned.public:
            fix = "Pass --public to publish there, or choose another repository."
            raise InputError("This repository is public already.", self.repo, fix)
        commit = self.tagged_commit()
        if commit is None:
            self.set_gating(gated)
            commit = self.tag(self.commit(str(info.sha)))
        elif self.holds(commit):
            self.set_gating(gated)
        else:
            raise self.version_conflict()
        # Last, so that the public never sees a repository without its release.
        if planned.public and info.private:
            self.api.update_repo_settings(self.repo, repo_type="dataset", private=False)
        access = gated or info.gated or None
        return replace(
            planned, commit=commit, url=str(url), gated=access, already_there=not self.wrote
        )

    def set_gating(self, gated: Gating | None) -> None:
        if gated:
            self.api.update_repo_settings(self.repo, repo_type="dataset", gated=gated)

    def commit(self, head: str) -> str:
        """The commit that holds the release. An earlier try may have landed unseen."""
        if self.holds(head):
            return head
        ours = [*self.manifest.files, MANIFEST]
        changes: list[CommitOperationAdd | CommitOperationDelete] = [
            *(CommitOperationAdd(name, self.folder / name) for name in ours),
            *(CommitOperationDelete(name) for name in sorted(self.earlier_files(head) - set(ours))),
            *self.git_attributes(head),
        ]
        self.wrote = True
        try:
            made = self.api.create_commit(
                self.repo,
                changes,
                repo_type="dataset",
                commit_message=f"Release {self.manifest.name} {self.manifest.version}",
                parent_commit=head,
            ).oid
        except HfHubHTTPError as error:
            if status_of(error) != _STALE_PARENT:
                raise
            made = str(self.api.dataset_info(self.repo).sha)
        if not self.holds(made):
            raise StoppedError(
                "Someone else changed the repository during the upload, so nothing was committed.",
                where=self.repo,
                fix="Look at its history, then run the same command: no shard is uploaded twice.",
            )
        return made

    def git_attributes(self, head: str) -> list[CommitOperationAdd]:
        """Our rule after the Hub's own, which say what git-lfs stores."""
        rules = b""
        if GIT_ATTRIBUTES in self.tree(head):
            path = self.api.hf_hub_download(
                self.repo, GIT_ATTRIBUTES, repo_type="dataset", revision=head
            )
            rules = Path(path).read_bytes()
        lines = rules.splitlines()
        if NO_TEXT_FILES.strip().encode() in lines:
            return []
        return [CommitOperationAdd(GIT_ATTRIBUTES, b"\n".join([*lines, NO_TEXT_FILES.encode()]))]

    def earlier_files(self, head: str) -> set[str]:
        """The files of the release before this one. Anyone else's repository is left alone."""
        present = set(self.tree(head))
        earlier = find_remote(f"{self.repo}@{head}").manifest if MANIFEST in present else None
        if earlier is None and present <= _NEW_REPO:
            return set()
        if earlier is None or earlier.name != self.manifest.name:
            fix = "Choose a new repository: publishing would replace what is there."
            raise InputError("This repository holds another dataset.", self.repo, fix)
        if earlier.version == self.manifest.version and earlier != self.manifest:
            raise self.version_conflict()
        return present & set(earlier.files)

    def tag(self, commit: str) -> str:
        self.wrote = True
        try:
            self.api.create_tag(
                self.repo, repo_type="dataset", tag=self.manifest.version, revision=commit
            )
        except HfHubHTTPError as error:
            if status_of(error) != _TAG_EXISTS:
                raise
            if not self.holds(commit := self.tagged_commit() or commit):
                raise self.version_conflict() from None
        return commit

    def tagged_commit(self) -> str | None:
        tags = self.api.list_repo_refs(self.repo, repo_type="dataset").tags
        if not any(tag.name == self.manifest.version for tag in tags):
            return None
        # An annotated tag has an id of its own, so ask for the commit behind it.
        return self.api.dataset_info(self.repo, revision=self.manifest.version).sha

    def tree(self, commit: str) -> dict[str, RepoFile]:
        entries = self.api.list_repo_tree(
            self.repo, repo_type="dataset", revision=commit, recursive=True
        )
        return {entry.path: entry for entry in entries if isinstance(entry, RepoFile)}

    def holds(self, commit: str) -> bool:
        """Whether this commit has every file of the release, by the hashes that the Hub gives."""
        tree = self.tree(commit)
        hashes = self.manifest.files | hash_files(self.folder, [MANIFEST])
        return all(name in tree and self.same_content(tree[name], hashes[name]) for name in hashes)

    def same_content(self, remote: RepoFile, sha256: str) -> bool:
        if remote.lfs:
            return remote.lfs.sha256 == sha256
        data = (self.folder / remote.path).read_bytes()
        git_blob = b"blob %d\0%b" % (len(data), data)
        return hashlib.sha1(git_blob, usedforsecurity=False).hexdigest() == remote.blob_id

    def version_conflict(self) -> InputError:
        return InputError(
            f"Version {self.manifest.version} is published already, with other content.",
            where=self.repo,
            fix="A published version never changes. Raise `version`, and release again.",
        )
