"""The errors that a user can meet. Each says what, where and what to do."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from typing import ClassVar

from venire._util.redaction import redact_text
from venire._util.text import abbreviate_list

LISTED_PROBLEMS = 10


class VenireError(Exception):
    """Base of every error that venire raises on purpose. API keys in its text are redacted."""

    exit_code: ClassVar[int] = 2

    def __init__(self, what: str, where: str | None = None, fix: str | None = None) -> None:
        what = redact_text(what)
        where, fix = (text and redact_text(text) for text in (where, fix))
        super().__init__(what, where, fix)
        self.what = what
        self.where = where
        self.fix = fix

    def __str__(self) -> str:
        lines = [self.what]
        if self.where:
            lines.append(f"  where: {self.where}")
        if self.fix:
            lines.append(f"  fix: {self.fix}")
        return "\n".join(lines)


class InputError(VenireError):
    """A spec, file or argument is wrong. Nothing was changed."""


class CheckError(VenireError):
    """A gate or an integrity check failed."""

    exit_code = 1


class StoppedError(VenireError):
    """An outside service or the budget stopped the work. The same command resumes it."""

    exit_code = 3


def did_you_mean(word: str, valid: Iterable[str]) -> str:
    """Advice for an unknown name: the closest valid one, or else the choices."""
    names = list(valid)
    folded = {name.casefold(): name for name in names}
    if close := get_close_matches(word.casefold(), folded, n=1):
        return f"Did you mean '{folded[close[0]]}'?"
    return f"Use one of: {abbreviate_list(names, 20)}." if names else "None is defined yet."


def combine_errors(problems: Sequence[InputError], summary: str) -> InputError:
    """One error for several problems, so that all can be fixed in one pass."""
    if len(problems) == 1:
        return problems[0]
    lines = [f"{summary} ({len(problems):,} problems)"]
    lines += [f"- {problem}" for problem in problems[:LISTED_PROBLEMS]]
    if len(problems) > LISTED_PROBLEMS:
        lines.append(f"... and {len(problems) - LISTED_PROBLEMS:,} more.")
    return InputError("\n".join(lines))
