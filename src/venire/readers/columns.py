"""The column mapper: which column of a table of ratings, norms or judgments has which role."""

import re
import shlex
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

from venire._util.errors import InputError, did_you_mean
from venire._util.text import abbreviate_list
from venire.readers.options import RatingOptions
from venire.readers.table.table import Table, header_key

CARRIED = ("category", "variant")  # kept without being asked for

_RATER_WORDS = ("rater", "annotator", "coder", "worker", "participant", "respondent")
# Besides the role's own name, and the likeliest first.
_ALIASES = {
    "item": ("item_id", "probe_id", "probe", "triplet_id", "triplet", "stimulus", "stimulus_id"),
    "rater": (*_RATER_WORDS[1:], *(f"{word}_id" for word in _RATER_WORDS)),
    "judge": ("judge_id", "judge_name", "judge_model", "model"),
    "value": ("score", "rating", "verdict", "answer", "label", "response"),
    "mean": ("m",),
    "sd": ("std", "stdev"),
    "n": ("count",),
}
# In a rating file these often mean something else, so they count only where nothing else does.
_WEAK_ALIASES = ("probe_id", "probe", "triplet_id", "triplet", "verdict")


@dataclass
class ColumnMap:
    """The headers of a table that have been given a role so far, and what was assumed."""

    table: Table
    headers: dict[str, tuple[str, ...]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def __contains__(self, role: str) -> bool:
        return role in self.headers

    @property
    def taken(self) -> set[str]:
        return {header for headers in self.headers.values() for header in headers}

    @property
    def free(self) -> list[str]:
        taken = self.taken
        return [header for header in self.table.cells.columns if header not in taken]

    def assign(self, role: str, name: str, flag: str) -> None:
        """Give the role to the column that a flag names, or to the columns `A+B`."""
        parts = split_name(self.table, name)
        self.headers[role] = tuple(required(self.table, part, flag) for part in parts)

    def assume(self, role: str, header: str, flag: str | None = None) -> None:
        """Give the role to a column that the user did not name, and say so."""
        self.headers[role] = (header,)
        self.note_assumed(role, header, flag)

    def note_assumed(self, role: str, header: str, flag: str | None = None) -> None:
        self.note(f"took the column '{header}' for the {role}. --{flag or role} picks another.")

    def note(self, text: str) -> None:
        self.notes.append(f"{self.table.name}: {text}")


def map_rating_columns(table: Table, options: RatingOptions) -> ColumnMap:
    """Map the ids of ratings or norms: first by the flags, then by the headers' own names."""
    columns, ids = ColumnMap(table), ("item", "rater", "pool", "question", "cluster")
    for role in ids:
        if name := getattr(options, role):
            columns.assign(role, name, role)
    named = columns.taken
    for name in options.by:
        if name in (*ids, "answer", "value", "seconds", "flag", "submitted", "label_studio"):
            raise InputError(
                f"Results cannot be split by a column named '{name}'.",
                table.name,
                "Leave it out of --by, or give the column another name.",
            )
        columns.assign(name, name, "by")
    named.update(filter(None, map(table.column, options.value)))
    for role in ("item", "rater", "pool", "question", "seconds", *CARRIED):
        if role in columns:
            continue
        if (header := table.column(role)) and (header not in named or role in CARRIED):
            columns.headers[role] = (header,)
        elif header := only_header(table, role, named):
            columns.assume(role, header)
    return columns


def first_header(table: Table, role: str, taken: Collection[str] = ()) -> str | None:
    """The column with the likeliest name for this role."""
    return next(_headers_for(table, role, taken, weak=True), None)


def only_header(table: Table, role: str, taken: Collection[str], weak: bool = False) -> str | None:
    """The only column with a usual name for this role. Several for an id are an error."""
    found = set(_headers_for(table, role, taken, weak))
    if len(found) > 1 and role != "value":
        raise InputError(
            f"Several columns could name the {role}: {abbreviate_list(sorted(found))}.",
            table.name,
            f"Pick one with --{role}.",
        )
    return found.pop() if len(found) == 1 else None


def _headers_for(table: Table, role: str, taken: Collection[str], weak: bool) -> Iterator[str]:
    names = (name for name in (role, *_ALIASES.get(role, ())) if weak or name not in _WEAK_ALIASES)
    return (header for header in map(table.column, names) if header and header not in taken)


def split_name(table: Table, name: str) -> list[str]:
    """`A+B` as two names, unless one column is called so."""
    return [name] if table.column(name) else name.split("+")


def required(table: Table, name: str, flag: str) -> str:
    if header := table.column(name):
        return header
    raise InputError(
        f"There is no column '{name}' (--{flag}). {list_columns(table)}",
        table.name,
        did_you_mean(name, table.cells.columns),
    )


def matching_headers(table: Table, name: str, taken: Collection[str]) -> list[str]:
    """The columns that one --value names, where `*` stands for any text."""
    if header := table.column(name):
        return [header]
    pattern = re.compile(".*".join(map(re.escape, header_key(name).split("*"))), re.DOTALL)
    return [h for h in table.cells.columns if h not in taken and pattern.fullmatch(header_key(h))]


def list_columns(table: Table) -> str:
    return f"The columns are: {abbreviate_list([h[:40] for h in table.cells.columns], 30)}."


def value_flags(names: Sequence[str]) -> str:
    """`--value` flags that can be pasted into a shell."""
    shown = " ".join(f"--value {shlex.quote(name)}" for name in names[:4])
    return shown + (" ..." if len(names) > 4 else "")
