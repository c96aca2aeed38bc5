"""Commands on a release: verify, diff, publish, pull and load."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from venire.api.locations import Location
from venire.workspace.errors import storage_errors

if TYPE_CHECKING:
    from venire.publish.diff import ReleaseDiff
    from venire.publish.pull import PullResult
    from venire.publish.push import PublishResult
    from venire.publish.verify import VerifyResult


@storage_errors()
def verify(release: Location) -> VerifyResult:
    """Check a release's hashes, and derive its card, gates and statistics from its rows again.

    It is held to the method version that made it. Where a later one would judge it differently,
    the result has a note.

    Args:
        release: Its folder.

    Returns:
        Whether it passed, each problem, and what it left unchecked. A changed file or a false
        statistic is no error.

    Raises:
        InputError: The folder holds no release, or one that needs a later venire.
        CheckError: The manifest or a table cannot be read.
    """
    from venire.publish.verify import verify_release

    return verify_release(Path(release))


@storage_errors()
def diff(first: Location, second: Location) -> ReleaseDiff:
    """Compare two releases.

    Args:
        first: The earlier one: a folder, or `org/name@version` on the Hub.
        second: The later one, likewise.

    Returns:
        The rows, ratings and gates that changed, and whether scores on the two are comparable.

    Raises:
        InputError: There is no such release.
        CheckError: One of them is damaged.
        StoppedError: The Hub cannot be reached.
    """
    from venire.publish.diff import diff_releases
    from venire.publish.remote import locate

    return diff_releases(locate(first), locate(second))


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
        release: Its folder.
        repo: Like `org/name`. It is created if need be.
        public: Without it the repository is private, and a public one is refused.
        gated: `auto` or `manual`, to make readers ask for access.
        dry_run: Only verify it and list its files. No request is made.

    Returns:
        The files, and the commit and address that hold them.

    Raises:
        CheckError: The release does not verify, or rests on simulated ratings.
        InputError: No token may write there, or the repository or the version holds something else.
        StoppedError: The upload was cut short. The same call resumes it.
    """
    from venire.publish.push import push_release

    return push_release(Path(release), repo, public, gated, dry_run)


@storage_errors()
def pull(repo: str, folder: Location) -> PullResult:
    """Copy a release from the Hub, checking every hash.

    Args:
        repo: `org/name` for the latest version, or `org/name@version`.
        folder: An empty or new one, or that of a pull that was cut short.

    Returns:
        The folder, and the version and commit that it holds.

    Raises:
        InputError: There is no such release, or the folder holds something else.
        CheckError: A file is not the one that the manifest names.
        StoppedError: The Hub cannot be reached.
    """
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
    """Load one table of a release with `datasets`.

    Args:
        release: A folder, or `org/name` or `org/name@version` on the Hub.
        config: The table. Default: the first of items, probes and triplets that it has.
        split: Only this one.
        streaming: Read rows as they are needed. From the Hub, hashes then go unchecked.

    Returns:
        A `DatasetDict` of the splits, or with `split` a `Dataset`; iterable ones if streaming.

    Raises:
        InputError: There is no such release, table or split.
        CheckError: A file is not the one that the manifest names.
        StoppedError: The Hub cannot be reached.
    """
    from venire.publish.load import load_release

    return load_release(release, config, split, streaming)
