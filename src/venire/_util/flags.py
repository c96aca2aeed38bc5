"""Marks an option as a command-line flag, without importing the command line."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Flag:
    """Goes into an option's type, as in `limit: Annotated[int | None, Flag("At most N.", "N")]`.

    `venire.cli.options.with_flags` makes the flag, and names it after the option.
    """

    help: str
    metavar: str | None = None
    negatable: bool = False  # a bool that is unset by default, with --x and --no-x
