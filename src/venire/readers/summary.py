"""What was read from a file, in one line, so that a wrong reading shows before its statistics."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from venire._util.text import abbreviate_list, count_reason, pluralize
from venire.readers.table.cells import coded, holds, pruned, row_keys

Sources = Mapping[str, Sequence[str]]  # by role, such as `item`, its columns in quotes


@dataclass(frozen=True)
class Summary:
    count: int
    items: int
    raters: int
    line: str  # with every column that was used
    preview: str  # with examples, for a suggestion


def quoted(*headers: str) -> tuple[str, ...]:
    return tuple(f"'{' '.join(header.split())}'" for header in headers)


def summarize(
    rows: pd.DataFrame, sources: Sources, set_aside: Mapping[str, int], noun: str, person: str
) -> Summary:
    """`rows` has the Categorical columns `item`, `rater` and `pool`."""
    items, raters = pruned(coded(rows, "item")), pruned(coded(rows, "rater"))
    named = [name for name in raters.categories[:4] if name]
    people = len(pd.unique(row_keys([raters, coded(rows, "pool")])[~holds(raters, "")]))
    of = f"{pluralize(len(rows), noun)} of {pluralize(len(items.categories), 'item')}"
    by = (
        f" by {pluralize(people, person)}"
        if people
        else f" by unknown {person}s" * (noun != "norm")
    )
    columns = "".join(f"; {role} from {', '.join(names)}" for role, names in sources.items())
    aside = ", ".join(count_reason(count, reason) for reason, count in set_aside.items())
    preview = f"reads {of} ({_examples(items.categories)}){by}"
    preview += f" ({_examples(named)})" * bool(named) + f", and sets aside {aside}" * bool(aside)
    return Summary(len(rows), len(items.categories), people, f"Read {of}{by}{columns}.", preview)


def _examples(names: "Sequence[str] | pd.Index") -> str:
    return abbreviate_list([name[:30] for name in names[:2]]) + ", ..." * (len(names) > 2)
