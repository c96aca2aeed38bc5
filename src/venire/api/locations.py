"""Paths and release names, as the API takes them."""

from os import PathLike
from pathlib import Path

Location = str | PathLike[str]


def optional_path(location: Location | None) -> Path | None:
    return None if location is None else Path(location)


def release_name(release: Location) -> str | Path:
    """Only text can name a release on the Hub."""
    return release if isinstance(release, str) else Path(release)
