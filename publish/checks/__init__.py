"""The checks that `verify` makes of a release whose files match their hashes."""

from collections.abc import Iterator


class Unchecked(str):
    """A part of a release that a check could not vouch for. Any other finding is a problem."""


Findings = Iterator[str]
