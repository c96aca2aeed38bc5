"""Commands on a release: verify, diff, publish, pull and load."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from venire.api.locations import Location, release_name
from venire.workspace.errors import storage_errors

if TYPE_CHECKING:
    from venire.publish.diff import Difference
    from venire.publish.pull import PullResult
    from venire.publish.push import PublishResult
    from venire.publish.verify import Verification


@storage_errors()
def verify(release: Location) -> Verification:
    """Check a release's hashes, and recompute its gates and figures from its own rows."""
    from venire.publish.verify import verify_release

    return verify_release(Path(release))


@storage_errors()
def diff(first: Location, second: Location) -> Difference:
    """What changed between two releases, each a folder or `org/name@version` on the Hub."""
    from venire.publish.diff import diff_releases
    from venire.publish.remote import locate

    return diff_releases(locate(release_name(first)), locate(release_name(second)))


@storage_errors()
def publish_release(
    release: Location,
    repo: str,
    *,
    public: bool = False,
    gated: str | None = None,
    dry_run: bool = False,
) -> PublishResult:
    """Verify a release, then put it on the Hub as one commit, tagged with its version.

    Args:
        repo: Like `org/name`. It is created if need be.
        public: Without it the repository is private, and a public one is refused.
        gated: `auto` or `manual`, to make readers ask for access.
        dry_run: Only verify it and list its files. No request is made.
    """
    from venire.publish.push import push_release

    return push_release(Path(release), repo, public, gated, dry_run)


@storage_errors()
def pull(repo: str, folder: Location) -> PullResult:
    """Copy the release `org/name` or `org/name@version` from the Hub, checking every hash."""
    from venire.publish.pull import pull_release

    return pull_release(repo, Path(folder))


@storage_errors()
def load(
    release: Location,
    config: str | None = None,
    *,
    split: str | None = None,
    streaming: bool = False,
) -> Any:
    """One table of a release as `datasets` objects: a dict of splits, or the one that is named.

    Args:
        release: A folder, or `org/name` or `org/name@version` on the Hub.
        config: The table. Default: the first of items, probes and triplets that it has.
        streaming: Read rows as they are needed. From the Hub, hashes then go unchecked.
    """
    from venire.publish.load import load_release

    return load_release(release_name(release), config, split, streaming)
