"""Which column of a table plays which part."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from venire._util.errors import InputError, did_you_mean
from venire._util.text import abbreviate_list
from venire.readers.ratings.layout import Layout
from venire.readers.ratings.rating_file import coded, row_keys
from venire.readers.table import Table, header_key, text_column

CARRIED = ("category", "variant")
_RATER_WORDS = ("rater", "annotator", "coder", "worker", "participant", "respondent")
_OTHER_NAMES = {
    "item": ("item_id", "stimulus", "stimulus_id"),
    "rater": (*_RATER_WORDS[1:], *(f"{word}_id" for word in _RATER_WORDS)),
    "value": ("rating", "score", "answer", "response", "label"),
}


@dataclass(frozen=True)
class Roles:
    """The headers behind each id column of the result. Several are joined by " / "."""

    headers: dict[str, tuple[str, ...]]
    notes: tuple[str, ...]

    @property
    def taken(self) -> set[str]:
        return {header for headers in self.headers.values() for header in headers}

    def plus(self, role: str, header: str, note: str) -> "Roles":
        return Roles({**self.headers, role: (header,)}, (*self.notes, note))

    def columns(self, table: Table) -> dict[str, pd.Categorical]:
        return {
            role: joined([coded(table.cells, header) for header in headers])
            for role, headers in self.headers.items()
        }


def expected_headers(layout: Layout) -> list[str]:
    flags = (layout.item, layout.rater, layout.pool, layout.question, layout.cluster)
    given = (*flags, layout.mean, layout.sd, layout.n, *layout.values, *layout.by)
    usual = ("item", "rater", "pool", "question", "value", "mean", "sd", "item_id", "annotator")
    return [*(name for name in given if name), *layout.questions, *usual]


def find_roles(table: Table, layout: Layout) -> Roles:
    """The columns that flags name, then those whose own names say what they are."""
    flags = {
        "item": layout.item,
        "rater": layout.rater,
        "pool": layout.pool,
        "question": layout.question,
        "cluster": layout.cluster,
    }
    headers = {role: _named(table, name, role) for role, name in flags.items() if name}
    for name in layout.by:
        if name in (*flags, "answer", "value", "seconds", "flag", "submitted", "label_studio"):
            raise InputError(
                f"Results cannot be split by a column named '{name}'.",
                table.name,
                "Leave it out of --by, or give the column another name.",
            )
        headers[name] = _named(table, name, "by")
    roles = Roles(headers, ())
    spoken_for = {h for role in flags if role in headers for h in headers[role]}
    spoken_for.update(filter(None, map(table.column, layout.values)))
    for role in ("item", "rater", "pool", "question", "seconds", *CARRIED):
        if role in roles.headers:
            continue
        if (header := table.column(role)) and (header not in spoken_for or role in CARRIED):
            roles = Roles({**roles.headers, role: (header,)}, roles.notes)
        elif header := by_other_name(table, role, spoken_for):
            roles = roles.plus(role, header, assumed(table, header, role))
    return roles


def by_other_name(table: Table, role: str, taken: set[str]) -> str | None:
    """The only column with a common name for this part, such as `annotator`."""
    found = {table.column(name) for name in _OTHER_NAMES.get(role, ())} - {None, *taken}
    if len(found) > 1 and role != "value":
        raise InputError(
            f"Several columns could name the {role}: {abbreviate_list(sorted(map(str, found)))}.",
            table.name,
            f"Pick one with --{role}.",
        )
    return found.pop() if len(found) == 1 else None


def assumed(table: Table, header: str, role: str) -> str:
    return f"{table.name}: took the column '{header}' for the {role}. --{role} picks another."


def required(table: Table, name: str, flag: str) -> str:
    if header := table.column(name):
        return header
    raise InputError(
        f"There is no column '{name}' (--{flag}). {listing(table)}",
        table.name,
        did_you_mean(name, table.cells.columns),
    )


def matching(table: Table, name: str, taken: set[str]) -> list[str]:
    """The columns that one --value names, where `*` stands for any text."""
    if header := table.column(name):
        return [header]
    pattern = re.compile(".*".join(map(re.escape, header_key(name).split("*"))), re.DOTALL)
    return [h for h in table.cells.columns if h not in taken and pattern.fullmatch(header_key(h))]


def listing(table: Table) -> str:
    return f"The columns are: {abbreviate_list([h[:40] for h in table.cells.columns], 30)}."


def flags(flag: str, names: Sequence[str]) -> str:
    """Flags that can be pasted into a shell."""
    shown = " ".join(f"--{flag} {shlex.quote(name)}" for name in names[:4])
    return shown + (" ..." if len(names) > 4 else "")


def joined(columns: Sequence[pd.Categorical], between: str = " / ") -> pd.Categorical:
    if len(columns) == 1:
        return columns[0]
    _, first, codes = np.unique(row_keys(columns), return_index=True, return_inverse=True)
    parts = zip(*(column[first].tolist() for column in columns), strict=True)
    return text_column(between.join(texts) if any(texts) else "" for texts in parts).take(codes)


def _named(table: Table, name: str, flag: str) -> tuple[str, ...]:
    parts = [name] if table.column(name) else name.split("+")
    return tuple(required(table, part, flag) for part in parts)
