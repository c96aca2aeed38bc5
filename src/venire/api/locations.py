"""Paths, as the API takes them."""

from os import PathLike
from pathlib import Path

Location = str | PathLike[str]


def optional_path(location: Location | None) -> Path | None:
    return None if location is None else Path(location)
